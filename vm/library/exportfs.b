# The 9P2000 server behind Sys->export. Descriptor 0 is the connection, and the current folder is
# what it serves. Each request that may wait has a thread of its own, which a flush kills. Only the
# first thread writes replies and changes fids, so a flushed request leaves no trace in them.
implement Exportfs;

include "sys.m";
	sys: Sys;
	Dir, FD: import sys;

Exportfs: module { serve: fn(); };

Tversion, Tauth, Tattach, Terror, Tflush, Twalk, Topen, Tcreate, Tread, Twrite, Tclunk, Tremove, Tstat,
	Twstat: con 100 + 2 * iota;

VERSION: con "9P2000";
HEADER: con 7;	# size, type and tag
IO_HEADER: con 24;
SMALLEST_SIZE: con 256;
LARGEST_SIZE: con 65536;
WALK_MAX: con 16;
PATH_MAX: con 4096;
REQUEST_LIMIT: con 4096;
FID_LIMIT: con 65536;
SLOTS: con 509;
ROOT: con ".";

Fid: adt {
	number: int;
	path: string;
	fd: ref FD;	# once it is open
	is_folder: int;
	entries: list of array of byte;	# of a folder, from `offset` on
	offset: big;
};

# Bytes, and a place in them.
Cursor: adt {
	bytes: array of byte;
	at: int;
};

Request: adt {
	kind, tag: int;
	body: ref Cursor;
	thread: int;
	is_over: int;	# answered or flushed
	fid: ref Fid;
	result: ref Fid;	# takes the place of `fid`, or joins it, when the reply is sent
	reply: array of byte;
};

connection: ref FD;
size := LARGEST_SIZE;
fids := array[SLOTS] of list of ref Fid;
working := array[SLOTS] of list of ref Request;
fid_count, working_count: int;

serve()
{
	sys = load Sys Sys->PATH;
	connection = sys->fildes(0);
	(requests, finished, ending) := (chan of ref Request, chan of ref Request, chan of string);
	spawn receive(requests, ending);
	cause: string;
	{
		for(is_open := 1; is_open; )
			alt {
			r := <-requests =>	begin(r, finished);
			r := <-finished =>	finish(r);
			cause = <-ending =>	is_open = 0;
			}
	} exception e {
	"write on closed pipe" or "fail:hung up" =>
		;
	"*" =>
		cause = e;
	}
	control(sys->pctl(0, nil), "killgrp");
	if(cause != nil)
		raise "fail:" + cause;
}

control(thread: int, command: string)
{
	sys->fprint(sys->open("#p/" + string thread + "/ctl", Sys->OWRITE), "%s", command);
}

receive(requests: chan of ref Request, ending: chan of string)
{
	cause: string;
	{
		prefix := array[4] of byte;
		while((n := sys->readn(connection, prefix, len prefix)) > 0) {
			length := get(ref Cursor(prefix, 0), 4);
			if(n == len prefix && (length < HEADER || length > size))
				raise "fail:the 9P client sent a message of a bad size";
			if(n < len prefix || sys->readn(connection, rest := array[length - 4] of byte, len rest) < len rest)
				raise "fail:the 9P client hung up in the middle of a message";
			r := ref Request;
			r.body = ref Cursor(rest, 0);
			r.kind = get(r.body, 1);
			r.tag = get(r.body, 2);
			r.thread = r.is_over = 0;
			requests <-= r;
		}
	} exception e {
	"*" =>
		cause = refusal_text(e);
	}
	ending <-= cause;
}

# Reading a message. Going past its end is a bounds error.

get(c: ref Cursor, count: int): int
{
	value := 0;
	for(i := 0; i < count; i++)
		value |= int c.bytes[c.at++] << 8 * i;
	return value;
}

get_big(c: ref Cursor): big
{
	low := big get(c, 4) & 16rFFFFFFFF;
	return low | big get(c, 4) << 32;
}

get_bytes(c: ref Cursor, count: int): array of byte
{
	bytes := c.bytes[c.at:c.at + count];
	c.at += count;
	return bytes;
}

get_text(c: ref Cursor): string
{
	return string get_bytes(c, get(c, 2));
}

get_name(c: ref Cursor): string
{
	name := get_text(c);
	for(i := 0; i < len name; i++)
		if(name[i] == '/' || name[i] == 0)
			raise "fail:file name syntax";
	return name;
}

get_end(c: ref Cursor)
{
	if(c.at != len c.bytes)
		raise "fail:malformed 9P message";
}

get_dir(c: ref Cursor): Dir
{
	dir := sys->nulldir;
	get_bytes(c, 2 + 2 + 2 + 4 + 13);	# two sizes, the device and the qid
	dir.mode = get(c, 4);
	dir.atime = get(c, 4);
	dir.mtime = get(c, 4);
	dir.length = get_big(c);
	dir.name = get_name(c);
	dir.uid = get_text(c);
	dir.gid = get_text(c);
	dir.muid = get_text(c);
	return dir;
}

