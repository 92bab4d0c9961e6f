implement Test;
include "expect.b";

checks()
{
	messages();
	closing();
	held_by_garbage();
	full();
	bound();
	served();
}

messages()
{
	(a, b) := new_pipe();
	put(a, "first");
	put(a, "second");
	same(string sys->fstat(b).t1.length, "11");
	bytes := array[3] of byte;
	equal(sys->read(b, bytes, 3), 3);
	same(get(b), "st");
	same(get(b), "second");
	sys->write(a, bytes, 0);
	same(get(b), nil);
	refused(sys->seek(a, big 0, 0) < big 0, "seek on a stream");
	refused(sys->pipe(array[1] of ref FD) < 0, "bad arg in system call");
}

closing()
{
	ends := array[2] of ref FD;
	sys->pipe(ends);
	put(ends[1], "last");
	ends[1] = nil;
	same(get(ends[0]), "last");
	same(get(ends[0]), nil);
	same(try_to_write(ends[0], 1), "write on closed pipe");
}

Ring: adt {
	next: cyclic ref Ring;
	fd: ref FD;
};

# Only the collector can close this writing end, so the read is no deadlock.
held_by_garbage()
{
	ends := array[2] of ref FD;
	sys->pipe(ends);
	hide(ends[1]);
	ends[1] = nil;
	same(get(ends[0]), nil);
}

hide(fd: ref FD)
{
	ring := ref Ring(nil, fd);
	ring.next = ring;
}

try_to_write(fd: ref FD, n: int): string
{
	{
		return string sys->write(fd, array[n] of byte, n);
	} exception e {
	"*" =>
		return e;
	}
}

writer(fd: ref FD, n: int, result: chan of string)
{
	result <-= try_to_write(fd, n);
}

full()
{
	ends := array[2] of ref FD;
	sys->pipe(ends);
	result := chan[1] of string;
	spawn writer(ends[1], 500000, result);
	settle();
	equal(sys->fstat(ends[0]).t1.length < big 500000, 1);
	equal(sys->readn(ends[0], array[500000] of byte, 500000), 500000);
	same(<-result, "500000");

	spawn writer(ends[1], 500000, result);
	settle();
	ends[0] = nil;
	same(<-result, "write on closed pipe");
}

bound()
{
	folder("p");
	sys->bind("#|", "p", Sys->MREPL);
	same(names("p"), "data data1 ");
	for(i := 0; i < 2; i++){
		a := sys->open("p/data", Sys->OWRITE);
		b := sys->open("p/data1", Sys->OREAD);
		put(a, "again");
		same(get(b), "again");
		a = b = nil;
	}
}

server(io: ref Sys->FileIO, closed: chan of int)
{
	kept: array of byte;
	for(;;) alt {
	(offset, count, nil, reply) := <-io.read =>
		if(reply != nil && count == 1)
			reply <-= (nil, "too little");
		else if(reply != nil)
			reply <-= (kept[offset:], nil);
	(nil, bytes, id, reply) := <-io.write =>
		if(reply == nil)
			closed <-= id;
		else if(string bytes == "stop"){
			reply <-= (0, "stopped");
			return;
		}else{
			kept = bytes;
			reply <-= (len bytes, nil);
		}
	}
}

served()
{
	closed := chan[100] of int;
	spawn server(sys->file2chan("/chan", "note"), closed);
	refused(sys->file2chan("/chan", "note") == nil, "file already exists");
	refused(sys->file2chan("/chan", "a/b") == nil, "file name syntax");
	refused(sys->file2chan("nowhere", "a") == nil, "'nowhere' file does not exist");
	same(names("/chan"), "note ");
	make("/chan/note", "hello");
	first := <-closed;
	fd := sys->open("/chan/note", Sys->ORDWR);
	bytes := array[2] of byte;
	refused(sys->read(fd, bytes, 1) < 0, "too little");
	equal(sys->read(fd, bytes, 2), 2);
	same(get(fd), "llo");

	change := sys->nulldir;
	change.name = "memo";
	change.mode = 8r600;
	change.length = big 5;
	equal(sys->wstat("/chan/note", change), 0);
	same(string sys->stat("/chan/memo").t1.length + contents("/chan/memo"), "5hello");
	equal(<-closed != first, 1);

	# More closings at once than the channels hold.
	many := array[40] of {* => sys->open("/chan/memo", Sys->OREAD)};
	many = nil;
	for(i := 0; i < 40; i++){
		get(fd);
		<-closed;
	}

	refused(put(fd, "stop") < 0, "stopped");
	settle();
	same(get(fd), "error: i/o on hungup channel");
	same(names("/chan"), nil);

	io := sys->file2chan("#sshared", "x");
	same(names("#sshared") + names("#s"), "x ");
	equal(sys->remove("#sshared/x"), 0);
	same(names("#sshared"), nil);
}
