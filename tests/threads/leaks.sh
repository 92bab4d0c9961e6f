#!/bin/bash
# Generated programs whose threads all finish have no leak; with a planted one, exactly that.
. "$top_srcdir/tests/lib.sh"
need jq

parts='Box: adt { c: chan of int; };
kept: ref Box;
give(c: chan of int, n: int) { while(n--) c <-= n; }
pass(a, b: chan of int, n: int) { while(n--) b <-= <-a; }
merge(a, b, c: chan of int, n: int) { while(n--) alt { v := <-a => c <-= v; v := <-b => c <-= v; } }
late(box: chan of ref Box, n: int) { sys->sleep(1); give((<-box).c, n); }
any(all: array of chan of int, c: chan of int, n: int) { while(n--) c <-= (<-all).t1; }
tick() { for(;;) sys->sleep(1); }
lost0(c: chan of int) { <-c; }
lost1(c: chan of int) { for(;;) c <-= 1; }
lost2(c: chan of int) { d := chan of int; alt { <-c => ; d <-= 1 => ; } }
lost3(c: chan of int) { kept = ref Box(c); kept = nil; <-array[] of {c, chan of int}; }'

# Each stage leaves n values to come from c.
generate() {
    local n=$((1 + RANDOM % 20))
    echo "c := chan of int; d, e: chan of int; box: chan of ref Box; spawn give(c, $n);"
    for ((stage = RANDOM % 8; stage >= 0; stage--)); do
        echo "d = chan[$((RANDOM % 3))] of int; e = chan[$((RANDOM % 2))] of int;"
        case $((RANDOM % 4)) in
        0) echo "spawn pass(c, d, $n);" ;;
        1) echo "spawn give(e, 3); spawn merge(c, e, d, $((n += 3)));" ;;
        2) echo "box = chan[1] of ref Box; box <-= ref Box(e); spawn late(box, 2);" \
            "spawn merge(c, e, d, $((n += 2)));" ;;
        3) echo "spawn give(e, 1); spawn any(array[] of {c, e}, d, $((n += 1)));" ;;
        esac
        echo 'c = d;'
    done
    echo "$1"
    echo "$2"
    echo "for(i := 0; i < $n; i++) <-c;"
}
leaked() { jq -c '[.live_threads[] | select(.leaked) | [.threads, .function, .spawn_line]]' p.json; }

RANDOM=16
for round in {1..12}; do
    generate '' '' >body && program clean.b "$parts" <body
    succeeds cost -o p.json -o - clean.b
    expect_equal "$(jq -c .live_threads p.json)" '[]'
    refute_out leak

    # Every other round ends while the stages are blocked, and a thread that reaches them ticks.
    count=$((1 + RANDOM % 9)) ending='' until=all
    ((round % 8 < 4)) || ending='kept0 = c; spawn tick(); sys->sleep(5); exit;' until=init
    generate "for(j := 0; j < $count; j++) spawn lost$((round % 4))(chan[j % 2] of int);" "$ending" >body
    program planted.b "kept0: chan of int; $parts" <body
    succeeds cost --until $until -o p.json -o - planted.b
    expect_equal "$(leaked)" "[[$count,\"lost$((round % 4))\",$(grep -n 'spawn lost' planted.b | cut -d: -f1)]]"
    expect_out "$count threads? leaked at planted.b"
done

# The threads that a failure leaves behind were not forgotten by the program.
program fails.b 'take(c: chan of int) { <-c; }' <<<'c := chan of int; spawn take(c); sys->sleep(1); raise "oops";'
run cost -o p.json fails.b
expect_equal "$(jq -c '[.live_threads[] | [.function, .leaked]]' p.json)" '[["take",false]]'

program dies.b 'die(n: int) { a := array[1] of int; a[n] = 1; }' <<<'for(i := 0; i < 4; i++) spawn die(i);'
succeeds cost -o p.json -o - dies.b
expect_out '3 threads died at dies.b:4 \(die, spawned at dies.b:9\) of "array bounds error"'
succeeds cost report --threads p.json p.json
expect_out '^ *6 +dies.b:4 +die, spawned at dies.b:9 +array bounds error'
