#!/bin/bash
# Timestamps are paired by their site, whatever others the program takes.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"
need jq

common='include "bench.m"; bench: Bench; now(): big { return bench->nanosec(); }'
common+=' work() { for(j := 0; j < 300000; j++) ; } reply(c: chan of int) { timed(); c <-= 1; }'

# expect_pairs PAIRS STATEMENT...: each statement gets a line, from 11 on. NOW reads the clock.
expect_pairs() {
    local expected=$1 now
    shift
    for now in 'bench->nanosec()' 'now()'; do
        printf '%s\n' 'bench = load Bench Bench->PATH;' 'i := 0;' "${@//NOW/$now}" |
            program x.b "$common timed() { $now; work(); $now; }"
        succeeds bench explain -o x.json x.b
        expect_equal "$(jq -r '.pairs | group_by([.from, .to])
            | map("\(.[0].from)-\(.[0].to) \(map(.observations) | add)") | join(", ")' x.json |
            sed 's/x\.b://g')" "$expected"
        jq -e '.median_ns > 20000 and .observations == ([.pairs[].observations] | add)' x.json >/dev/null ||
            fail "the observations do not hold the work: $*"
    done
}

loop='for(i = 0; i < 20; i++){'
expect_pairs '13-14 20' 'NOW;' "$loop" 'NOW; work();' 'NOW; }' 'NOW;'
saved x.json 'paired are those at x.b:13 and x.b:14. Timestamps that are in no pair: 2'
expect_pairs '13-14 20' 'NOW; NOW; NOW;' "$loop" 'NOW; work();' 'NOW; }'
# One more in the loop: before, after, on both sides, and now and then.
expect_pairs '12-13 20' "$loop NOW;" 'NOW; work();' 'NOW; }'
expect_pairs '12-13 20' "$loop" 'NOW; work();' 'NOW;' 'NOW; }'
expect_pairs '12-13 20' "$loop NOW;" 'NOW; work();' 'NOW;' 'NOW; }'
expect_pairs '12-13 20' "$loop if(i % 7 == 0) NOW;" 'NOW; work();' 'NOW; }'
expect_pairs '12-14 20' "$loop" 'NOW; work();' 'if(i % 7 == 3) NOW;' 'NOW; }'
# A loop that waits for its time, and rounds that are timed too.
expect_pairs '12-13 20' "$loop for(k := 0; k < 5; k++) NOW;" 'NOW; work();' 'NOW; }'
expect_pairs '13-14 60' 'for(r := 0; r < 3; r++){ NOW;' "$loop" 'NOW; work();' 'NOW; }' 'NOW; }'
# Two pairs, laps, and no loop at all.
expect_pairs '12-13 20, 14-15 20' "$loop" 'NOW; work();' 'NOW;' 'NOW; work();' 'NOW; }'
expect_pairs '11-12 1, 13-14 1' 'NOW; work();' 'NOW;' 'NOW; work();' 'NOW;'
# Two ways to begin; two ways to end, of which the second is learnt by losing one observation.
expect_pairs '12-14 10, 13-14 10' "$loop" 'if(i < 10) NOW;' 'else NOW; work();' 'NOW; }'
expect_pairs '12-13 10, 12-14 9' "$loop" 'NOW; work();' 'if(i < 10) NOW;' 'else NOW; }'
# In other functions, and in threads that each take one pair.
expect_pairs '4-4 20' "NOW; $loop" 'if(i < 10) timed(); else timed(); }' 'NOW;'
expect_pairs '4-4 20' "NOW; c := chan of int; $loop" 'spawn reply(c); <-c; }' 'NOW;'

# Threads that are all in their first turn when the roles are given out.
program crowd.b 'include "bench.m"; b: Bench; serve() { b->nanosec(); for(i := 0; i < 5; i++){
b->nanosec(); sys->sleep(2);
b->nanosec(); } }' <<'END'
	b = load Bench Bench->PATH;
	for(i := 0; i < 20; i++)
		spawn serve();
END
succeeds bench explain crowd.b
expect_out 'of 100 intervals'
expect_out 'crowd.b:5 and crowd.b:6. Timestamps that are in no pair: 20'

program laps.b 'include "bench.m";' <<'END'
	bench := load Bench Bench->PATH;
	bench->nanosec();
	for(i := 0; i < 30; i++)
		bench->nanosec();
END
succeeds bench explain laps.b
expect_out 'of 29 intervals'
expect_out 'paired are those at laps.b:12 and laps.b:12'
refute_out 'never ended'
