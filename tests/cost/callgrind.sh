#!/bin/bash
# callgrind_annotate reads our file, and shows our totals.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

need callgrind_annotate
succeeds cost -o p.json -o p.callgrind work.b 25

# Without the lines that state the sums, it has to add them up itself.
sed -E '/^(summary|totals):/d' p.callgrind >bare.callgrind
for file in p.callgrind bare.callgrind; do
    succeeds callgrind_annotate --show-percs=no "$file"
    refute_err .
    read -r time instructions _ < <(grep 'PROGRAM TOTALS' "$out" | tr -d ,)
    expect_close "$time" "$(field p.json total_ns)"
    expect_equal "$instructions" "$(field p.json executed)"
    expect_out 'return fib\(n-1\) \+ fib\(n-2\);'
done
