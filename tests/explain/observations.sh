#!/bin/bash
# What counts as an observation, and what is said when there is none.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"

expect_count() {
    local count=$1
    shift
    succeeds bench explain -o out.json "$@"
    expect_equal "$(field out.json observations)" "$count"
}

cat >calls.b <<'END'
implement Calls;
include "sys.m";
include "draw.m";
sys: Sys;
Calls: module { init: fn(nil: ref Draw->Context, nil: list of string); };
Stack: adt { n: int; push: fn(s: self ref Stack); };
done: chan of int;

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	done = chan of int;
	s := ref Stack(0);
	sum := 0;
	for(i := 0; i < 30; i++){
		sum += fib(i % 15) + even(i) + countdown(5) + yielding(20);
		s.push();
		{
			thrower(i % 3, i % 20);
		} exception {
		"up" =>
			sum++;
		}
	}
	for(i = 0; i < 300; i++)
		spawn worker();
	for(i = 0; i < 300; i++)
		<-done;
	for(i = 0; i < 12; i++)
		spawn brief();
	sys->sleep(1);
	sys->print("%d\n", sum + s.n);
}

fib(n: int): int { if(n < 2) return n; return fib(n-1) + fib(n-2); }
even(n: int): int { if(n == 0) return 1; return odd(n-1); }
odd(n: int): int { if(n == 0) return 0; return even(n-1); }
countdown(n: int): int { do n--; while(n > 0); return n; }
Stack.push(s: self ref Stack) { s.n++; }
worker() { done <-= 1; }
brief() { exit; }

yielding(n: int): int
{
	if(n == 0)
		return 0;
	if(n == 5){
		spawn brief2();
		sys->sleep(0);
	}
	return yielding(n-1) + 1;
}

brief2() { }

# Raises past its caller, catches its own, or just returns.
thrower(how, depth: int)
{
	if(depth > 0)
		thrower(how, depth-1);
	else if(how == 0)
		raise "up";
	else if(how == 1)
		{ raise "own"; } exception { "own" => ; }
}

never() { }
END
sed -i 's/^\tsys->sleep(1);/\tif(sum < 0) never();\n&/' calls.b
succeeds dis run calls.b
checksum=$(cat "$out")
for function in fib even countdown yielding thrower Stack.push Calls.fib; do
    expect_count 30 --function "$function" calls.b
    expect_equal "$(cat "$out")" "$checksum"
done
expect_count 30 --no-fusion --function fib calls.b
expect_count 12 --function brief calls.b
expect_count 257 --function worker calls.b
saved out.json '43 observations were skipped'

succeeds bench explain --function init calls.b
expect_out '^Too few observations to find outliers: 1 call of init'
refuses 1 'never was never called' bench explain --function never calls.b
refuses 1 'no module .* has a function fob; did you mean fib' bench explain --function fob calls.b
refuses 1 'the program has init, fib, ' bench explain --function quite_another calls.b
refuses 1 'did you mean Stack.push' bench explain --function push calls.b
refuses 1 'read no pair of timestamps.*--function' bench explain calls.b
refuses 1 'nowhere.b' bench explain nowhere.b
refuses 2 'count is for BASE' bench explain -n 5 calls.b
refuses 2 'options go before' bench explain BASE -n 5
refuses 2 'json' bench explain -o x.pprof calls.b
refuses 1 'no/folder' bench explain -o no/folder/x.json calls.b
refuses 1 'do not fit' bench explain --heap 1M --live 1000000 calls.b

# No program is known by its name: bench.src holds a live heap only when it is asked to.
expect_count 1000 bench
expect_equal "$(field out.json live_objects)" 0
saved out.json '"from": ?"bench.src:82", ?"to": ?"bench.src:83"'
expect_count 70 bench.src -n 70 -l 10
refuses 1 'do not fit' bench explain --heap 1M bench.src -l 1000000
expect_count 80 -n 80 --live 10 XSTAMP
expect_count 90 --live 0 --function Sample.add bench -n 90

# A program that dies, or is interrupted, still gets its report.
program dies.b 'step(n: int): int { return 100 / n; }' <<'END'
	for(i := 40; ; i--)
		step(i);
END
refuses 1 'zero divide' bench explain --function step dies.b
expect_out '^Partial \(.*zero divide'
expect_out 'of 41 calls of step'

program endless.b 'step() { }' <<'END'
	for(i := 0; i < 50; i++)
		step();
	sys->fprint(sys->create("started", Sys->OWRITE, 8r666), "yes");
	for(;;)
		sys->sleep(1000);
END
interrupt_when started bench explain --function step endless.b
expect_status 130
expect_out '^Partial'
expect_out 'of 50 calls of step'
rm started
interrupt_when started bench explain --function init endless.b
expect_err 'no call of init had returned'
