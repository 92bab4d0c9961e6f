#!/bin/bash
# go tool pprof reads our file, and shows our totals.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

need go
go tool -n pprof >/dev/null 2>&1 || skip "go has no pprof"
succeeds cost --memory -o p.json -o p.pprof work.b 25

expect_total() {
    succeeds go tool pprof -symbolize=none -top -sample_index="$1" -unit="$2" p.pprof
    expect_close "$(sed -n 's/.* of \([0-9]*\)[a-zA-Z]* total$/\1/p' "$out")" "$(field p.json "$3")"
}
expect_total time ns total_ns
expect_out ' Work.fib$'
expect_total instructions count executed
expect_total alloc_space B bytes