# Writing a message.

put(c: ref Cursor, value, count: int)
{
	for(i := 0; i < count; i++)
		c.bytes[c.at++] = byte (value >> 8 * i);
}

put_big(c: ref Cursor, value: big)
{
	put(c, int value, 4);
	put(c, int (value >> 32), 4);
}

put_counted(c: ref Cursor, bytes: array of byte)
{
	put(c, len bytes, 2);
	c.bytes[c.at:] = bytes;
	c.at += len bytes;
}

# The folder may hold files of several devices, whose own numbers can be the same.
put_qid(c: ref Cursor, dir: Dir)
{
	put(c, dir.qid.qtype, 1);
	put(c, dir.qid.vers, 4);
	put_big(c, dir.qid.path ^ big (dir.dtype << 16 ^ dir.dev) << 40);
}

packed(dir: Dir): array of byte
{
	texts := array[] of {array of byte dir.name, array of byte dir.uid, array of byte dir.gid, array of byte dir.muid};
	c := ref Cursor(array[49 + len texts[0] + len texts[1] + len texts[2] + len texts[3]] of byte, 0);
	put(c, len c.bytes - 2, 2);
	put(c, dir.dtype, 2);
	put(c, dir.dev, 4);
	put_qid(c, dir);
	put(c, dir.mode, 4);
	put(c, dir.atime, 4);
	put(c, dir.mtime, 4);
	put_big(c, dir.length);
	for(i := 0; i < len texts; i++)
		put_counted(c, texts[i]);
	return c.bytes;
}

# Has room for so many bytes after the header.
new_reply(room: int): ref Cursor
{
	if(HEADER + room > size)
		raise "fail:too long for a 9P message";
	return ref Cursor(array[HEADER + room] of byte, HEADER);
}

sealed(c: ref Cursor, kind, tag: int): array of byte
{
	length := c.at;
	c.at = 0;
	put(c, length, 4);
	put(c, kind + 1, 1);
	put(c, tag, 2);
	return c.bytes[0:length];
}

refusal_text(exception_text: string): string
{
	if(exception_text == "array bounds error" || exception_text == "negative array size")
		return "malformed 9P message";
	if(len exception_text > 5 && exception_text[0:5] == "fail:")
		return exception_text[5:];
	return exception_text;
}

refusal(r: ref Request, exception_text: string): array of byte
{
	text := array of byte refusal_text(exception_text);
	text = text[0:sys->utfbytes(text, least(len text, SMALLEST_SIZE - HEADER - 2))];
	put_counted(c := new_reply(2 + len text), text);
	return sealed(c, Terror, r.tag);
}

least(a, b: int): int
{
	if(a < b)
		return a;
	return b;
}

# Raises the thread's error, without the quoted path that means nothing to the client.
need(succeeded: int)
{
	if(succeeded)
		return;
	cause := sys->sprint("%r");
	for(i := len cause - 2; i > 0 && cause[0] == '\''; i--)
		if(cause[i:i + 2] == "' ")
			raise "fail:" + cause[i + 2:];
	raise "fail:" + cause;
}

# The tables.

slot(key: int): int
{
	return (key & Sys->Maxint) % SLOTS;
}

without[T](l: list of T, x: T): list of T
{
	others: list of T;
	for(; l != nil; l = tl l)
		if(hd l != x)
			others = hd l :: others;
	return others;
}

find_fid(number: int): ref Fid
{
	for(l := fids[slot(number)]; l != nil; l = tl l)
		if((hd l).number == number)
			return hd l;
	return nil;
}

drop_fid(fid: ref Fid)
{
	fids[slot(fid.number)] = without(fids[slot(fid.number)], fid);
	fid_count--;
}

find_request(tag: int): ref Request
{
	for(l := working[slot(tag)]; l != nil; l = tl l)
		if((hd l).tag == tag)
			return hd l;
	return nil;
}

drop_request(r: ref Request)
{
	r.is_over = 1;
	working[slot(r.tag)] = without(working[slot(r.tag)], r);
	working_count--;
}

# The first thread's work.

send(reply: array of byte)
{
	if(sys->write(connection, reply, len reply) != len reply)
		raise "fail:hung up";
}

