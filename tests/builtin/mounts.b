# mount against export: over a pipe, and over TCP on the loopback address.
implement Test;
include "expect.b";

Part: module { value: fn(): int; };

checks()
{
	folder("served");
	folder("m");
	for(over_tcp := 0; over_tcp <= 1; over_tcp++) {
		folder("served/chan");
		io := sys->file2chan("served/chan", "slow");
		equal(sys->mount(exported("served", over_tcp), nil, "m", Sys->MREPL | Sys->MCREATE, nil) > 0, 1);
		files();
		large();
		folders();
		loading();
		in_flight(io);
		flushing(io);
		equal(sys->unmount(nil, "m"), 0);
		same(names("m"), "");
		sys->unmount(nil, "served/chan");
		equal(sys->remove("served/chan"), 0);
	}
	unions();
	sharing();
	hanging_up();
	refusals();
}

exported(path: string, over_tcp: int): ref FD
{
	(near, far) := new_pipe();
	if(over_tcp) {
		(nil, place) := sys->announce("tcp!127.0.0.1!0");
		address := contents(place.dir + "/local");
		near = sys->dial("tcp!" + address[0:len address - 1], nil).t1.dfd;
		(nil, call) := sys->listen(place);
		far = sys->open(call.dir + "/data", Sys->ORDWR);
	}
	equal(sys->export(far, path, Sys->EXPASYNC), 0);
	return near;
}

files()
{
	make("m/a", "first text");
	same(contents("served/a"), "first text");
	make("m/a", "new");
	same(contents("m/a"), "new");
	refused(sys->create("m/a", Sys->OWRITE | Sys->OEXCL, 8r644) == nil, "file already exists");
	refused(sys->open("m/none", Sys->OREAD) == nil, "'m/none' file does not exist");
	refused(sys->open("m/a/b/c", Sys->OREAD) == nil, "'m/a/b/c' file does not exist");

	fd := sys->open("m/a", Sys->ORDWR);
	equal(sys->iounit(fd), 8192);
	equal(int sys->seek(fd, big -1, Sys->SEEKEND), 2);
	equal(put(fd, "xt"), 2);
	(nil, dir) := sys->fstat(fd);
	same(sprint("%s %bd %o %c", dir.name, dir.length, dir.mode & 8r700, dir.dtype), "a 4 600 M");
	changes := sys->nulldir;
	(changes.name, changes.mode, changes.mtime) = ("é", 8r640, 1000);
	equal(sys->fwstat(fd, changes), 0);
	(nil, dir) = sys->stat("served/é");
	same(sprint("%o %d %s", dir.mode, dir.mtime, contents("m/é")), "640 1000 next");
	equal(sys->remove("m/é"), 0);
	refused(sys->remove("m/é") < 0, "'m/é' file does not exist");

	fd = sys->create("m/brief", Sys->OWRITE | Sys->ORCLOSE, 8r644);
	same(names("m"), "brief chan ");
	fd = nil;
	same(names("m"), "chan ");
}

# One call moves more than one message holds.
large()
{
	bytes := array[100000] of byte;
	for(i := 0; i < len bytes; i++)
		bytes[i] = byte (i * i >> 7);
	equal(sys->write(sys->create("m/large", Sys->OWRITE, 8r644), bytes, len bytes), len bytes);
	back := array[2 * len bytes] of byte;
	equal(sys->pread(sys->open("m/large", Sys->OREAD), back, len back, big 5), len bytes - 5);
	for(i = 5; i < len bytes && back[i - 5] == bytes[i]; i++)
		;
	equal(i, len bytes);
	sys->remove("m/large");
}

# Deeper than one walk goes, and wider than one read.
folders()
{
	path := "m";
	for(i := 0; i < 20; i++)
		folder(path += "/d");
	equal(sys->chdir(path), 0);
	for(i = 0; i < 150; i++)
		make(sprint("a-name-that-takes-up-some-room-%d", i), "");
	(n, dirs) := sys->dirread(sys->open(".", Sys->OREAD));
	equal(n, 150);
	while(n > 0)
		equal(sys->remove(dirs[--n].name), 0);
	for(i = 0; i < 20; i++)
		equal(sys->chdir("..") + sys->remove("d"), 0);
	equal(sys->chdir(".."), 0);
}

loading()
{
	make("served/part.b", "implement Part; Part: module { value: fn(): int; }; value(): int { return 7; }");
	part := load Part "m/part.dis";
	equal(part->value(), 7);
	refused((load Part "m/none.dis") == nil, "'m/none.dis' file does not exist");
	sys->remove("m/part.b");
}

reader(ids: chan of int, results: chan of string)
{
	fd := sys->open("m/chan/slow", Sys->OREAD);
	ids <-= sys->pctl(0, nil);
	results <-= get(fd);
}

