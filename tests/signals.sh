#!/bin/bash
# One policy for signals, in every command.
. "$top_srcdir/tests/lib.sh"

program forever.b 'step() { sys->sleep(1); }' <<'END'
	for(i := 0; ; i++){
		step();
		if(i == 20)
			sys->create("ready", Sys->OWRITE, 8r666);
	}
END

await() {
    for _ in $(seq 1500); do
        "$@" 2>/dev/null && return
        sleep 0.02
    done
    kill -KILL "$pid"
    fail "waited in vain for: $*"
}
has_ended() { ! kill -0 "$pid"; }
start() {
    rm -f ready p.json
    last_command=$*
    env --default-signal "$@" >"${stdout:-$out}" 2>"$err" &
    pid=$!
}
# stop SIGNAL: the command ends, and its status names the signal.
stop() {
    kill "-$1" "$pid"
    await has_ended
    wait "$pid"
    status=$?
    expect_status $((128 + $(kill -l "$1")))
}
expect_partial() { grep -q '"partial": true' p.json || fail "no partial result"; }

profilers=(cost 'kprof run' 'bench explain --function step')
for profiler in "${profilers[@]}"; do
    read -ra words <<<"$profiler"
    for signal in INT HUP QUIT XCPU ALRM USR2 VTALRM PIPE ABRT RTMIN; do
        start "${words[@]}" -o p.json forever.b
        await test -e ready
        stop $signal
        expect_partial
    done

    # A snapshot goes to the files, or to standard error, and the program goes on.
    start "${words[@]}" -o p.json -o - forever.b
    await test -e ready
    kill -USR1 "$pid"
    await grep -q snapshot p.json
    await grep -q snapshot "$err"
    refute_out .
    stop TERM
    grep -q SIGTERM p.json || fail "the snapshot was not replaced"
done

start dis run --stats forever.b
await test -e ready
kill -USR1 "$pid"
await grep -q 'peak heap' "$err"
stop QUIT
expect_equal "$(grep -c 'peak heap' "$err")" 2
start dis run forever.b
await test -e ready
kill -USR1 "$pid"
stop TERM

start nohup cost -o p.json forever.b
await test -e ready
kill -HUP "$pid"
stop TERM

# Commands that run no program of the user's show by their handlers that they have begun.
catches_quit() { (($(sed -n 's/^SigCgt:.*\(.\)$/0x\1/p' "/proc/$pid/status") & 4)); }
if [[ ${DEVBENCH_INSTRUMENTED:-} != *qemu* ]]; then
    for command in 'noise -d 60s' 'ops --rounds 50' '-n 9000000 --limit 60s --live 0 ALLOC BASE'; do
        read -ra words <<<"$command"
        start bench "${words[@]}" --output p.json
        await catches_quit
        kill -USR1 "$pid"
        stop ALRM
        expect_partial
    done
fi
start bench sweep --function step forever.b
await test -e ready
stop XCPU

# Neither a full pipe, nor a pipe that nobody opens, nor a C function keeps a command from ending.
program floods.b 'step() {}' <<'END'
	step();
	sys->write(sys->fildes(1), array[1 << 16] of byte, 1 << 16);
	sys->create("ready", Sys->OWRITE, 8r666);
	for(;;)
		sys->print("more\n");
END
mkfifo full unread.txt
exec 3<>full
for profiler in "${profilers[@]}"; do
    read -ra words <<<"$profiler"
    stdout=full start "${words[@]}" -o - -o p.json floods.b
    await test -e ready
    stop TERM
    expect_partial
    expect_err 'standard output is not being read'
    exec 3<&-
    exec 3<>full
done
start cost -o unread.txt -o p.json forever.b
await test -e ready
stop TERM
expect_partial

program stuck.b 'C: module { read: fn(fd: int, a: array of byte, n: big): big; };' <<'END'
	c := load C "c:libc.so.6";
	sys->create("ready", Sys->OWRITE, 8r666);
	c->read(3, array[1] of byte, big 1);
END
start cost -o p.json stuck.b
await test -e ready
sleep 0.2
stop TERM
expect_partial
