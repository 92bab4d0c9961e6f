#!/bin/bash
# Past each limit in docs/limits.md the refusal is quick and clear, in little address space.
. "$top_srcdir/tests/lib.sh"

capped() {
    (is_instrumented || ulimit -v 1000000 && exec timeout 60 "$@")
}

repeat() {
    yes "$2" | head -n "$1" | tr -d '\n'
}

program hello.b <<<'	sys->print("hello\n");'
succeeds capped dis run hello.b
if ! is_instrumented; then
    refuses 1 'address space' bash -c 'ulimit -v 30000 && exec dis run hello.b'
fi

truncate -s 5G huge.b huge.dis
refuses 1 'huge.b: too large' capped dis run huge.b
refuses 1 'huge.dis: too large' capped dis run huge.dis
refuses 1 'too large' capped dis compile /dev/zero
rm huge.b huge.dis

program nested.b <<<"x := $(repeat 100000 '(')1$(repeat 100000 ')');"
refuses 1 'nested.b:9:.*nest' capped dis run nested.b
program blocks.b <<<"$(repeat 100000 '{')$(repeat 100000 '}')"
refuses 1 'blocks.b:9:.*nest' capped dis run blocks.b

echo 'include "self.m";' >self.m
program includes.b 'include "self.m";' </dev/null
refuses 1 'self.m:1:.*includ' capped dis run includes.b

program recurses.b 'down(n: int): int { return down(n + 1) + 1; }' <<'END'
	{ down(0); } exception e { "*" => sys->print("caught %s\n", e); }
	down(0);
END
refuses 1 'uncaught exception: .*stack' capped dis run recurses.b
expect_out '^caught .*stack'
[ "$(wc -l <"$err")" -lt 200 ] || fail "the backtrace is not cut short"

program fills.b <<'END'
	kept: list of array of byte;
	{
		for(;;)
			kept = array[100000] of byte :: kept;
	} exception e {
	"*" =>
		kept = nil;
		sys->print("caught %s\n", e);
	}
	sys->print("%d\n", len array[1 << 29] of big);
END
refuses 1 'uncaught exception: .*memory' capped dis run --heap 16M fills.b
expect_out '^caught .*memory'
if ! is_instrumented; then
    refuses 1 'uncaught exception: .*memory' capped dis run fills.b
    expect_out '^caught .*memory'

    program spawns.b 'hang(c: chan of int) { <-c; }' <<<'	for(c := chan of int; ; ) spawn hang(c);'
    refuses 1 'too many threads|out of memory' capped dis run spawns.b
    refuses 1 'uncaught exception: .*threads' timeout 60 dis run spawns.b
fi
