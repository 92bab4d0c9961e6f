#!/bin/bash
# export stays inside its folder, and both sides of 9P survive a peer that misbehaves.
. "$top_srcdir/tests/lib.sh"
need python3

program export.b <<'END'
	if(sys->export(sys->fildes(0), "served", Sys->EXPWAIT) < 0)
		sys->print("%r\n");
	else
		sys->print("ended\n");
END
succeeds python3 "$top_srcdir/tests/builtin/ninep.py" client dis run export.b
refute_err .

mkdir m
program mount.b <<'END'
	bytes := array[100] of byte;
	if(sys->mount(sys->fildes(0), nil, "m", Sys->MREPL, nil) < 0 ||
	   (fd := sys->open("m/file", Sys->OREAD)) == nil || (n := sys->read(fd, bytes, len bytes)) < 0)
		sys->print("%r\n");
	else
		sys->print("%s\n", string bytes[0:n]);
END
succeeds python3 "$top_srcdir/tests/builtin/ninep.py" server dis run mount.b
refute_err .
