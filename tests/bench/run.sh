#!/bin/bash
# bench run, as a command. The one verdict on times here is of a hundredfold change.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

# write FILE LENGTH: standard input has further functions.
write() {
    {
        cat <<END
implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module { init: fn(nil: ref Draw->Context, nil: list of string); bench_spin: fn(n: int); };
requests: chan of int;
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	sys->print("from init\n");
	sys->pctl(Sys->FORKNS, nil);
	sys->bind("#x", "/dev", Sys->MBEFORE);
	spawn echo(requests = chan of int);
}
echo(c: chan of int) { for(;;) c <-= <-c; }
bench_spin(n: int) { for(; n > 0; n--) for(i := 0; i < $2; i++) ; }
END
        cat
    } >"$1"
}

write one.b 100 <<'END'
bench_array(n: int) { for(; n > 0; n--) a := array[1000] of byte; }
bench_world(n: int): real
{
	if(sys->open("/dev/busec", Sys->OREAD) == nil || len "four" + n != n + 4)
		raise "init's name space is lost";
	for(x := 1.5; n > 0; n--){
		requests <-= 3;
		if(x * real <-requests != 4.5)
			raise "a constant is lost";
	}
	return x;
}
bench_helper(nil: string) { }
END
succeeds bench run --limit 300ms -o one.json one.b
expect_err 'bench_helper is left out'
refute_out 'from init'
expect_out '^bench_world '
cp "$out" report

# The counts are what other commands give for a thousand more operations.
figure_of() {
    local function=$1 pattern=$2 figures=() count
    shift 2
    for count in 1000 2000; do
        sed "s/^	spawn echo.*/	$function($count);/" one.b >counted.b
        figures+=("$("$@" counted.b 2>&1 | tr -d , | sed -En "s/$pattern.*/\\1/p")")
    done
    echo $(((figures[1] - figures[0]) / 1000))
}
each=$(figure_of bench_spin '^([0-9]+) instructions in ' cost)
bytes=$(figure_of bench_array '^allocated +([0-9]+)' dis run --stats)
grep -Eq "^bench_spin .* $each +0 +[0-9]+ " report || fail "bench_spin does not have $each instructions"
grep -Eq "\"bench_array\", .*\"bytes\": $bytes," one.json || fail "bench_array does not have $bytes bytes"

succeeds bench run --limit 100ms --match '^spin$' one.b
refute_out bench_array
succeeds dis compile one.b
succeeds bench run --limit 100ms one.dis
expect_out '^bench_spin '
refute_out bench_array
for saved in one.json "$top_srcdir/tests/formats/bench-run-1.json"; do
    succeeds bench compare --fail-over 0 "$saved" "$saved"
done

# Saved results are one run each, so a change under twofold needs the counts to bear it out.
saved() {
    printf '{"format": "devbench-run", "version": 1, "series": [{"name": "s", "unit": "ns",
        "instructions": %d, "values": [%s]}]}\n' "$2" "$(seq -s, "$3" $(($3 + 7)))" >"$1"
}
saved old.json 50 100 && saved drifted.json 50 130 && saved slower.json 65 130
succeeds bench compare --fail-over 10 old.json drifted.json
refuses 1 's is slower' bench compare --fail-over 10 old.json slower.json

write slow.b 10000 <<<'bench_added(n: int) { while(n--) ; }'
refuses 1 'bench_spin is slower' bench run --fail-over 50 --limit 10m -o two.json one.b slow.b
expect_out '^bench_spin .* slower$'
expect_out "^bench_spin .* $each -> [0-9,]+ "
expect_out '^Only in slow.b: bench_added'
grep -q '"name": "bench_spin", "unit": "ns", "old": .*"significant": true' two.json ||
    fail "the difference is not saved"
succeeds bench run --fail-over 50 --limit 100ms slow.b one.b

# One that fails costs the others nothing.
write bad.b 10 <<'END'
bench_raise(n: int) { if(n > 1) raise "boom"; }
bench_worker(n: int) { spawn bench_raise(n); sys->sleep(1); }
bench_stuck(nil: int) { <-chan of int; }
bench_once(nil: int) { }
END
refuses 1 'bench_raise: uncaught exception: boom' bench run --limit 100ms -o bad.json bad.b
expect_err 'bench_worker: another thread died: boom'
expect_err 'bench_stuck: deadlock'
expect_err 'bench_once: it does no more work for a larger n'
expect_out '^bench_spin '
grep -q '"failed": .*bench_raise' bad.json || fail "the failure is not saved"

echo precious >data
write reads.b 1 <<<'bench_read(n: int) { while(n--) sys->open("data", Sys->OREAD); }'
refuses 1 data bench run --limit 100ms -o data reads.b
expect_equal "$(cat data)" precious

program plain.b </dev/null
refuses 1 'has no function bench_NAME' bench run plain.b
refuses 1 "no function matches 'absent'" bench run --match absent one.b
refuses 1 'no benchmark in common' bench run --match 'array|added' one.b slow.b
refuses 1 missing bench run missing.b
refuses 2 'bad pattern' bench run --match '(' one.b
refuses 2 'needs two programs' bench run --fail-over 1 one.b
refuses 2 'name one program' bench run
