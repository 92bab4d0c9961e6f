implement Test;
include "expect.b";

checks()
{
	for(l := list of {"a", "b", "m"}; l != nil; l = tl l)
		folder(hd l);
	make("a/one", "a1");
	make("a/both", "a");
	make("b/two", "b2");
	make("b/both", "b");
	make("m/own", "m");
	unions();
	bad_binds();
	done := chan of int;
	spawn forked(done);
	<-done;
	same(names("m"), "own ");
	console();
	environment();
}

unions()
{
	equal(sys->bind("a", "m", Sys->MAFTER) > 0, 1);
	same(contents("m/own") + contents("m/both"), "ma");
	refused(sys->create("m/new", Sys->OWRITE, 8r644) == nil, "mounted directory forbids creation");
	make("m/one", "A1");
	sys->bind("b", "m", Sys->MBEFORE | Sys->MCREATE);
	same(contents("m/both") + contents("a/one"), "bA1");
	same(names("m"), "both both one own two ");
	same(sys->stat("m").t1.name, "m");
	make("m/new", "n");
	same(contents("b/new"), "n");
	refused(sys->remove("m") < 0, "something is bound on it");
	equal(sys->unmount("b", "m"), 0);
	refused(sys->unmount("b", "m") < 0, "not in union");
	same(contents("m/both"), "a");
	equal(sys->unmount(nil, "m"), 0);
	refused(sys->unmount(nil, "m") < 0, "not mounted");

	sys->bind("b/two", "m/own", Sys->MREPL);
	same(contents("m/own"), "b2");
	sys->unmount("b/two", "m/own");
	same(contents("m/own"), "m");
}

bad_binds()
{
	refused(sys->bind("a", "m/own", Sys->MREPL) < 0, "inconsistent mount");
	refused(sys->bind("a/one", "m/own", Sys->MAFTER) < 0, "inconsistent mount");
	refused(sys->bind("a", "m", 3) < 0, "bad arg in system call");
	refused(sys->bind("z", "m", 0) < 0, "'z' file does not exist");
	refused(sys->bind("a", "z", 0) < 0, "'z' file does not exist");
	refused(sys->unmount(nil, "/") < 0, "the root cannot be unmounted");
}

forked(done: chan of int)
{
	sys->pctl(Sys->FORKNS, nil);
	sys->bind("a", "m", Sys->MREPL);
	sys->chdir("m");
	sys->pctl(Sys->NEWNS | Sys->NODEVS, nil);
	same(names("/"), "both one ");
	same(contents("../../one"), "A1");
	refused(sys->open("#U*", Sys->OREAD) == nil, "mount/attach disallowed");
	done <-= 1;
}

console()
{
	equal(put(sys->create("/dev/null", Sys->OWRITE, 8r666), "gone"), 4);
	same(contents("/dev/null"), nil);
	refused(sys->create("/dev/null", Sys->OWRITE | Sys->OEXCL, 8r666) == nil, "file already exists");
	refused(sys->open("/dev/time", Sys->OWRITE) == nil, "permission denied");
	refused(sys->open("#c", Sys->OWRITE) == nil, "file is a directory");
	refused(sys->remove("/dev/user") < 0, "permission denied");
	refused(sys->wstat("/dev/user", sys->nulldir) < 0, "permission denied");
	same(names("#c")[0:15], "cons hostowner ");
	equal(contents("/dev/sysname") != nil, 1);

	make("stamp", nil);
	seconds := int (big contents("/dev/time") / big 1000000) - sys->stat("stamp").t1.mtime;
	equal(seconds >= -1 && seconds < 600, 1);
	before := sys->millisec();
	sys->sleep(3);
	equal(int contents("/dev/msec") >= before + 3, 1);

	bytes := array[2000] of byte;
	equal(sys->read(sys->open("/dev/random", Sys->OREAD), bytes, len bytes), len bytes);
	equal(sum(bytes) > 200000 && sum(bytes) < 310000, 1);
	sys->read(sys->open("/dev/zero", Sys->OREAD), bytes, len bytes);
	equal(sum(bytes), 0);
}

sum(bytes: array of byte): int
{
	total := 0;
	for(i := 0; i < len bytes; i++)
		total += int bytes[i];
	return total;
}

environment()
{
	same(contents("/env/FROM_HOST"), "a=b");
	make("/env/colour", "green");
	make("/env/colour", "red");
	fd := sys->open("/env/colour", Sys->ORDWR);
	same(string sys->seek(fd, big -1, Sys->SEEKEND), "2");
	put(fd, "ading");
	refused(sys->seek(fd, big -99, Sys->SEEKRELA) < big 0, "negative i/o offset");
	refused(sys->pwrite(fd, array[1] of byte, 1, big 1 << 40) < 0, "a variable holds 16 MB at most");
	refused(sys->create("/env/colour", Sys->OWRITE | Sys->OEXCL, 0) == nil, "file already exists");
	refused(sys->create("/env/a/b", Sys->OWRITE, 0) == nil, "permission denied");
	done := chan of int;
	spawn own_environment(done);
	<-done;
	same(contents("/env/colour"), "reading");
	equal(sys->remove("/env/colour"), 0);
	same(get(fd), "error: file does not exist");
	equal(put(fd, "x"), -1);
}

own_environment(done: chan of int)
{
	sys->pctl(Sys->FORKENV, nil);
	same(contents("/env/colour"), "reading");
	make("/env/colour", "blue");
	sys->pctl(Sys->NEWENV, nil);
	make("/env/only", nil);
	sys->create("/env/brief", Sys->OWRITE | Sys->ORCLOSE, 0);
	same(names("#e"), "only ");
	done <-= 1;
}