next_read(io: ref Sys->FileIO): Sys->Rread
{
	for(;;)
		alt {
		(nil, nil, nil, reply) := <-io.read =>
			if(reply != nil)
				return reply;
		<-io.write =>
			;
		}
}

# Requests that wait hold up no other, and are answered in any order.
in_flight(io: ref Sys->FileIO)
{
	results := array[40] of {* => chan of string};
	replies := array[len results] of Sys->Rread;
	for(i := 0; i < len results; i++) {
		spawn reader(chan[1] of int, results[i]);
		replies[i] = next_read(io);
	}
	same(names("m/chan"), "slow ");
	while(--i >= 0) {
		replies[i] <-= (array of byte string i, nil);
		same(<-results[i], string i);
	}
}

# The server's thread for the request ends only if the flush reaches it.
flushing(io: ref Sys->FileIO)
{
	spawn reader(ids := chan[1] of int, chan of string);
	next_read(io);
	before := threads();
	put(sys->open("/prog/" + string <-ids + "/ctl", Sys->OWRITE), "kill");
	same(names("m/chan"), "slow ");
	equal(before - threads(), 2);
}

threads(): int
{
	settle();
	return sys->dirread(sys->open("#p", Sys->OREAD)).t0;
}

unions()
{
	make("served/far", "far");
	make("m/near", "near");
	sys->mount(exported("served", 0), nil, "m", Sys->MBEFORE, nil);
	same(names("m") + contents("m/far") + contents("m/near"), "far near farnear");
	refused(sys->create("m/new", Sys->OWRITE, 8r644) == nil, "mounted directory forbids creation");
	sys->unmount(nil, "m");

	# It serves the folder as it was, and so not itself.
	sys->mount(exported("served", 0), nil, "served", Sys->MREPL, nil);
	same(sprint("%s %c", contents("served/far"), sys->stat("served/far").t1.dtype), "far M");
	sys->unmount(nil, "served");
}

mounter(fd: ref FD, onto: string, done: chan of int)
{
	done <-= sys->mount(fd, nil, onto, Sys->MREPL, nil) > 0;
}

# Two mounts of one connection agree on the version once.
sharing()
{
	folder("n");
	fd := exported("served", 0);
	spawn mounter(fd, "m", done := chan of int);
	spawn mounter(fd, "n", done);
	equal(<-done + <-done, 2);
	same(contents("m/far") + contents("n/far"), "farfar");
	sys->unmount(nil, "m");
	sys->unmount(nil, "n");

	(size, version) := sys->fversion(fd = exported("served", 0), 500, nil);
	same(sprint("%d %s", size, version), "500 9P2000");
	sys->mount(fd, nil, "m", Sys->MREPL, nil);
	equal(sys->iounit(sys->open("m/far", Sys->OREAD)), 500 - 24);
	refused(sys->stat(sprint("m/%600s", "long")).t0 < 0, "too long for a 9P message");
	sys->unmount(nil, "m");
}

exporter(fd: ref FD, ids: chan of int, done: chan of string)
{
	ids <-= sys->pctl(0, nil);
	if(sys->export(fd, "served", Sys->EXPWAIT) < 0)
		done <-= sprint("%r");
	else
		done <-= "ended";
}

hanging_up()
{
	(ids, done) := (chan[3] of int, chan of string);
	(near, far) := new_pipe();
	spawn exporter(far, ids, done);
	sys->mount(near, nil, "m", Sys->MREPL, nil);
	near = far = nil;
	sys->unmount(nil, "m");
	same(<-done, "ended");

	(near, far) = new_pipe();
	spawn exporter(far, ids, done);
	put(near, "nonsense");
	same(<-done, "the 9P client sent a message of a bad size");

	(near, far) = new_pipe();
	spawn exporter(far, ids, done);
	sys->mount(near, nil, "m", Sys->MREPL, nil);
	far = nil;
	fd := sys->open("m/far", Sys->OREAD);
	<-ids;
	<-ids;
	put(sys->open("/prog/" + string <-ids + "/ctl", Sys->OWRITE), "kill");
	same(get(fd), "error: i/o on hungup channel");
	equal(sys->unmount(nil, "m"), 0);
}

refusals()
{
	(near, nil) := new_pipe();
	refused(sys->mount(near, nil, "m", Sys->MREPL, nil) < 0, "i/o on hungup channel");
	refused(sys->mount(near, near, "m", Sys->MREPL, nil) < 0, "authentication is not provided");
	refused(sys->fauth(near, nil) == nil, "authentication is not provided");
	refused(sys->mount(exported("served", 0), nil, "none", Sys->MREPL, nil) < 0, "'none' file does not exist");
	refused(sys->export(near, "served/far", Sys->EXPASYNC) < 0, "not a directory");
	refused(sys->mount(sys->open("served/far", Sys->OREAD), nil, "m", Sys->MREPL, nil) < 0,
		"9P needs a pipe, a network connection or a file of the host, open for reading and writing");
}
