#!/bin/bash
# bench sweep as a command. sweep_test.c tests its judgement.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"

succeeds bench sweep -n 200 --live 100 --rounds 1
for label in 'inferno \(baseline\)' '\+ idle yields' '\+ .Bench clock' '\+ no collection' default; do
    expect_out "^[1-5]\*? +$label +1 "
done
expect_out 'Too few rounds'

succeeds bench sweep -n 200 --live 0 --rounds 2 --gc inferno --vary budget=10,500 --vary idle=hold,yield \
    -o x.csv -o x.json -o x.html -o x.svg
expect_equal "$(grep -c . x.csv)" 6
saved x.csv '^setting,gc,rounds,.*p999_ns_low.*gc_share'
saved x.csv '^"budget=500,idle=yield","inferno,budget=500,idle=yield",2,'
saved x.json '"format": "devbench-sweep"'
saved x.html '<svg'

# Cycles fill the heap when nothing collects them, which is no matter of timing.
cat >cycles.b <<'END'
implement Cycles;
include "sys.m";
include "draw.m";
Cycles: module { init: fn(nil: ref Draw->Context, nil: list of string); };
Node: adt { next: cyclic ref Node; load_: array of byte; };
init(nil: ref Draw->Context, nil: list of string)
{
	for(i := 0; i < 3000; i++)
		step();
}
step()
{
	node := ref Node(nil, array[4000] of byte);
	node.next = node;
}
END
succeeds dis run --stats --gc-log log.csv cycles.b
expect_err "^cycles +$(grep -Ec '^[0-9]+,allocation,1,' log.csv), "
saved log.csv '^cycle,begun_by,ended,start_ns,.*,peak_heap_bytes$'
saved log.csv '^5,allocation,1,'
refuses 1 'cycles.b' dis run --gc-log cycles.b cycles.b
refuses 1 'no/folder' dis run --gc-log no/folder/log.csv cycles.b
succeeds bench sweep --rounds 7 --gc policy=off --vary policy=paced --function step -o heap.json cycles.b
saved heap.json '"peak_heap_bytes": ?\{[^}]*"verdict": ?"better"'
saved heap.json '"gc": ?"policy=off",.*"objection": ?"growing"'
expect_out '^Use --gc policy=off,policy=paced'

# The same program, too short for a cycle: whatever seems best, there is no advice.
sed 's/3000/200/' cycles.b >short.b
for way in --tune --rounds=2; do
    succeeds bench sweep "$way" --function step short.b
    expect_out '^No advice: the run is too short.* about [0-9]+ times as many'
    refute_out '(Use|keep) --gc'
done

# The baseline's heap is 1.1 MB, so only a setting that is found can be advised.
succeeds bench sweep --tune --max-heap 800K --rate 5000 --gc-log tuned.csv --function step \
    -o tuned.json -o tuned.html cycles.b
expect_out '^Use --gc default,.*growth=(5|12|25)$'
expect_out 'Minimum mutator utilisation'
expect_out 'less the .* that observing an empty one takes'
expect_equal "$(field tuned.json rate_per_s)" 5000
saved tuned.html 'tabindex="0"><title>default,.*: p99 .*peak heap'
succeeds dis run --stats --gc "$(field tuned.json recommended | tr -d '"')" cycles.b
expect_err "^cycles +$(grep -Ec '^[0-9]+,allocation,1,' tuned.csv), "
[ "$(awk '$1 $2 == "peakheap" { print $3 }' "$err")" -le $((800 * 1024)) ] || fail "the limit does not hold"
refuses 2 'exclude each other' bench sweep --tune --vary budget=1
refuses 2 'rate' bench sweep --rate 0
run bench sweep --rounds 2 --heap 8M --vary policy=off,paced --function step -o failed.csv cycles.b
expect_status 1
expect_out '"policy=off" failed, and is left out: .*(memory|heap)'
expect_out 'policy=paced +2 '
saved failed.csv '^policy=off,"default,policy=off",0,0,.*(memory|heap)'
succeeds bench sweep --rounds 1 --function step cycles.b
expect_out 'inferno,idle=yield +1 '
succeeds bench sweep --rounds 1 --vary preset=inferno --vary budget=9 --function step cycles.b
expect_out 'inferno,budget=9 +1 '

refuses 1 'did you mean step' bench sweep --function stop cycles.b
refuses 2 'expected KEY=A,B' bench sweep --vary budget
refuses 2 'budgit' bench sweep --vary budgit=1,2
refuses 2 'budget' bench sweep --vary budget=1,many
refuses 2 'given twice' bench sweep --vary budget=1 --vary budget=2
refuses 2 'more than 64' bench sweep --vary "budget=$(seq -s, 1 9)" --vary "growth=$(seq -s, 11 19)"

# The third run never ends.
program third.b 'step() { }' <<'END'
	step();
	if(sys->open("one", Sys->OREAD) == nil)
		sys->create("one", Sys->OWRITE, 8r666);
	else if(sys->open("two", Sys->OREAD) == nil)
		sys->create("two", Sys->OWRITE, 8r666);
	else {
		sys->fprint(sys->create("started", Sys->OWRITE, 8r666), "yes");
		for(;;)
			sys->sleep(1000);
	}
END
# At this rate no setting is too slow, whatever its one call takes.
interrupt_when started bench sweep --rate 1 --vary budget=5 --function step third.b
expect_status 130
expect_out '^Partial \(interrupted\)'
expect_out 'budget=5 +1$'
