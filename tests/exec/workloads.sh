#!/bin/bash
# The programs that speed is judged by give their checksums.
# shellcheck source=tests/lib.sh
. "$top_srcdir/tests/lib.sh"

is_instrumented && skip "the workloads take too long here"
for source in "$top_srcdir"/bench/speed/workloads/*.b; do
    succeeds dis run "$source"
    expect_output <"${source%.b}.out"
done
succeeds dis run "$top_srcdir/bench/speed/ring.b"
expect_output <<<1000000
