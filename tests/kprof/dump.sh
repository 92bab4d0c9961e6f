#!/bin/bash
# The device #T, and kprof TEXT KPDATA on what it and kprof run write.
. "$top_srcdir/tests/lib.sh"

# Under an emulator, what is on the PATH may be a script that starts the real file.
dis=$(command -v dis) kprof=$(command -v kprof)
[ "$(head -c 4 "$dis" | tail -c 3)" = ELF ] || skip "dis is not an ELF file"

program self.b '
control(s: string): int { return sys->fprint(sys->open("/dev/kpctl", Sys->OWRITE), "%s", s); }
spin(ms: int) { for(end := sys->millisec() + ms; sys->millisec() < end;) for(i := 0; i < 99999; i++); }
save(name: string) {
	(in, out) := (sys->open("/dev/kpdata", Sys->OREAD), sys->create(name, Sys->OWRITE, 8r666));
	for(buf := array[5000] of byte; (n := sys->read(in, buf, len buf)) > 0;)
		sys->write(out, buf, n);
}' <<'END'
	sys->bind("#T", "/dev", Sys->MBEFORE);
	save("empty");
	control("start\n");
	spin(300);
	save("running");
	control("stop");
	save("first");
	spin(20);
	save("stopped");
	control("start");
	spin(100);
	control("stop");
	save("more");
	control("startclr");
	control("stop");
	save("cleared");
	sys->print("%d %r\n", control("begin"));
END
succeeds dis run self.b
expect_out '^-1 .*start, startclr or stop'

total() { kprof "$dis" "$1" | awk 'NR == 1 { print $2 }'; }
expect_equal "$(total empty)" 0
cmp first stopped || fail "ticks were counted after stop"
(($(total running) > 0 && $(total running) <= $(total first))) || fail "a dump taken while running"
(($(total first) < $(total more))) || fail "start did not add to the counts"
(($(total cleared) < $(total more))) || fail "startclr did not clear"
succeeds kprof "$dis" more
expect_out $'\txec$'
refute_out 'another build'
succeeds kprof --format folded "$dis" more
expect_out '^xec [0-9]+$'

mkdir elsewhere
(cd elsewhere && succeeds kprof run -o ../own.kpdata ../self.b) || exit 1
succeeds kprof "$kprof" own.kpdata
expect_out $'\txec$'
refuses 1 'own.kpdata cannot belong to .*dis: .*fits kprof itself' kprof "$dis" own.kpdata
refuses 1 'cannot belong' kprof "$kprof" more
succeeds kprof --force "$kprof" more
expect_out 'warning: the dump covers'

head -c 1000 more >short
head -c 10 more >tiny
head -c 5000 "$dis" >part
refuses 1 'short: short dump' kprof "$dis" short
refuses 1 'tiny: too short' kprof "$dis" tiny
refuses 1 'self.b: not a kpdata dump' kprof "$dis" self.b
refuses 1 'self.b: not an ELF file' kprof self.b more
refuses 1 'part: .*ELF file' kprof part more
refuses 1 'not an ELF file' kprof . more
refuses 1 'absent' kprof absent more
refuses 2 'kpdata' kprof "$dis"

if strip -o stripped "$dis" 2>/dev/null && strip -o kprof-stripped "$kprof"; then
    succeeds kprof stripped more
    expect_out 'stripped is stripped'
    succeeds ./kprof-stripped run self.b
    tr '\n' ' ' <"$out" | grep -q 'kprof-stripped is stripped' || fail "it does not say so"
    expect_out '^interpreting'
fi
