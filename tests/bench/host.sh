#!/bin/bash
# bench call, clocks, noise and compare, as commands. No check depends on a measured time.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

succeeds bench call -n 500 -o sqrt.json libm.so.6 'double sqrt(double)' 2.25
expect_out '^sqrt: 500 calls .* returned 1.5$'
expect_out '^cold first call '
expect_out 'No hardware counters|instructions'
succeeds bench call -n 1 libc.so.6 'int snprintf(char *, size_t, const char *, ..., double)' \
    @64 64 %.3f -1
expect_out 'returned 6$'
succeeds bench call -n 8 -o - libc.so.6 'int usleep(useconds_t)' 20000
expect_out '"calls": 8,'
expect_out '"switched_calls": [1-8],'
succeeds bench call -d 10ms --observations libc.so.6 'int getppid(void)'
cp "$out" calls
succeeds plot calls
expect_out '^getppid.thread '

# malloc maps so large a block afresh, and writes in its first page: one fault a call.
if ! is_instrumented; then
    succeeds bench call -n 200 --counters software libc.so.6 'void *malloc(size_t)' 1000000
    expect_out 'No software counters|page faults in a warm call, outside the kernel: (1\.|0\.9)'
    refuses 1 'the function crashed' bench call libc.so.6 'size_t strlen(char *)' NULL
fi
refuses 1 "no symbol 'sqr'" bench call libm.so.6 'double sqr(double)' 2
refuses 1 'cannot load the library: libnone.so' bench call libnone.so 'int f()'
refuses 2 'bad prototype' bench call libm.so.6 'double sqrt(double' 2
refuses 2 'give a prototype' bench call libm.so.6
refuses 2 'CPU 9999 is not there' bench call --cpu 9999 libc.so.6 'int getppid()'
refuses 2 'choose hardware or software' bench call --counters x libc.so.6 'int getppid()'

succeeds bench clocks -o clocks.json
expect_out '^CLOCK_MONOTONIC +[0-9.]+ .s '
expect_out '^The tools use '
succeeds env DEVBENCH_CLOCK=monotonic bench noise --cpu all --duration 20ms -o noise.json
expect_out 'by monotonic$'
expect_out '^  cycles_hz=1000000000$'
expect_out 'cycles_avg= *[0-9]+ ns_avg= *[0-9]+, calls=[0-9]+, focus_calls=.*focus_cycles='
expect_out '^Time lost: '
refuses 2 'CPU 9999 is not there' bench noise --cpu 9999
refuses 2 'unexpected argument' bench noise 5
refuses 2 'saved as JSON' bench noise -o x.svg
refuses 1 nowhere bench noise --duration 1h -o nowhere/x.json

# A signal ends the run with a report. It is sent once the command is ready to catch it.
stop() {
    "$@" >"$out" 2>"$err" &
    local pid=$! caught=0
    until ((0x$caught & 1 << 14)); do
        sleep 0.05
        caught=$(sed -n 's/^SigCgt:.*\(.....\)$/\1/p' "/proc/$pid/status") || fail "$* ended early"
        [ "$(cat "/proc/$pid/comm")" = bench ] || caught=0
    done
    kill -TERM "$pid"
    last_command=$* status=0
    wait "$pid" || status=$?
    expect_status 143
    expect_err interrupted
}
if ! is_instrumented; then
    stop bench noise --duration 1h -o cut.json
    grep -q '"partial": true' cut.json || fail "the result is not marked as partial"
    stop bench call -n 100000 libc.so.6 'int usleep(useconds_t)' 10000
    expect_out '^cold first call'
fi

for saved in sqrt.json clocks.json noise.json "$top_srcdir"/tests/formats/bench-{call,clocks,noise}-1.json \
    "$top_srcdir/tests/formats/observations.txt"; do
    succeeds bench compare "$saved" "$saved"
    expect_out 'no significant difference'
    refute_out 'slower|faster|better|worse'
done
printf '%s\n' 'A:1l:O::T:us 1 2 3 4 5 6' 'B:1l:O::T:us 0 0 0 0 0 0' 'C:1l:O::T:us 1' \
    'D:1l:O::T:us 100 100 100 100 100 100' 'E:1l:O::T:us 1' >old
printf '%s\n' 'A:1l:O::T:us 7 8 9 10 11 12' 'B:1l:O::T:us 1 1 1 1 1 1' 'C:1l:O::T:us 9' \
    'D:1l:O::T:us 101 101 101 101 101 101' 'F:1l:O::T:us 1' >new
succeeds bench compare old new -o compared.json
expect_out '^A +3.50 us +72% +9.50 us +27% +\+171.4% +slower$'
expect_out '^B +<1.00 us .* from 0 +too few runs to tell$'
expect_out '^C .* too few values to tell$'
expect_out '^D .* no significant difference\*$'
expect_out '^Only in new: F.$'
expect_out '8 runs to each file'
refute_out 'perhaps|0\.00[0-9]'
grep -q '"p": null, "significant": true, .*"tentative": false, "verdict": "worse"' compared.json ||
    fail "the verdict is not saved"
succeeds bench compare --threshold 0 --statistic mean old new
expect_out '^D .* \+1.0% +too few runs to tell$'
refuses 1 'A is slower: \+171.4% is beyond --fail-over 50' bench compare --fail-over 50 old new
expect_err 'warning: C changed by \+800.0%, but --fail-over needs more runs'
succeeds bench compare --fail-over 200 old new
succeeds bench compare --fail-over 0 new old

# Runs that were appended to a file give a p, also in JSON.
saved_run() {
    printf '{"format": "f", "version": 1,\n "series": [{"name": "s", "unit": "%s", "better": "%s",
        "values": [%d, %d]}]}\n' "$1" "$2" "$3" "$3"
}
for level in 100 101 102 103; do
    saved_run ns lower "$level" >>times-old && saved_run ns lower $((level + 10)) >>times-new
    saved_run /s higher "$level" >>rates-old && saved_run /s higher $((level + 10)) >>rates-new
done
refuses 1 's is slower' bench compare --fail-over 5 times-old times-new
expect_out '^s .* \+9.9% +0.029 +slower$'
succeeds bench compare --fail-over 10 times-old times-new
succeeds bench compare --fail-over 5 rates-old rates-new
refuses 1 's is worse' bench compare --fail-over 5 rates-new rates-old
cat sqrt.json noise.json >mixed
refuses 1 'mixed \(run 2\): a devbench-noise result follows' bench compare mixed mixed
printf '%s\n' 'a 1 2 3 4' 'b 1 2 3 4' >old4
printf '%s\n' 'a 4.5 5 6 7' 'b 1 2 3 4' >new4
succeeds bench compare old4 new4
expect_out '^a .* 0.029 +perhaps higher$'
expect_out 'too few to correct p'
refuses 1 'devbench-call result, but .* devbench-noise' bench compare sqrt.json noise.json
refuses 1 'no series in common' bench compare old clocks.json
refuses 1 "use 'cost diff'" bench compare "$top_srcdir/tests/formats/cost-1.json" new
refuses 1 'missing: .*No such file' bench compare old missing
refuses 2 'two saved results' bench compare old
refuses 2 'choose median, mean or p99' bench compare --statistic max old new
