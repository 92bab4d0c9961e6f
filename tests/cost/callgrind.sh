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

# In a recursion through two functions, and in one that begins a thread, the reader's inclusive
# times are ours.
cat >mutual.b <<'END'
implement Mutual;
include "sys.m"; include "draw.m";
Mutual: module { init: fn(nil: ref Draw->Context, nil: list of string); };
even(n: int) { for(i := 0; i < 300; i++); if(n > 0) odd(n - 1); }
odd(n: int) { for(i := 0; i < 300; i++); if(n > 0) even(n - 1); }
worker(n: int, done: chan of int)
{
	for(i := 0; i < 300000; i++);
	if(n > 0) worker(n - 1, done); else done <-= 1;
}
init(nil: ref Draw->Context, nil: list of string)
{
	for(i := 0; i < 1000; i++) even(40);
	spawn worker(20, done := chan of int);
	<-done;
}
END
succeeds cost -o m.json -o m.callgrind mutual.b
succeeds callgrind_annotate --inclusive=yes --threshold=100 --auto=no --show-percs=no m.callgrind
for name in even odd worker init; do
    read -r time instructions _ < <(grep " mutual.b:Mutual.$name\$" "$out" | tr -d ,)
    expect_close "$time" "$(sed -n "s/.*\"name\": \"$name\".*\"total_ns\": \([0-9]*\).*/\1/p" m.json)"
    ((instructions > 0 && instructions <= $(field m.json executed))) || fail "$name: $instructions"
done