begin(r: ref Request, finished: chan of ref Request)
{
	flushed: ref Request;
	{
		if(find_request(r.tag) != nil)
			raise "fail:tag in use";
		case r.kind {
		Tversion =>
			r.reply = sealed(version(r.body), r.kind, r.tag);
		Tflush =>
			flushed = find_request(get(r.body, 2));
			r.reply = sealed(new_reply(0), r.kind, r.tag);
		Tauth =>
			raise "fail:authentication not required";
		Tattach or Twalk or Topen or Tcreate or Tread or Twrite or Tclunk or Tremove or Tstat or Twstat =>
			admit(r, finished);
		* =>
			raise "fail:unknown 9P request";
		}
	} exception e {
	"*" =>
		r.reply = refusal(r, e);
	}
	if(flushed != nil)
		flush(flushed);
	if(r.reply != nil && r.thread == 0)
		send(r.reply);
}

admit(r: ref Request, finished: chan of ref Request)
{
	if(r.kind != Tattach && (r.fid = find_fid(get(r.body, 4))) == nil)
		raise "fail:unknown fid";
	if(r.kind == Tclunk || r.kind == Tremove)
		drop_fid(r.fid);
	if(r.kind == Tclunk) {
		(r.fid, r.reply) = (nil, sealed(new_reply(0), r.kind, r.tag));
		return;
	}
	if(working_count >= REQUEST_LIMIT)
		raise "fail:too many requests in flight";
	spawn work(r, finished);
	working[slot(r.tag)] = r :: working[slot(r.tag)];
	working_count++;
}

version(body: ref Cursor): ref Cursor
{
	(wanted, name) := (get(body, 4), get_text(body));
	if(wanted >= 0 && wanted < SMALLEST_SIZE)
		raise "fail:message size too small";
	for(i := 0; i < SLOTS; i++) {
		while(working[i] != nil)
			abort(hd working[i]);
		fids[i] = nil;
	}
	fid_count = 0;
	size = LARGEST_SIZE;
	if(wanted >= 0)
		size = least(wanted, size);
	if(len name >= len VERSION && name[0:len VERSION] == VERSION)
		name = VERSION;
	else
		name = "unknown";
	put(c := new_reply(4 + 2 + len name), size, 4);
	put_counted(c, array of byte name);
	return c;
}

abort(r: ref Request)
{
	drop_request(r);
	if(r.thread != 0)
		control(r.thread, "kill");
}

# What is done cannot be taken back, so its reply goes out before that of the flush.
flush(r: ref Request)
{
	if(r.reply != nil)
		finish(r);
	else
		abort(r);
}

finish(r: ref Request)
{
	if(r.is_over)
		return;
	drop_request(r);
	if(r.result != nil && (cause := install(r.result, r.fid)) != nil)
		r.reply = refusal(r, cause);
	r.fid = r.result = nil;
	send(r.reply);
}

install(fid, source: ref Fid): string
{
	old := find_fid(fid.number);
	if(source != nil && source.number == fid.number) {
		if(old != source)
			return "unknown fid";
		drop_fid(old);
	} else if(old != nil)
		return "fid in use";
	if(fid_count >= FID_LIMIT)
		return "too many fids";
	fids[slot(fid.number)] = fid :: fids[slot(fid.number)];
	fid_count++;
	return nil;
}

# The other threads' work.

work(r: ref Request, finished: chan of ref Request)
{
	r.thread = sys->pctl(0, nil);
	if(r.is_over)
		return;
	{
		r.reply = sealed(perform(r), r.kind, r.tag);
	} exception e {
	"*" =>
		r.result = nil;
		r.reply = refusal(r, e);
	}
	finished <-= r;
}

perform(r: ref Request): ref Cursor
{
	case r.kind {
	Tattach =>	return attach(r);
	Twalk =>	return walk(r);
	Topen or Tcreate =>	return open(r);
	Tread =>	return read(r.fid, r.body);
	Twrite =>	return write(r.fid, r.body);
	Tremove =>	return remove(r.fid);
	Tstat =>	return stat(r.fid);
	* =>	return wstat(r);
	}
}

status(path: string, fd: ref FD): Dir
{
	(result, dir) := (0, sys->zerodir);
	if(fd != nil)
		(result, dir) = sys->fstat(fd);
	else
		(result, dir) = sys->stat(path);
	need(result >= 0);
	if(path == ROOT)
		dir.name = "/";
	return dir;
}

# The root is its own parent, so no path leads out of it.
step(path, name: string): string
{
	if(name == nil || len path + len name > PATH_MAX)
		raise "fail:file name syntax";
	if(name == ".")
		return path;
	if(name != "..")
		return path + "/" + name;
	for(i := len path - 1; i > len ROOT && path[i] != '/'; i--)
		;
	if(path == ROOT)
		return path;
	return path[0:i];
}

attach(r: ref Request): ref Cursor
{
	number := get(r.body, 4);
	get(r.body, 4);
	get_text(r.body);
	get_text(r.body);
	get_end(r.body);
	put_qid(c := new_reply(13), status(ROOT, nil));
	r.result = ref Fid(number, ROOT, nil, 1, nil, big 0);
	return c;
}

