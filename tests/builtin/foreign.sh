#!/bin/bash
# Calls of C functions, from source and from a .dis file, which keeps only digests of their types.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

program calls.b '
M: module { cbrt: fn(x: real): real; ldexp: fn(x: real, n: int): real; fma: fn(x, y, z: real): real; };
C: module {
	strlen: fn(s: string): big; llabs: fn(n: big): big; toupper: fn(c: byte): byte;
	getenv: fn(name: string): string; strstr: fn(s, t: string): string; chdir: fn(s: string): int;
	memset: fn(a: array of byte, c: int, n: big); puts: fn(s: string): int;
	strncmp: fn(a: array of byte, s: string, n: big): int;
};' <<'END'
	for(i := 0; i < 2; i++){
		m := load M "c:libm.so.6";
		sys->print("%g %g %g\n", m->cbrt(8.0), m->ldexp(1.5, 4), m->fma(2.0, 3.0, 0.5));
	}
	c := load C "c:libc.so.6";
	sys->print("%bd %bd %bd %c\n", c->strlen("né"), c->strlen(nil), c->llabs(big -5 << 40), int c->toupper(byte 'q'));
	sys->print("%s [%s] %s\n", c->getenv("COLOUR"), c->getenv("NO SUCH"), c->strstr("hayñstack", "ñ"));
	a := array of byte "abcdef";
	c->memset(a[1:], '-', big 3);
	c->puts(string a);
	sys->print("%d %d %r\n", c->strncmp(a, "a--", big 3), c->chdir("no such folder"));
END
succeeds dis compile calls.b
for form in calls.b calls.dis; do
    succeeds env COLOUR=red dis run "$form"
    expect_output <<'END'
2 24 6.5
2 24 6.5
3 0 5497558138880 Q
red [] ñstack
a---ef
0 -1 file does not exist
END
done

# refused DECLARATION CALL LIBRARY PATTERN [PATTERN FOR A .dis FILE]
refused() {
    program bad.b "C: module { $1 };" <<END
	if((c := load C "c:$3") == nil)
		sys->print("nil: %r\n");
	else
		c->$2;
END
    succeeds dis run bad.b
    expect_out "^nil: .*$4"
    succeeds dis compile bad.b
    succeeds dis run bad.dis
    expect_out "^nil: .*${5:-$4}"
}
refused 'f: fn();' 'f()' libnothing.so.9 'libnothing.so.9'
refused 'no_such: fn();' 'no_such()' libm.so.6 'libm.so.6.*no symbol no_such'
refused 'abs: fn(a: int, l: list of ref Sys->FD);' 'abs(1, nil)' libc.so.6 \
    'abs: argument 2 has the type list of ref adt' 'abs: its type cannot cross'
refused 'malloc: fn(n: big): array of byte;' 'malloc(big 1)' libc.so.6 \
    'malloc: the result has the type array of byte' 'malloc: .*cannot cross'
refused 'printf: fn(s: string, *): int;' 'printf("")' libc.so.6 'printf: a variadic' 'printf: .*cannot cross'

# A profiler's signals cut short neither a sleep in C nor one of the builtins.
program sleeps.b 'C: module { usleep: fn(n: int): int; };' <<'END'
	c := load C "c:libc.so.6";
	start := sys->millisec();
	status := c->usleep(30000);
	sys->sleep(30);
	n := sys->readn(sys->fildes(0), array[9] of byte, 9);
	sys->print("slept %d %d %d\n", status, sys->millisec() - start >= 60, n);
END
for profiler in cost 'kprof run'; do
    # shellcheck disable=SC2086
    succeeds $profiler --hz 10000 sleeps.b < <(echo a && sleep 0.2 && echo b)
    expect_out '^slept 0 1 4$'
done

# That holds whatever the function is called: with a count of 0, this is a fortified poll.
program polls.b 'C: module { __poll_chk: fn(fds, count: big, ms: int, size: big): int; };' <<'END'
	c := load C "c:libc.so.6";
	sys->print("polled %d\n", c->__poll_chk(big 0, big 0, 30, big 0));
END
for profiler in cost 'kprof run'; do
    # shellcheck disable=SC2086
    succeeds $profiler polls.b
    expect_out '^polled 0$'
done

# Nor does it matter that the function was brief before.
program later.b 'C: module { poll: fn(fds, count: big, ms: int): int;
    select: fn(count: int, in, out, odd: big, time: array of byte): int; };' <<'END'
	c := load C "c:libc.so.6";
	(failed, time) := (0, array[16] of {* => byte 0});
	for(i := 0; i < 2000; i++)
		failed |= c->poll(big 0, big 0, 0) | c->select(0, big 0, big 0, big 0, time);
	start := sys->millisec();
	for(i = 0; i < 2; i++) {
		time[9] = byte 100;
		failed |= c->poll(big 0, big 0, 25) | c->select(0, big 0, big 0, big 0, time);
	}
	sys->print("later %d %d\n", failed, sys->millisec() - start >= 100);
END
for profiler in cost 'kprof run'; do
    # shellcheck disable=SC2086
    succeeds $profiler later.b
    expect_out '^later 0 1$'
done
