#!/bin/bash
# The builtins and the host: pipes that make a thread wait, standard files, links and --root.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

# The reader's input comes only after another thread has answered through a FIFO.
program answer.b 'answer() { sys->sleep(1); sys->fprint(sys->open("fifo", Sys->OWRITE), "ping\n"); }' <<'END'
	spawn answer();
	bytes := array[100] of byte;
	n := sys->read(sys->open(hd tl argv, Sys->OREAD), bytes, len bytes);
	sys->print("%s", string bytes[0:n]);
END
mkfifo fifo
for input in /fd/0 /dev/cons /dev/stdin; do
    succeeds timeout 60 dis run answer.b "$input" < <(sleep 0.05 && cat fifo)
    expect_output <<<ping
done
succeeds timeout 60 dis run answer.b fifo
expect_output <<<ping

# More threads wait for one file than the process may have files open.
program crowd.b 'await(fd: ref Sys->FD, done: chan of int) { done <-= sys->read(fd, array[1] of byte, 1); }' <<'END'
	fd := sys->open("fifo", Sys->ORDWR);
	done := chan of int;
	for(i := 0; i < 200; i++)
		spawn await(fd, done);
	sys->sleep(1);
	sys->write(fd, array[200] of byte, 200);
	for(total := 0; i > 0; i--)
		total += <-done;
	sys->print("%d\n", total);
END
succeeds bash -c 'ulimit -n 64 && exec timeout 60 dis run crowd.b'
expect_output <<<200

# Likewise the reader of a full pipe starts only when another thread says so.
program flood.b 'answer() { sys->fprint(sys->open("fifo", Sys->OWRITE), "go\n"); }' <<'END'
	spawn answer();
	sys->write(sys->fildes(1), array[3000000] of byte, 3000000);
END
expect_equal "$(timeout 60 dis run flood.b | { read -r _ <fifo && wc -c; })" 3000000

# What the parent shares stays as it was: its flags, and one offset for both.
program copy.b <<'END'
	bytes := array[4] of byte;
	sys->write(sys->open("/dev/hoststdout", Sys->OWRITE), bytes, sys->read(sys->fildes(0), bytes, 4));
	sys->fprint(sys->open("/dev/hoststderr", Sys->OWRITE), "");
END
flags=$(echo abc | { grep flags /proc/self/fdinfo/0 && dis run copy.b >/dev/null && grep flags /proc/self/fdinfo/0; })
expect_equal "$(uniq <<<"$flags" | wc -l)" 1
printf 'one\ntwo\n' >lines
{ echo zero && dis run copy.b && cat; } <lines >copied
expect_equal "$(xargs <copied)" 'zero one two'

program forever.b <<'END'
	for(;;)
		sys->print("y\n");
END
for disposition in - ''; do
    # shellcheck disable=SC2064
    (trap "$disposition" PIPE && timeout 60 dis run forever.b 2>quiet | head -n 1 >first)
    expect_equal "$(cat first quiet)" y
done

program full.b <<'END'
	sys->fprint(sys->fildes(2), "%d %r\n", sys->print("lost"));
END
expect_equal "$(dis run full.b 2>&1 >/dev/full)" '-1 no space left on device'

program look.b <<'END'
	for(argv = tl argv; argv != nil; argv = tl argv){
		fd := sys->open(hd argv, Sys->OREAD);
		sys->print("%s:", sys->fd2path(fd));
		(n, dirs) := sys->dirread(fd);
		while(--n >= 0)
			sys->print(" %s", dirs[n].name);
		sys->print("\n");
	}
END
mkdir -p tree/lib links temporary
touch tree/lib/inside temporary/scrap
ln -s nowhere links/dangling
here=$(pwd -P)
succeeds env TMPDIR="$here/temporary" dis run --root tree look.b /lib links /n /tmp '#U/lib' "/n/local$here/tree"
expect_output <<END
/lib: inside
/n/local$here/links: dangling
/n: local
/tmp: scrap
#U/lib: inside
/n/local$here/tree: lib
END
succeeds dis run --root tree look.b /
expect_equal "$(xargs -n 1 <"$out" | sort | xargs)" '/: chan dev env fd lib n net prog tmp'
run dis run --root lines look.b
expect_err 'lines.*[Nn]ot a directory'

# A module is found through the name space, also when a device serves it.
program hello.b <<'END'
	sys->print("hello from %s\n", hd argv);
END
succeeds dis compile hello.b
program loads.b <<'END'
	sys->bind(".", "/chan", Sys->MREPL);
	sys->stream(sys->open("hello.dis", Sys->OREAD), sys->create("/env/m.dis", Sys->OWRITE, 0), 512);
	ends := array[2] of ref Sys->FD;
	sys->pipe(ends);
	sys->dup(ends[0].fd, 9);
	for(l := list of {"/chan/hello.dis", "/env/m.dis", "/env/none.dis", "/fd/9", "/dev"}; l != nil; l = tl l)
		if((m := load Main hd l) != nil)
			m->init(nil, l);
		else
			sys->print("%r\n");
END
succeeds dis run loads.b
expect_output <<'END'
hello from /chan/hello.dis
hello from /env/m.dis
'/env/none.dis' file does not exist
/fd/9: reading it would mean waiting for a thread
/dev: file is a directory
END

# Compilers check formats, but a damaged module can ask for values that are not there.
program formats.b <<'END'
	sys->print("%d%d|............................|..\n", 12345, 7);
END
succeeds dis compile formats.b
LC_ALL=C sed -i 's/%d%d|\.\{28\}|\.\./%s%y|%bd%bd%bd%bd%bd%bd%g%c%s%*d.|%\n/' formats.dis
succeeds dis run formats.dis
expect_out '^%s%y\|.*%g%c%s%\*d\.\|%$'

program leaves.b 'kept: ref Sys->FD;' <<'END'
	kept = sys->create("brief", Sys->OWRITE | Sys->ORCLOSE, 8r600);
	ends := array[2] of ref Sys->FD;
	sys->pipe(ends);
	sys->read(ends[0], array[1] of byte, 1);
END
refuses 1 'reading a pipe' dis run leaves.b
[ ! -e brief ] || fail "a file opened with ORCLOSE outlived the program"

# Dead cycles give their files back when the host has no more; live ones cannot.
program rings.b 'Ring: adt { next: cyclic ref Ring; fd: ref Sys->FD; };' <<'END'
	kept: list of ref Ring;
	for(i := 0; i < 500; i++){
		ring := ref Ring(nil, sys->open("lines", Sys->OREAD));
		if(ring.fd == nil)
			raise sys->sprint("%r");
		ring.next = ring;
		if(tl argv != nil)
			kept = ring :: kept;
	}
END
ulimit -n 100
succeeds dis run rings.b
refuses 1 'too many open files' dis run rings.b keep
