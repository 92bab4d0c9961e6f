#!/bin/bash
# In a program that does little but call, both samplers find the stacks that it has, and no others.
. "$top_srcdir/tests/lib.sh"

program calls.b 'leaf(n: int): int { return n + 1; } outer(n: int): int { return leaf(n) + leaf(n); }' <<'END'
	for(end := sys->millisec() + 500; sys->millisec() < end;)
		for(i := 0; i < 20000; i++)
			outer(i);
END

# Prints the Limbo part of each stack that has more of it than `init`.
callees() {
    grep -Eo '^(;?Main\.[a-z]+)+' "$1" | grep -E 'outer|leaf' | sort -u
}

succeeds cost --hz 10000 -o cost.folded calls.b
succeeds kprof run --hz 10000 -o kprof.folded calls.b
for stacks in cost.folded kprof.folded; do
    run callees "$stacks"
    expect_output <<'END'
Main.init;Main.outer
Main.init;Main.outer;Main.leaf
END
done
