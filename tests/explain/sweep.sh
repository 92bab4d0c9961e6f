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
interrupt_when started bench sweep --vary budget=5 --function step third.b
expect_status 130
expect_out '^Partial \(interrupted\)'
expect_out 'budget=5 +1 '
