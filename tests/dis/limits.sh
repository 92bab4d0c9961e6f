#!/bin/bash
# The limits on a running program in docs/limits.md.
. "$top_srcdir/tests/dis/limits_lib.sh"

program hello.b <<<'	sys->print("hello\n");'
succeeds capped dis run hello.b
if ! is_instrumented; then
    refuses 1 'address space' bash -c 'ulimit -v 30000 && exec dis run hello.b'
fi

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
refuses 2 'out of range.* 4G' capped dis run --heap 5G fills.b
refuses 1 'uncaught exception: .*memory' capped dis run --heap 16M fills.b
expect_out '^caught .*memory'
if ! is_instrumented; then
    refuses 1 'uncaught exception: .*memory' capped dis run fills.b
    expect_out '^caught .*memory'

    program spawns.b 'hang(c: chan of int) { <-c; }' <<<'	for(c := chan of int; ; ) spawn hang(c);'
    refuses 1 'uncaught exception: too many threads' capped dis run spawns.b
    refuses 1 'uncaught exception: .*threads' timeout 60 dis run spawns.b
fi

program opens.b <<'END'
	kept: list of ref Sys->FD;
	while((fd := sys->open("opens.b", Sys->OREAD)) != nil)
		kept = fd :: kept;
	sys->print("%r\n");
END
(ulimit -n 100 && succeeds capped dis run opens.b && expect_out '^too many open files$') || exit

program descriptors.b <<'END'
	sys->print("%d %r\n", sys->dup(1, 1 << 20));
	while((n := sys->dup(1, -1)) >= 0)
		last := n;
	sys->print("%d %r\n", last);
END
succeeds capped dis run descriptors.b
expect_output <<'END'
-1 fd out of range or not open
1048575 no free file descriptors
END

program variable.b <<'END'
	fd := sys->create("/env/large", Sys->OWRITE, 8r666);
	megabyte := array[1 << 20] of byte;
	for(n := 0; sys->write(fd, megabyte, len megabyte) > 0; n++)
		;
	sys->print("%d: %r\n", n);
END
succeeds capped dis run variable.b
expect_output <<<'16: a variable holds 16 MB at most'

# calls COUNT: a program that would pass so many arguments to a C function.
calls() {
    program calls.b "C: module { abs: fn($(repeat $(($1 - 1)) 'nil, ')nil: int); };" <<END
	if((c := load C "c:libc.so.6") == nil)
		sys->print("nil: %r\n");
	else
		c->abs($(repeat $(($1 - 1)) '0, ')0);
END
}
calls 33
succeeds capped dis run calls.b
expect_out '^nil: .*more than 32 arguments'
calls 7
succeeds dis compile calls.b
succeeds capped dis run calls.dis
expect_out '^nil: .*6 arguments at most'
