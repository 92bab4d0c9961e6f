#!/bin/bash
# The library is a good guest in another's process.
# shellcheck source=tests/guest/lib.sh
. "${top_srcdir:?}/tests/guest/lib.sh"

build_guest manners -D_GNU_SOURCE -I"$top_srcdir/lib" "$top_srcdir/tests/guest/manners.c" \
    "${top_builddir:?}/libdevbench.a" -lm -lpthread

succeeds ./manners alone
expect_output </dev/null

succeeds cost exec -o p.json ./manners sleep
holds 'line(2).count == 5 and line(2).waiting_ns > 50e6 and line(2).max_cause == "blocked"'
succeeds cost exec -o p.json ./manners timers
succeeds cost exec -o p.json ./manners fork
holds '.executed == 2000'
succeeds cost exec -o p.json ./manners thread
expect_out 'another thread is being recorded'
holds '.executed == 2000 and (.notes[0] | test("second thread"))'

for way in running stuck; do
    rm -f p.json
    run cost exec -o p.json ./manners "$way"
    expect_status 143
    holds '.executed >= 2000 and .partial_reason == "ended by SIGTERM"'
done
refuses 1 'gave no profile: a module needs' cost exec ./manners bad
refuses 1 'neither exit nor devbench_close' cost exec ./manners vanish

succeeds kprof exec -o p.json ./manners sleep
holds '.phases[] | select(.name == "waiting").ns > 50e6'
for way in timers fork thread; do
    succeeds kprof exec -o p.json ./manners "$way"
done
holds '.executed == 2000 and (.warnings[0] | test("second thread"))'
for way in running stuck; do
    rm -f p.json
    run kprof exec -o p.json ./manners "$way"
    expect_status 143
    holds '.executed >= 2000 and .partial and (.symbols | length > 0)'
done
refuses 1 'gave no profile: a module needs' kprof exec ./manners bad
refuses 1 'neither exit nor devbench_close' kprof exec ./manners vanish
# shellcheck disable=SC2016 # the command's shell expands it
refuses 1 'gave no samples' kprof exec sh -c './manners sleep; truncate -s 60 "$DEVBENCH_FOLDER"/*.samples'
