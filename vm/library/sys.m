# The system interface. Signatures are digests of these types, so the names, types and order of
# data members must stay as they are.

SELF: con "$self";	# `load M SELF` gives a handle on the running instance

Sys: module
{
	PATH: con "$Sys";

	Maxint: con 16r7FFFFFFF;
	ATOMICIO: con 8192;
	NAMEMAX: con 256;
	ERRMAX: con 128;
	WAITLEN: con ERRMAX + 64;

	# Formatted output. %r is the thread's last error.
	print: fn(format: string, *): int;
	fprint: fn(fd: ref FD, format: string, *): int;
	sprint: fn(format: string, *): string;
	aprint: fn(format: string, *): array of byte;
	werrstr: fn(message: string): int;

	# Text.
	UTFmax: con 4;
	UTFerror: con 16rFFFD;
	Runemax: con 16r10FFFF;
	Runemask: con 16r1FFFFF;

	byte2char: fn(bytes: array of byte, at: int): (int, int, int);	# character, length, valid
	char2byte: fn(c: int, bytes: array of byte, at: int): int;
	utfbytes: fn(bytes: array of byte, n: int): int;
	tokenize: fn(text, separators: string): (int, list of string);

	# Open files. One closes when the last reference to its FD goes.
	FD: adt { fd: int; };

	OREAD, OWRITE, ORDWR: con iota;
	OTRUNC: con 16r10;
	ORCLOSE: con 16r40;
	OEXCL: con 16r1000;
	SEEKSTART, SEEKRELA, SEEKEND: con iota;

	open: fn(path: string, mode: int): ref FD;
	create: fn(path: string, mode, permissions: int): ref FD;
	fildes: fn(number: int): ref FD;
	dup: fn(from, onto: int): int;
	pipe: fn(ends: array of ref FD): int;
	read, readn, write: fn(fd: ref FD, bytes: array of byte, n: int): int;
	pread, pwrite: fn(fd: ref FD, bytes: array of byte, n: int, offset: big): int;
	seek: fn(fd: ref FD, offset: big, from: int): big;
	stream: fn(from, into: ref FD, chunk: int): int;
	fd2path: fn(fd: ref FD): string;
	iounit: fn(fd: ref FD): int;

	# What is known about a file.
	Qid: adt {
		path: big;
		vers, qtype: int;
	};

	Dir: adt {
		name, uid, gid, muid: string;
		qid: Qid;
		mode, atime, mtime: int;
		length: big;
		dtype, dev: int;
	};

	QTFILE: con 0;
	QTTMP, QTAUTH: con 4 << iota;
	QTEXCL, QTAPPEND, QTDIR: con 16r20 << iota;
	DMTMP, DMAUTH: con 1 << (26 + iota);
	DMEXCL, DMAPPEND, DMDIR: con 1 << (29 + iota);

	# wstat changes only the members that differ from nulldir's.
	nulldir: con Dir(nil, nil, nil, nil, (~big 0, ~0, ~0), ~0, ~0, ~0, ~big 0, ~0, ~0);
	zerodir: con Dir(nil, nil, nil, nil, (big 0, 0, 0), 0, 0, 0, big 0, 0, 0);

	stat: fn(path: string): (int, Dir);
	fstat: fn(fd: ref FD): (int, Dir);
	wstat: fn(path: string, changes: Dir): int;
	fwstat: fn(fd: ref FD, changes: Dir): int;
	dirread: fn(fd: ref FD): (int, array of Dir);
	remove, chdir: fn(path: string): int;

	# The name space.
	MREPL, MBEFORE, MAFTER: con iota;
	MCREATE: con 4;
	MCACHE: con 16;

	bind: fn(from, onto: string, flags: int): int;
	unmount: fn(from, onto: string): int;

	# A file whose reads and writes arrive on channels.
	Rread: type chan of (array of byte, string);
	Rwrite: type chan of (int, string);
	FileIO: adt {
		read: chan of (int, int, int, Rread);	# offset, count, fid, reply
		write: chan of (int, array of byte, int, Rwrite);	# offset, data, fid, reply
	};

	file2chan: fn(folder, name: string): ref FileIO;

	# Threads and time.
	NEWFD, FORKFD, NEWNS, FORKNS, NEWPGRP, NODEVS, NEWENV, FORKENV: con 1 << iota;

	pctl: fn(flags: int, kept: list of int): int;
	sleep: fn(milliseconds: int): int;
	millisec: fn(): int;

	# Networking, and 9P2000. There is no authentication, so fauth fails.
	Connection: adt {
		dfd, cfd: ref FD;
		dir: string;
	};

	EXPWAIT, EXPASYNC: con iota;

	announce: fn(address: string): (int, Connection);
	dial: fn(address, local: string): (int, Connection);
	listen: fn(c: Connection): (int, Connection);
	export: fn(fd: ref FD, folder: string, flag: int): int;
	mount: fn(fd, authentication: ref FD, onto: string, flags: int, tree: string): int;
	fauth: fn(fd: ref FD, tree: string): ref FD;
	fversion: fn(fd: ref FD, size: int, version: string): (int, string);
};
