implement Test;
include "expect.b";

waits: ref FD;

checks()
{
	waits = sys->open(file(sys->pctl(0, nil), "wait"), Sys->OREAD);
	waiting();
	killing();
	looking();
	policy("propagate", "fail:broke");
	policy("notifyleader", nil);
	tables();
}

file(id: int, name: string): string
{
	return sprint("/prog/%d/%s", id, name);
}

control(id: int, command: string): int
{
	return put(sys->open(file(id, "ctl"), Sys->OWRITE), command);
}

ending(id: chan of int, how: string)
{
	id <-= sys->pctl(0, nil);
	if(how != nil)
		raise how;
}

waiting()
{
	ids := chan of int;
	spawn ending(ids, nil);
	id := <-ids;
	same(get(waits), string id + " \"Test\":");
	spawn ending(ids, "fail:badly");
	id = <-ids;
	same(get(waits), string id + " \"Test\":fail:badly");
	equal(sys->stat(file(id, "status")).t0, -1);
}

stuck(ids: chan of int, how: int, fd: ref FD)
{
	ids <-= sys->pctl(0, nil);
	case how {
	0 =>	<-chan of int;
	1 =>	sys->sleep(1000000);
	2 =>	get(fd);
	3 =>	contents("/chan/deaf");
	4 =>	ids <-= 0;
	5 =>	alt { <-ids => ; <-chan of int => ; }
	}
}

killing()
{
	(a, b) := new_pipe();
	deaf := sys->file2chan("/chan", "deaf");
	states := array[] of {"recv", "release", "release", "recv", "send", "alt"};
	for(how := 0; how < len states; how++){
		ids := chan of int;
		spawn stuck(ids, how, a);
		id := <-ids;
		settle();
		(nil, fields) := sys->tokenize(contents(file(id, "status")), " ");
		equal(int hd fields, id);
		same(hd tl tl tl tl fields, states[how]);
		ctl := sys->open(file(id, "ctl"), Sys->OWRITE);
		equal(put(ctl, "kill\n"), 5);
		same(get(waits), string id + " \"Test\":killed");
		refused(put(ctl, "kill") < 0, "thread exited");
	}
	# The killed reader takes nothing.
	put(b, "kept");
	same(get(a), "kept");

	ids := chan of int;
	spawn leader(ids);
	first := <-ids;
	second := <-ids;
	same(contents(file(second, "pgrp")), string first);
	refused(control(second, "exceptions propagate") < 0, "not a process group leader");
	refused(control(second, "dance") < 0, "unknown control request");
	control(second, "killgrp");
	get(waits);
	settle();
	same(names("#p"), string sys->pctl(0, nil) + " ");
}

leader(ids: chan of int)
{
	ids <-= sys->pctl(Sys->NEWPGRP, nil);
	spawn stuck(ids, 0, nil);
	<-chan of int;
}

outer(ids: chan of int)
{
	inner(ids);
}

inner(ids: chan of int)
{
	ids <-= sys->pctl(0, nil);
	<-ids;
}

looking()
{
	me := sys->pctl(0, nil);
	same(names("/prog/" + string me), "ctl fd ns pgrp stack status wait ");
	ids := chan of int;
	spawn outer(ids);
	(depth, calls) := sys->tokenize(contents(file(<-ids, "stack")), "\n");
	(nil, fields) := sys->tokenize(hd calls, " ");
	same(sprint("%d %d %s", depth, len fields, (hd calls)[len hd calls - 9:]), "2 6 threads.b");
	equal(sys->tokenize(contents(file(me, "stack")), "\n").t0, 5);
	ids <-= 0;
	(nil, lines) := sys->tokenize(contents(file(me, "fd")), "\n");
	same((hd lines)[0:8], "  0 rw U");
	same(contents(file(me, "ns")), "4 #U* /\n");
}

member(ready: chan of int, heard: chan of string)
{
	{
		ready <-= 1;
		sys->sleep(1000000);
	} exception e {
	"*" =>
		heard <-= e;
	}
}

watcher(name: string, heard, by_leader: chan of string)
{
	control(sys->pctl(Sys->NEWPGRP, nil), "exceptions " + name);
	ready := chan of int;
	spawn member(ready, heard);
	<-ready;
	{
		spawn ending(ready, "fail:broke");
		<-ready;
		<-chan of int;
	} exception e {
	"*" =>
		by_leader <-= e;
	}
}

policy(name, member_hears: string)
{
	heard := chan[1] of string;
	by_leader := chan of string;
	spawn watcher(name, heard, by_leader);
	same(<-by_leader, "fail:broke");
	settle();
	got: string;
	alt {
	got = <-heard => ;
	* => ;
	}
	same(got, member_hears);
	same(names("#p"), string sys->pctl(0, nil) + " ");
}

with_table(flag, listed: int, seen: chan of string)
{
	sys->pctl(flag, 2 :: listed :: nil);
	seen <-= names("#d");
}

closer(number: int, seen: chan of string)
{
	sys->pctl(Sys->FORKFD, number :: nil);
	seen <-= string (sys->fildes(number) != nil);
}

tables()
{
	sys->dup(1, 9);
	seen := chan of string;
	spawn with_table(Sys->NEWFD, 9, seen);
	same(<-seen, "0 2 9 ");
	spawn closer(9, seen);
	same(<-seen, "1");
	equal(sys->fildes(9) == nil, 1);
}
