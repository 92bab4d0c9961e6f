#!/bin/bash
# What the commands say about a program that hangs.
. "$top_srcdir/tests/lib.sh"
cp "$top_srcdir/tests/threads/hang.b" .

await() {
    for _ in $(seq 1500); do
        grep -q "$1" "$err" && return
        sleep 0.02
    done
    kill -KILL "$pid"
    fail "waited in vain for: $1"
}
start() {
    last_command=$*
    : >"$err"
    env --default-signal "$@" >"$out" 2>"$err" &
    pid=$!
}
quit() {
    kill -QUIT "$pid"
    wait "$pid"
    status=$?
    expect_status 131
}

for command in 'dis run' cost 'kprof run' 'bench explain --function ticker'; do
    read -ra words <<<"$command"
    start "${words[@]}" hang.b
    await 'first thread can never run again'
    kill -USR1 "$pid"
    await 'threads at SIGUSR1'
    quit
    expect_err 'threads at SIGQUIT'
    expect_err '^thread 2 is (sleeping|ready|running)$'
    expect_equal "$(grep -c 'can never run again' "$err")" 1
    expect_equal "$(grep -A2 'thread 3 is receiving from a channel made at hang.b:24, forever' "$err" |
        grep -c 'Case.relay (hang.b:17)\|spawned at hang.b:26')" 4
done

# These run the program in a child, whose other messages are held back.
sed 's/init: fn/bench_hang: fn(n: int); &/' hang.b >timed.b
echo 'bench_hang(nil: int) { sys->create("ready", 0, 8r666); for(;;) sys->sleep(10); }' >>timed.b
sed -i 's/<-out;.*//; s/in <-= 1;//; s/spawn ticker();//' timed.b
program swept.b 'step() { sys->sleep(10); }' <<<'sys->create("ready", 0, 8r666); for(;;) step();'
for command in 'bench run timed.b' 'bench sweep --function step swept.b'; do
    read -ra words <<<"$command"
    rm -f ready
    start "${words[@]}"
    for _ in $(seq 1500); do [ -e ready ] || sleep 0.02; done
    kill -USR1 "$pid"
    await 'threads at SIGUSR1'
    quit
    expect_err 'threads at SIGQUIT'
    expect_err 'at (Case.bench_hang|Main.init)'
done

# The others need not sleep.
program spin.b 'spin() { for(;;) ; }' <<<'	spawn spin(); <-chan of int;'
start dis run spin.b
await 'can never run again'
quit

# The way to the first thread leads through two blocked threads, a buffer and a list.
program slow.b 'pass(a, b: chan of int) { b <-= <-a; }
late(box: chan of list of chan of int) { sys->sleep(450); hd <-box <-= 1; }' <<'END'
	(a, b, c) := (chan of int, chan of int, chan of int);
	box := chan[1] of list of chan of int;
	box <-= a :: nil;
	spawn pass(a, b);
	spawn pass(b, c);
	spawn late(box);
	<-c;
END
succeeds dis run slow.b
refute_err .
