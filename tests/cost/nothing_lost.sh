#!/bin/bash
# However a run ends, its profile is kept; and a file is written whole or not at all.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

expect_partial() {
    expect_equal "$(field p.json partial)" true
    succeeds cost report p.json
    expect_out "This profile is partial: .*$1"
    expect_out ' init$'
    rm p.json
}

program dies.b <<<'raise "boom";'
refuses 1 boom cost -o p.json dies.b
expect_partial boom
program stuck.b <<<'c := chan of int; <-c;'
refuses 1 'blocked|deadlock' cost -o p.json stuck.b
expect_partial deadlock
program greedy.b <<<'l: list of array of int; for(;;) l = array[1000] of int :: l;'
refuses 1 memory cost --heap 8M -o p.json greedy.b
expect_partial memory

program forever.b <<<'sys->print("ready\n"); for(;;) sys->sleep(1);'
await() {
    for _ in $(seq 600); do
        grep -qs "$1" "$2" && return
        sleep 0.05
    done
    kill -KILL "$pid"
    fail "$2 never had /$1/"
}
# With job control, the shell does not make a background job ignore SIGINT.
set -m
start() {
    rm -f started
    cost "$@" forever.b >started 2>messages &
    pid=$!
    await ready started
}
stop() {
    kill "-$1" "$pid"
    wait "$pid"
    expect_equal $? "$2"
}

start -o p.json
stop INT 130
expect_partial SIGINT

start -o p.json
kill -USR1 "$pid"
await snapshot p.json
cp p.json snapshot.json
stop TERM 143
expect_partial SIGTERM
mv snapshot.json p.json
expect_partial snapshot

start
kill -USR1 "$pid"
await snapshot messages
stop TERM 143
grep -q 'partial: interrupted' started || fail "no report after the snapshot"

refuses 1 'absent/p.json' cost -o absent/p.json work.b 3
refute_out sum

# A limit on the size of files fails a write as a full disk does.
echo old >p.json
run bash -c 'set -o pipefail; (trap "" XFSZ; ulimit -f 1; exec cost -o p.json work.b 3 2>&1) | cat'
expect_status 1
expect_out '^cost: p.json: '
expect_out ' fib$'
expect_equal "$(cat p.json)" old

{ seq -f '# %g' 30000 && cat work.b; } >long.b
succeeds bash -c 'cost -s long.b 3 | head -n 2'
refute_err .

program yes.b <<<'for(;;) sys->print("y\n");'
succeeds env --default-signal=PIPE bash -c 'cost -o yes.json yes.b | head -n 1'
refute_err .
succeeds cost report yes.json
expect_out 'partial: the program wrote to a closed pipe'
