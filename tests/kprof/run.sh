#!/bin/bash
# kprof run: the report, its formats, and what becomes of the program. No check rests on a share.
. "$top_srcdir/tests/lib.sh"

# It makes cyclic garbage on line 12 for as many milliseconds as it is told, then sleeps.
program litter.b 'Node: adt { next: ref Node; };' <<'END'
	for(end := sys->millisec() + int hd tl argv; sys->millisec() < end;)
		for(i := 0; i < 20000; i++) {
			n: ref Node;
			n = ref Node(nil);
			n.next = n;
		}
	start := sys->millisec();
	sys->sleep(60);
	sys->print("slept %d\n", sys->millisec() - start >= 60);
END

succeeds kprof run --hz 5000 --top 0 -o r.txt -o r.json -o r.folded -o r.svg -o r.pprof \
    -o r.kpdata litter.b 600
expect_output <<<'slept 1'
succeeds cat r.txt
expect_out $'^total: [0-9]+\tin kernel text: [0-9]+\toutside kernel text: [0-9]+$'
expect_out '^KTZERO [0-9a-f]{5,}000$'
expect_out $'^[0-9]+\t *[0-9]+\\.[0-9]\trungc$'
expect_out '^sweeping +[0-9.]+ +[0-9.]+ +[0-9.]+ +allocation +litter.b:12 in Main.init$'
expect_out 'By its own clock'
refute_out $'\top_|\\.(cold|part|isra|constprop)'
awk '/^phase/ { on = 1; next } on && /^all / { exit !(sum - $2 < 1 && $2 - sum < 1) }
     on { sum += $(NF - 2) }' r.txt || fail "the phases do not add up"
grep -q '^Main.init;\[sweeping\];xec;.*allocate_slowly;.*rungc [0-9]*$' r.folded ||
    fail "rungc lacks its callers"
grep -q '\[waiting\]' r.folded || fail "the sleep is missing"
grep -q '<svg' r.svg || fail "no flame graph"
gzip -t <r.pprof || fail "the pprof file is not gzip"
for field in '"format": "devbench-kprof"' '"hz": 5000' '"timed_ns"' '"cause": "allocation"'; do
    grep -q "${field/ / *}" r.json || fail "the JSON lacks $field"
done

succeeds kprof run --handlers --top 0 --hz 5000 litter.b 300
expect_out $'\top_'
refute_out $'\txec$'

program brief.b <<<'raise "trouble";'
run kprof run --hz 1 brief.b
expect_status 1
expect_out 'warning: too few samples'
expect_out 'partial: .*trouble'
refuses 1 'too few samples' kprof run --hz 1 -o brief.json brief.b

# Time for which the host stops the machine belongs to none of its functions.
program stopped.b <<'END'
	sys->print("ready\n");
	while(sys->open("go", Sys->OREAD) == nil)
		for(i := 0; i < 100000; i++)
			;
END
mkfifo ready
kprof run -o stopped.txt stopped.b >ready 2>/dev/null &
read -r _ <ready
kill -STOP $!
sleep 0.5
kill -CONT $!
sleep 0.05
touch go
wait $! || fail "the stopped run failed"
absent=$(awk -F '\t' '$3 == "[off the CPU]" { print $1 }' stopped.txt)
((${absent:-0} >= 250)) || fail "only ${absent:-0} ms of the stop were off the CPU"

# Ticks must not make a read fail.
program echo.b <<<'buf := array[9] of byte; sys->write(sys->fildes(1), buf, sys->read(sys->fildes(0), buf, 9));'
succeeds kprof run --hz 10000 -o echo.txt echo.b < <(sleep 0.2; echo late)
expect_output <<<'late'

refuses 2 'PROGRAM' kprof run
refuses 2 '10000' kprof run --hz 20000 litter.b
refuses 2 "unknown key 'budgit'" kprof run --gc budgit=1 litter.b
refuses 2 'folded' kprof run -o r.doc litter.b
refuses 1 'no/r.json' kprof run -o no/r.json litter.b 0
refute_out slept
refuses 1 'missing.b' kprof run missing.b
refute_out total