walk(r: ref Request): ref Cursor
{
	fid := ref *r.fid;
	fid.number = get(r.body, 4);
	if((count := get(r.body, 2)) > WALK_MAX)
		raise "fail:too many names in a walk";
	names := array[count] of string;
	for(i := 0; i < count; i++)
		names[i] = get_name(r.body);
	get_end(r.body);
	if(fid.fd != nil)
		raise "fail:walk of an open fid";
	c := new_reply(2 + 13 * count);
	c.at += 2;
	done := 0;
	{
		for(; done < count; done++) {
			if(!fid.is_folder)
				raise "fail:not a directory";
			dir := status(fid.path = step(fid.path, names[done]), nil);
			fid.is_folder = (dir.mode & Sys->DMDIR) != 0;
			put_qid(c, dir);
		}
		r.result = fid;
	} exception {
	"fail:*" =>
		if(done == 0)
			raise;
	}
	put(ref Cursor(c.bytes, HEADER), done, 2);
	return c;
}

open(r: ref Request): ref Cursor
{
	fid := ref *r.fid;
	(name, permissions) := ("", 0);
	if(r.kind == Tcreate)
		(name, permissions) = (get_name(r.body), get(r.body, 4));
	mode := get(r.body, 1);
	get_end(r.body);
	if(fid.fd != nil)
		raise "fail:fid already open";
	if(r.kind == Topen && fid.path == ROOT && (mode & Sys->ORCLOSE))
		raise "fail:permission denied";
	if(r.kind == Topen)
		fid.fd = sys->open(fid.path, mode);
	else if(name == "." || name == "..")
		raise "fail:file name syntax";
	else
		fid.fd = sys->create(fid.path = step(fid.path, name), mode | Sys->OEXCL, permissions);
	need(fid.fd != nil);
	dir := status(fid.path, fid.fd);
	fid.is_folder = (dir.mode & Sys->DMDIR) != 0;
	put_qid(c := new_reply(13 + 4), dir);
	put(c, size - IO_HEADER, 4);
	r.result = fid;
	return c;
}

read(fid: ref Fid, body: ref Cursor): ref Cursor
{
	(offset, count) := (get_big(body), get(body, 4));
	get_end(body);
	if(fid.fd == nil)
		raise "fail:fid not open";
	if(count < 0 || count > size - IO_HEADER)
		count = size - IO_HEADER;
	c := new_reply(4 + count);
	room := c.bytes[HEADER + 4:];
	if(fid.is_folder)
		count = read_folder(fid, offset, room);
	else
		count = sys->pread(fid.fd, room, count, offset);
	need(count >= 0);
	put(c, count, 4);
	c.at += count;
	return c;
}

read_folder(fid: ref Fid, offset: big, room: array of byte): int
{
	if(offset == big 0) {
		sys->seek(fid.fd, offset, Sys->SEEKSTART);
		(n, dirs) := sys->dirread(fid.fd);
		need(n >= 0);
		for((fid.entries, fid.offset) = (nil, offset); n > 0; )
			fid.entries = packed(dirs[--n]) :: fid.entries;
	}
	if(offset != fid.offset)
		raise "fail:bad offset in directory read";
	for(used := 0; fid.entries != nil && used + len hd fid.entries <= len room; fid.entries = tl fid.entries) {
		room[used:] = hd fid.entries;
		used += len hd fid.entries;
	}
	if(used == 0 && fid.entries != nil)
		raise "fail:directory entry too large for the read";
	fid.offset += big used;
	return used;
}

write(fid: ref Fid, body: ref Cursor): ref Cursor
{
	offset := get_big(body);
	bytes := get_bytes(body, get(body, 4));
	get_end(body);
	if(fid.fd == nil)
		raise "fail:fid not open";
	need((count := sys->pwrite(fid.fd, bytes, len bytes, offset)) >= 0);
	put(c := new_reply(4), count, 4);
	return c;
}

remove(fid: ref Fid): ref Cursor
{
	if(fid.path == ROOT)
		raise "fail:permission denied";
	need(sys->remove(fid.path) >= 0);
	return new_reply(0);
}

stat(fid: ref Fid): ref Cursor
{
	bytes := packed(status(fid.path, fid.fd));
	put_counted(c := new_reply(2 + len bytes), bytes);
	return c;
}

wstat(r: ref Request): ref Cursor
{
	dir := get_dir(r.body);
	get_end(r.body);
	if(r.fid.path == ROOT && dir.name != nil)
		raise "fail:permission denied";
	need(sys->wstat(r.fid.path, dir) >= 0);
	if(dir.name != nil)
		r.fid.path = step(step(r.fid.path, ".."), dir.name);
	return new_reply(0);
}
