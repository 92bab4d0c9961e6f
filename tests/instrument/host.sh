#!/bin/bash
# What a scripted clock cannot show: real ticks, real system calls, and the devices. A loaded machine
# makes things longer, or takes its part of a sleep, so every bound on a time here is a lower one.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"
need python3

# holds CONDITION: in Python, of p.json. at(LINE, OP) is an instruction, and `p` the profile.
holds() {
    python3 -c '
import json, sys
p = json.load(open("p.json"))
def at(line: int, op: str) -> dict:
    return next(i for i in p["instructions"] if i.get("line") == line and i["op"] == op)
sys.exit(not eval(sys.argv[1]))' "$1" || fail "not so: $1"
}

# A sleep is waiting, whether the machine knows of it or it is hidden in a C call; ticks do not cut
# it short. The last turn of the loop comes after the executions that are all timed.
program sleeps.b 'C: module { poll: fn(fds, n: big, ms: int): int; };' <<'END'
	c := load C "c:libc.so.6"; if(c == nil) exit; x := 0;
	for(i := 0; i <= 5000; i++) {
		sys->sleep((i == 5000) * 30);
		x |= c->poll(big 0, big 0, (i == 5000) * 200);
	}
	sys->print("%d\n", x);
END
for mode in --hz=2000 --exact; do
    succeeds cost "$mode" -o p.json sleeps.b
    [ -s "$out" ] || break # no such C library here
    expect_output <<<0
    holds 'at(11, "mcall")["max_ns"] + p["descheduled_ns"] >= 29.9e6 and at(11, "mcall")["waiting_ns"] > 0'
    holds 'at(12, "mcall")["waiting_ns"] + p["descheduled_ns"] >= 190e6 and at(12, "mcall")["max_ns"] > 50e6'
    holds 'p["total_ns"] <= p["elapsed_ns"] * 1.001'
done

# One assignment among a million frees a long list. It is slow if the program finds it so.
program stall.b <<'END'
	hoard, slot: list of string; ms := 0;
	for(i := 0; i < 1000000; i++) hoard = string i :: hoard;
	for(i = 0; i < 1000000; i++) { if(i == 765432) { slot = hoard; hoard = nil; ms = sys->millisec(); }
		slot = nil;
		if(i == 765432) ms = sys->millisec() - ms; }
	sys->print("%d\n", ms);
END
succeeds cost -o p.json stall.b
holds "at(12, 'movp')['count'] == 1000000 and at(12, 'movp')['timed'] < 1000000"
holds "$(cat "$out") < 5 or max(i['max_ns'] for i in p['instructions'] if i['line'] in (11, 12, 13)) >= 2.3e6"

succeeds dis run --stats stall.b
allocations=$(sed -n 's/^allocations *//p' "$err")
bytes=$(sed -n 's/^allocated *\([0-9]*\).*/\1/p' "$err")
peak=$(sed -n 's/^peak live *\([0-9]*\).*/\1/p' "$err")
succeeds cost --memory -o p.json stall.b
holds "[p[key] for key in ('allocations', 'bytes', 'peak_bytes')] == [$allocations, $bytes, $peak]"

# `dis timer` gives the same counts with a profiler and without, and bounds the profile.
program timer.b 'spin(n: int) { x := 0; for(i := 0; i < n; i++) x ^= i; }' <<'END'
	sys->bind("#x", "/dev", Sys->MAFTER);
	ctl := sys->open("/dev/bctl", Sys->OWRITE);
	spin(1); sys->fprint(ctl, "dis timer start"); spin(20); sys->fprint(ctl, "dis timer stop");
	spin(300); sys->fprint(ctl, "dis timer startclr"); spin(4000); sys->fprint(ctl, "dis timer stop");
	spin(50000); sys->fprint(ctl, "dis timer start"); spin(6); sys->sleep(10);
	sys->fprint(ctl, "dis timer stop"); spin(70);
	for(l := "report" :: "summary" :: nil; l != nil; l = tl l) {
		sys->fprint(ctl, "dis timer %s", hd l);
		sys->stream(sys->open("/dev/bdata", Sys->OREAD), sys->fildes(1), 8192);
	}
END
times='( [0-9]+\.[0-9]{2} (ns|us|ms|s)){4}$'
for tool in 'dis run' 'cost -o p.json'; do
    # shellcheck disable=SC2086
    succeeds $tool timer.b
    expect_out "^timer\.b [0-9]+ xorw 4006$times"
    expect_out "^76 xorw 4006$times"
    expect_out '^timer\.b [0-9]+ mcall 1 [0-9.]+ m?s '
    expect_out "^0 nop 0$times"
done
holds 'at(4, "xorw")["count"] == 4006'

# Whatever instruction has much to do, now and then, shows that and says why. Each of these takes
# hundreds of microseconds on the fastest machine.
program rare.b 'deep(n: int) { if(n == 0) raise "x"; deep(n - 1); }' <<'END'
	long: list of int; digits := ""; x := 0;
	for(i := 0; i < 2000000; i++) { long = i :: long; digits[i] = '1'; }
	for(i = 0; i < 50000; i++) { l := 1 :: nil; s := "1"; n := 1; if(i % 20000 == 19999) { l = long; s = digits; n = 200000; }
		x += len l;
		x += int s;
		{ deep(n); } exception { * => ; } }
END
succeeds cost -o p.json rare.b
holds 'at(12, "lenl")["max_ns"] > 1e5 and at(12, "lenl")["max_size"] == 16000000'
holds 'at(13, "cvtcw")["max_ns"] > 1e5 and at(13, "cvtcw")["max_cause"] == "size"'
holds 'at(4, "raise")["max_ns"] > 1e5 and at(4, "raise")["max_cause"] in ("raise", "free", "fault")'

# Repeated runs add up, and each reads the same input. The first that fails is the last.
program echo.b <<'END'
	b := array[9] of byte;
	while((n := sys->read(sys->fildes(0), b, len b)) > 0) sys->write(sys->fildes(1), b, n);
END
echo word >input
succeeds cost --repeat 3 -o p.json echo.b <input
expect_output < <(cat input input input)
holds 'p["runs"] == 3 and at(10, "mcall")["count"] == 6 and len(p["modules"]) == 1'
succeeds sh -c 'cat input | cost --repeat 2 -o p.json echo.b'
expect_output < <(cat input input)
succeeds cost --for 100ms -o p.json echo.b <input
holds "p['runs'] == $(wc -l <"$out") == p['functions'][0]['calls']"
program fails.b <<<'raise "oops";'
refuses 1 oops cost --repeat 5 -o p.json fails.b
holds 'p["runs"] == 1 and p["partial"]'
refuses 2 'not both' cost --repeat 2 --for 1s echo.b
