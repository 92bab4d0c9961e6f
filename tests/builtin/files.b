implement Test;
include "expect.b";

checks()
{
	opening();
	offsets();
	changes();
	folders();
	descriptors();
}

opening()
{
	refused(sys->open("none", Sys->OREAD) == nil, "'none' file does not exist");
	refused(sys->open(nil, Sys->OREAD) == nil, "empty file name: file does not exist");
	make("plain", "text");
	refused(sys->open("plain\u0000x", Sys->OREAD) == nil, "empty file name: file does not exist");
	refused(sys->open("plain/x", Sys->OREAD) == nil, "not a directory");
	refused(sys->open("#Z/x", Sys->OREAD) == nil, "unknown device in # filename: #Z is not provided");
	refused(sys->create("plain", Sys->OWRITE | Sys->OEXCL, 8r644) == nil, "file already exists");
	same(contents(".//a/../plain"), "text");
	here := sys->fd2path(sys->open(".", Sys->OREAD));
	same(sys->fd2path(sys->open("./plain", Sys->OREAD)), here + "/plain");
	same(contents("#U*" + here + "/plain"), "text");
	same(sys->fd2path(sys->open("/../..", Sys->OREAD)), "/");
	same(sys->fd2path(nil), nil);
	equal(sys->iounit(sys->fildes(1)), 0);

	fd := sys->create("brief", Sys->ORDWR | Sys->ORCLOSE, 8r600);
	equal(sys->stat("brief").t0, 0);
	fd = nil;
	equal(sys->stat("brief").t0, -1);
}

offsets()
{
	make("digits", "0123456789");
	fd := sys->open("digits", Sys->ORDWR);
	bytes := array[20] of byte;
	equal(sys->pread(fd, bytes, 2, big 5), 2);
	equal(sys->readn(fd, bytes, 20), 10);
	equal(sys->read(fd, nil, 1), 0);
	refused(sys->pread(fd, bytes, 2, big -1) < 0, "negative i/o offset");
	refused(sys->seek(fd, big -1, Sys->SEEKSTART) < big 0, "invalid argument");
	refused(sys->seek(fd, big 0, 7) < big 0, "bad arg in system call");
	equal(sys->pwrite(fd, bytes, 1, big 5 << 30), 1);
	same(string sys->fstat(fd).t1.length, "5368709121");

	make("from", "abcdefghij");
	equal(sys->stream(sys->open("from", Sys->OREAD), sys->create("to", Sys->OWRITE, 8r644), 4), 10);
	same(contents("to"), "abcdefghij");
	equal(sys->stream(nil, nil, 4), 0);
	refused(sys->stream(fd, fd, 0) < 0, "bad arg in system call");
	sys->remove("digits");
}

changes()
{
	make("old", "0123456789");
	make("taken", nil);
	change := sys->nulldir;
	change.name = "new";
	change.mode = 8r640;
	change.mtime = 1000000000;
	change.length = big 4;
	equal(sys->wstat("old", change), 0);
	(nil, dir) := sys->stat("new");
	same(sprint("%s %o %d %bd %c", dir.name, dir.mode, dir.mtime, dir.length, dir.dtype), "new 640 1000000000 4 U");
	same(dir.uid, contents("/dev/user"));
	equal(sys->wstat("new", dir), 0);

	change = sys->nulldir;
	change.name = "taken";
	change.length = big 0;
	refused(sys->wstat("new", change) < 0, "file already exists");
	same(contents("new"), "0123");
	change.name = "../out";
	refused(sys->wstat("new", change) < 0, "file name syntax");
	refused(sys->wstat("old", sys->nulldir) < 0, "'old' file does not exist");
	change = sys->nulldir;
	change.gid = "no such group";
	refused(sys->wstat("new", change) < 0, "unknown group no such group");
	change.uid = "no such user";
	refused(sys->wstat("new", change) < 0, "unknown user no such user");

	fd := sys->open("new", Sys->OREAD);
	change = sys->nulldir;
	for(i := 0; i < 2; i++){
		change.name = "newer" + string i;
		equal(sys->fwstat(fd, change), 0);
	}
	same(sys->fstat(fd).t1.name + contents("newer1"), "newer10123");
}

folders()
{
	folder("top");
	make("top/é", nil);
	make("top/b", nil);
	same(names("top"), "b é ");
	fd := sys->open("top", Sys->OREAD);
	equal(sys->dirread(fd).t0, 2);
	equal(sys->dirread(fd).t0, 0);
	refused(sys->seek(fd, big 1, Sys->SEEKSTART) < big 0, "file is a directory");
	sys->seek(fd, big 0, Sys->SEEKSTART);
	equal(sys->dirread(fd).t0, 2);
	same(get(fd), "error: file is a directory");
	refused(sys->dirread(sys->open("top/b", Sys->OREAD)).t0 < 0, "not a directory");
	refused(sys->open("top", Sys->OWRITE) == nil, "file is a directory");
	refused(sys->create("top", Sys->OREAD, Sys->DMDIR | 8r755) == nil, "file already exists");
	refused(sys->create("other", Sys->OWRITE, Sys->DMDIR | 8r755) == nil, "file is a directory");
	refused(sys->remove("top") < 0, "directory not empty");
	refused(sys->chdir("top/b") < 0, "not a directory");
	refused(sys->chdir("top/c") < 0, "'top/c' file does not exist");
}

descriptors()
{
	make("shared", "abcdef");
	fd := sys->open("shared", Sys->OREAD);
	equal(sys->dup(fd.fd, 40), 40);
	sys->seek(fd, big 2, Sys->SEEKSTART);
	same(contents("/fd/40"), "cdef");
	same(names("#d"), "0 1 2 3 4 40 ");
	refused(sys->open("/fd/40", Sys->OWRITE) == nil, "permission denied");
	refused(sys->open("#d/41", Sys->OREAD) == nil, "'#d/41' file does not exist");
	refused(sys->dup(fd.fd, -2) < 0, "fd out of range or not open");
	equal(sys->dup(fd.fd, -1), 4);

	# An FD that a program makes for itself closes nothing.
	made := ref FD(fd.fd);
	made = nil;
	equal(sys->fstat(fd).t0, 0);
	# More than a host lets one process keep open.
	for(i := 0; i < 3000; i++)
		made = sys->open("shared", Sys->OREAD);
	equal(made != nil && made.fd < 8, 1);
}
