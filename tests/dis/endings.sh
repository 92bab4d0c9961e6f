#!/bin/bash
# Every way that a program can end is explained, and has its status.
. "$top_srcdir/tests/lib.sh"

program dies.b 'divide(n: int): int { return 1 / n; }' <<<'	divide(len argv - 1);'
refuses 1 'uncaught exception: zero divide' dis run dies.b
expect_err 'divide.*dies.b:4'
expect_err 'init.*dies.b:9'

program others.b 'die(text: string) { raise text; }' <<'END'
	spawn die("fail:quietly");
	spawn die("loudly");
	sys->sleep(20);
END
succeeds dis run others.b
expect_err 'uncaught exception in thread [0-9]+: loudly'
refute_err quietly

program fails.b 'late() { sys->sleep(100000); }' <<<'	spawn late(); raise "fail:no match";'
run timeout 60 dis run fails.b
expect_status 1
[ ! -s "$err" ] || fail "fail: was not quiet"

program early.b 'work() { sys->sleep(30); sys->print("done\n"); } idle() { <-chan of int; }' \
    <<<'	spawn work(); spawn idle();'
succeeds dis run early.b
expect_output <<<'done'
succeeds dis run --until init early.b
refute_out 'done'
refuses 2 "'never' is neither init nor all" dis run --until never early.b

# Those at the other end of a file or a mount see it close when its last user has gone.
program closes.b '
Ring: adt { fd: ref Sys->FD; next: cyclic ref Ring; };
drain(fd: ref Sys->FD, ready: chan of int)
{
	sys->pctl(Sys->NEWFD | Sys->NEWNS, 1 :: fd.fd :: nil);
	number := fd.fd;
	fd = nil;
	ready <-= 1;
	sys->print("%d\n", sys->readn(sys->fildes(number), array[9] of byte, 9));
}
connection(): (ref Sys->FD, ref Sys->FD)
{
	(nil, place) := sys->announce("tcp!127.0.0.1!0");
	n := sys->read(sys->open(place.dir + "/local", Sys->OREAD), local := array[64] of byte, 64);
	near := sys->dial("tcp!" + string local[0:n - 1], nil).t1.dfd;
	(nil, call) := sys->listen(place);
	return (near, sys->open(call.dir + "/data", Sys->ORDWR));
}' <<'END'
	sys->pipe(ends := array[2] of ref Sys->FD);
	spawn drain(ends[0], ready := chan of int);
	<-ready;
	sys->dup(ends[1].fd, 9);
	sys->fprint(ends[1], "abc");
	(near, far) := connection();
	sys->export(far, ".", Sys->EXPASYNC);
	if(sys->mount(near, nil, "/chan", Sys->MREPL, nil) < 0)
		raise "no mount";
	ring := ref Ring(near, nil);
	ring.next = ring;
END
succeeds timeout 60 dis run closes.b
expect_output <<<3
refute_err .

# Both ends of this connection are in the machine, so nothing can ever end the wait.
sed '/^	sys->pipe(ends/,$d' closes.b >silent.b
echo '(near, far) := connection(); sys->read(near, array[1] of byte, 1); far = nil; }' >>silent.b
refuses 1 'thread 1 is reading a connection' timeout 60 dis run silent.b

program daemon.b 'tick() { for(;;) sys->sleep(70); } idle() { <-chan of int; }' \
    <<<'	spawn idle(); spawn tick();'
succeeds timeout 60 dis run --until init daemon.b
cost -o daemon.json daemon.b 2>"$err" &
until grep -q 'Ctrl-C.*report' "$err" || ! kill -0 $!; do sleep 0.05; done
kill -TERM $!
wait $!
expect_err 'thread 3 is sleeping'
refute_err 'thread 2'
[ -s daemon.json ] || fail "a lingering program left no report"

program stuck.b 'give(c: chan of int) { c <-= 1; }' <<'END'
	for(i := 0; i < 30; i++) spawn give(chan of int);
	<-chan of int;
END
refuses 1 'deadlock' dis run stuck.b
expect_err 'thread 1 is receiving'
expect_err 'stuck.b:10'
expect_err 'threads 2, 3, 4, 5 and 26 more are sending on a channel made at stuck.b:9'

program endless.b <<<'	for(;;) sys->print("more\n");'
run bash -c 'dis run endless.b | head -n 1'
expect_output <<<more
[ ! -s "$err" ] || fail "a closed pipe was not quiet"

program keeps.b 'kept: array of byte;' <<<'	kept = array[3000000] of byte;'
succeeds dis run --stats keeps.b
expect_err '^live at end +3[0-9]{6} '

program spins.b <<<'	sys->create("ready", Sys->OWRITE, 8r666); for(;;) ;'
dis run --stats spins.b 2>stats &
until [ -e ready ] || ! kill -0 $!; do sleep 0.05; done
kill -TERM $!
wait $!
expect_equal $? 143
grep -q peak stats || fail "no statistics after SIGTERM"

program wild.b 'C: module { strlen: fn(address: big): int; };' <<'END'
	c := load C "c:libc.so.6";
	c->strlen(big 8);
END
refuses 1 'memory fault.*misused a pointer' dis run wild.b

program aborts.b 'C: module { abort: fn(); };' <<<'	(load C "c:libc.so.6")->abort();'
refuses 1 'aborted: a module, or a C function' dis run aborts.b
