#!/bin/bash
# Plain bench, bench.src, the device #x and bench ops.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"

number='[0-9]+(\.[0-9]+)?'
tests=(BASE XSTAMP SLEEP0 CALL MCALL SPAWN CHAN ALT ALLOC PIPE LOAD GCSCHED GCIDLE GCACQUIRE)

succeeds bench -o -n 5 --live 1000 --gc inferno
for test in "${tests[@]}"; do
    expect_out "^$test:1[ld]:Observation:n:Time:us( $number){5}\$"
done
cp "$out" lines
expect_equal "$(bgrep BASE lines | wc -l)" 1
succeeds plot lines

succeeds bench -s -n 7 --live 0 --output suite.json chan BASE
expect_out "^CHAN:summary:Sample:n:Time:us 7( $number){4}\$"
expect_equal "$(wc -l <"$out")" 2
saved suite.json '"name": ?"CHAN", ?"unit": ?"us"'
succeeds bench -n 3 --live 12 CALL
expect_out '^CALL +3 '
expect_out '12 live objects'
succeeds dis run suite -s -n 4 -l 10 BASE ALLOC
expect_out "^ALLOC:summary:Sample:n:Time:us 4( $number){4}\$"

refuses 2 'did you mean SPAWN' bench SPAWM
refuses 2 'did you mean explain' bench explian
refuses 2 'must come first' bench -n 5 sweep
refuses 2 'exclude' bench -o -s
refuses 2 'count' bench -n 0
refuses 1 'do not fit' bench --heap 1M CALL
succeeds bench --help
expect_out 'GCACQUIRE'
expect_out 'sweep'

# A million collections of this heap would take hours.
succeeds bench -s -n 1000000 --live 50000 --limit 1500ms GCIDLE
expect_err 'GCIDLE was ended after 1.50 s'
expect_out '^GCIDLE:summary:Sample:n:Time:us [0-9]{1,5} '
refuses 1 'made no observation within --limit' bench --limit 1us --live 2000000 CALL
refute_err exception
interrupt_when "$out" bench -s -n 100000 --limit 1h --output partial.json CALL GCIDLE CHAN
expect_status 130
refute_out CHAN
expect_equal "$(field partial.json partial)" true

succeeds dis run bench
expect_out "^BASE:summary:Sample:n:Time:us 1000 [0-9.]+ [0-9]+ [0-9]+ [0-9.]+\$"
succeeds dis run bench -o -n 3
expect_out '^BASE:1l:Observation:n:Time:us [0-9]+ [0-9]+ [0-9]+$'
refuses 1 'usage' dis run bench -n 3x

program ctl.b <<'END'
	sys->bind("#x", "/dev", Sys->MBEFORE);
	ctl := sys->open("/dev/bctl", Sys->OWRITE);
	buf := array[100000] of byte;
	for(argv = tl argv; argv != nil; argv = tl argv)
		if(sys->fprint(ctl, "%s\n", hd argv) < 0)
			sys->print("refused: %r\n");
		else
			sys->write(sys->fildes(1), buf, sys->readn(sys->open("/dev/bdata", Sys->OREAD), buf, len buf));
END
for request in base 'op nil' 'op sched'; do
    succeeds dis run ctl.b "$request 20"
    expect_out '^20 [0-9]+ [0-9]+ [0-9]+ \([0-9]+ ns\)$'
done
succeeds dis run --gc inferno ctl.b ms2ts calibrate 'live 100' 'gc sched' 'gc idle 2' 'gc acquire 3'
expect_out '^[0-9]+$'
expect_out '^clock=[a-z]+ ticks_per_ms=[0-9]+ '
expect_equal "$(awk '/^GC/ { printf "%s %d;", $1, NF - 1 }' "$out")" \
    'GCSCHED:1d:Observation:n:Time:us 1000;GCIDLE:1l:Observation:n:Time:us 2;GCACQUIRE:1l:Observation:n:Time:us 3;'
succeeds dis run ctl.b 'dis timer startclr' 'dis timer stop' 'dis timer start' 'dis timer stop' \
    'dis timer report' 'dis timer summary'
expect_out 'mcall'
refute_out refused
succeeds dis run ctl.b intr based 'gc idle 0' 'ms2ts 5'
expect_equal "$(grep -c '^refused' "$out")" 4
expect_out 'no interrupts'
expect_out 'unknown control request "based"'

program clock.b <<'END'
	sys->bind("#x", "/dev", Sys->MBEFORE);
	fd := sys->open("/dev/busec", Sys->ORDWR);
	buf := array[30] of byte;
	sys->fprint(fd, "anything");
	sys->sleep(20);
	sys->read(fd, buf, 1);
	sys->print("%d\n", int string buf[:sys->read(fd, buf, len buf)] >= 19000);
END
succeeds dis run clock.b
expect_output <<<1

# Building a loop checks by its count of instructions that it runs as meant.
succeeds bench ops --rounds 1 -o ops.json movw beqc call mcall case goto casel consmp send slicela mulx0
expect_out 'The median of 1 round,'
for row in 'movw' 'beqc taken' 'beqc not taken' 'frame\+call\+ret' 'send\+recv'; do
    expect_out "^$row +\*?$number\+-"
done
saved ops.json '"name": ?"movw n\(mp\)"'
refuses 2 'did you mean movw' bench ops movww
refuses 2 'exit cannot be repeated' bench ops exit
