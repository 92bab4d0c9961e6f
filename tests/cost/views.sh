#!/bin/bash
# The listing, the summary and the other views of a real run; and wrong usage.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

# A time, with its cause if it has one; or the mark of one that is too small or unknown.
time='(~?[0-9.]+ (ns|us|ms|s)( +\([^)]+\))?|[-.])'
for name in bench.src bench.b; do
    succeeds cost -f "$name" -s bench
    expect_out '^BASE:summary:Sample:n:Time:us 1000 '
    expect_out '^-- bench.src$'
    expect_out "^ *- cvtcl +2000( +$time){4} "
    expect_out '^ +[0-9]+ +<?[0-9.]+% .*sys->read'
    expect_out '% .* Samples \('
done

succeeds cost --top 99 work.b 10
expect_out '^sum 110 '
expect_out ' 354 .* fib$'
expect_out " 354( +$time){4} +work.b:32 +if\\(n < 2\\)$"
expect_out "( +$time){4} +call$"

# One sample a second leaves this run without any.
succeeds cost --hz 1 work.b 10
expect_out '^No sample fell in this run'
succeeds cost --exact --raw -s work.b 10
expect_out 'Times include'
refute_out '^ *- [a-z]+ +[0-9]{2,} +~?[0-9.]+ .s .*~'

succeeds cost --callers --threads --top 20 work.b 10
expect_out 'recursive +176 +called by fib at work.b:34 pc [0-9]+$'
expect_equal "$(grep -o 'called by fib at .*' "$out" | sort -u | wc -l)" 2
expect_out ' 2 +called by worker at work.b:27$'
expect_out 'spawned by init at work.b:18$'
expect_out ' 3 +worker'
succeeds cost --memory --sort bytes work.b 13
expect_out '^ +100 .* work.b:41 +l = n :: l;$'
succeeds cost --coverage work.b 10
expect_out '^never +work.b:41 '
refute_out 'work.b:34'
succeeds cost -s --percentiles --function fib work.b 10
expect_out "^ *- call +176( +$time){6} .*-> fib$"
refute_out 'spawn worker'
succeeds cost --percentiles --top 99 work.b 10
expect_out "( +$time){6} +call$"
refuses 1 'no module Wrok; did you mean Work' cost -m Wrok --function fob -f wrok.b work.b 3
expect_err 'no function fob; did you mean fib'
expect_err 'no lines from wrok.b; did you mean work.b'

# Recursion and threads never come to more than the whole, and the parts are the whole.
succeeds cost -o p.json work.b 27
for rows in line function instruction opcode module; do
    succeeds cost report --format csv --by "$rows" p.json
    expect_close "$(awk -F, 'NR > 1 { sum += $9 } END { printf "%.0f", sum }' "$out")" "$(field p.json total_ns)"
    awk -F, -v whole="$(field p.json total_ns)" 'NR > 1 && $13 > whole + 2 { exit 1 }' "$out" ||
        fail "a $rows has more than the whole time"
done

succeeds cost --help
expect_out 'Examples'
refuses 2 'name a program' cost -s
refuses 2 'bogus' cost --bogus work.b
refuses 2 'unknown value .slowest.; choose self, total' cost --sort slowest work.b
refuses 2 'needs --memory' cost --sort peak work.b
refuses 2 'hz' cost --hz 0 work.b
refuses 2 'json' cost -o p.xyz work.b
refuses 1 'absent' cost absent.b
program bad.b <<<'x := ;'
refuses 1 'bad.b:9:[0-9]+: error' cost -o bad.json bad.b
[ ! -e bad.json ] || fail "a program that never ran has a profile"
