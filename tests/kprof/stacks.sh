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

# The outermost call is known under a recursion of 3,000.
program deep.b 'down(n: int): int { if(n > 0) return down(n - 1) + 1; for(i := 0; i < 30000000; i++); return 0; }' <<<'down(3000);'
succeeds kprof run --hz 5000 --format folded deep.b
expect_out '^Main.init;Main.down;.*xec [0-9]+$'
refute_out '^Main.down|left out'
