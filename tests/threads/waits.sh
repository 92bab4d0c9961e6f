#!/bin/bash
# Counts of waits are exact however fast they come, and idle time goes to the wait that mattered.
. "$top_srcdir/tests/lib.sh"
need jq
cp "$top_srcdir/tests/threads/pool.b" .

holds() { jq -e "$1" p.json >/dev/null || fail "not so: $1"; }
line() { grep -n "# $1\$" pool.b | cut -d: -f1; }

succeeds cost --blocking --threads -o p.json -o - pool.b
expect_out "bottleneck is the wait at pool.b:$(line holds),"
expect_out "threads wait at pool.b:$(line queues) for pool.b:$(line frees)"
expect_out "ended by pool.b:$(line frees) "
expect_out '^ +4 .* worker, spawned at pool.b'
expect_out '1.0, 1 of 1 +lock at pool.b'
holds ".blocking[] | select(.line == $(line holds)) | .count == 200 and .blocked_ns >= 2e8"
holds ".blocking[] | select(.line == $(line queues)) | .woken_by[0].line == $(line frees)"
holds "[.blocking[] | select(.line == $(line leaks))] == []"
holds "(.lines[] | select(.line == $(line holds)).waiting_ns) > 0.9 * .waiting_ns"

# Each exchange blocks one of the two, at the line that comes first.
program pairs.b 'echo(a, b: chan of int) { while((v := <-a) >= 0) b <-= v; }' <<'END'
	(a, b) := (chan of int, chan of int);
	spawn echo(a, b);
	for(i := 0; i < 300000; i++){ a <-= i; <-b; }
	a <-= -1;
END
succeeds cost -o p.json pairs.b
holds '([.blocking[].count] | add) == 600001 and ([.channels[].count] | sort) == [300000, 300001]'
holds '([.blocking[].timed] | add) < 600001'
succeeds cost report -o two.json p.json p.json
expect_equal "$(jq '[.blocking[].count] | add' two.json)" 1200002
refuses 2 'no timeline' cost report -o p.trace.json p.json

# Only what lies between the timer's commands counts.
program part.b '
ctl(s: string) { sys->fprint(sys->open("/dev/bctl", Sys->OWRITE), "dis timer %s", s); }' <<'END'
	sys->bind("#x", "/dev", Sys->MAFTER);
	for(i := 0; i < 10; i++){
		if(i == 3) ctl("start");
		if(i == 7) ctl("stop");
		sys->sleep(1);
	}
END
succeeds cost -o p.json part.b
holds '[.blocking[] | [.count, .timed]] == [[4, 4]]'

# Ticks wake the first thread far more often than the work does, and are not what it waits for.
program ticks.b 'ticking := 1; tick(c: chan of int) { while(ticking){ sys->sleep(1); c <-= 1; } }
work(c: chan of int) { for(i := 0; i < 10; i++) sys->sleep(10); c <-= 1; }' <<'END'
	(ticks, done) := (chan[1] of int, chan of int);
	spawn tick(ticks);
	spawn work(done);
	while(ticking) alt { <-ticks => ; <-done => ticking = 0; }
END
succeeds cost --repeat 2 -o p.json ticks.b
holds '(.lines[] | select(.line == 5).waiting_ns) > 0.7 * .waiting_ns'
holds '.blocking[] | select(.line == 5 and .op == "mcall") | .count == 20'
