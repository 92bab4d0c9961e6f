implement Bufio;

include "sys.m";
	sys: Sys;
include "bufio.m";

# buffer[0:size] stands for the file from bufpos on, and index is the user's place in it. While
# lastop is OREAD those bytes came from the file; while it is OWRITE they have yet to go there, and
# index equals size. filpos is the descriptor's own offset. An Iobuf without an fd is all in memory.

CHUNK: con Sys->ATOMICIO;
KEPT: con Sys->UTFmax;	# bytes that stay behind index at a refill, for ungetc

fillers: list of (ref Iobuf, BufioFill);

need_sys()
{
	if(sys == nil)
		sys = load Sys Sys->PATH;
}

open(path: string, mode: int): ref Iobuf
{
	need_sys();
	if((fd := sys->open(path, mode)) == nil)
		return nil;
	return fopen(fd, mode);
}

create(path: string, mode, permissions: int): ref Iobuf
{
	need_sys();
	if((fd := sys->create(path, mode, permissions)) == nil)
		return nil;
	return fopen(fd, mode);
}

fopen(fd: ref Sys->FD, mode: int): ref Iobuf
{
	need_sys();
	at := sys->seek(fd, big 0, SEEKRELA);
	if(at < big 0)
		at = big 0;
	mode &= 3;
	op := OREAD;
	if(mode == OWRITE)
		op = OWRITE;
	return ref Iobuf(fd, array[CHUNK + 2 * KEPT] of byte, 0, 0, 0, at, at, op, mode);
}

sopen(text: string): ref Iobuf
{
	return aopen(array of byte text);
}

aopen(bytes: array of byte): ref Iobuf
{
	need_sys();
	return ref Iobuf(nil, bytes, 0, len bytes, 0, big 0, big 0, OREAD, OREAD);
}

# Empties the buffer, so that it starts at the user's place.
restart(b: ref Iobuf)
{
	b.bufpos += big b.index;
	b.index = b.size = 0;
}

# Moves the descriptor, if it is elsewhere. One that cannot seek, such as a pipe, stays.
go_to(b: ref Iobuf, at: big)
{
	if(b.filpos != at)
		sys->seek(b.fd, at, SEEKSTART);
	b.filpos = at;
}

drain(b: ref Iobuf): int
{
	if(b.size == 0)
		return 0;
	need_sys();
	go_to(b, b.bufpos);
	if(sys->write(b.fd, b.buffer, b.size) != b.size)
		return ERROR;
	b.filpos += big b.size;
	b.dirty = 0;
	restart(b);
	return 0;
}

begin_reading(b: ref Iobuf): int
{
	if(b.mode == OWRITE || drain(b) < 0)
		return ERROR;
	b.lastop = OREAD;
	return 0;
}

# Leaves room for one character at least.
begin_writing(b: ref Iobuf): int
{
	if(b.mode == OREAD || b.fd == nil)
		return ERROR;
	if(b.lastop == OREAD)
		restart(b);
	b.lastop = OWRITE;
	if(b.size >= CHUNK && drain(b) < 0)
		return ERROR;
	b.dirty = 1;
	return 0;
}

drop_read_bytes(b: ref Iobuf)
{
	gone := b.index - KEPT;
	if(gone <= 0)
		return;
	b.buffer[0:] = b.buffer[gone:b.size];
	b.bufpos += big gone;
	b.index -= gone;
	b.size -= gone;
}

filler_of(b: ref Iobuf): BufioFill
{
	for(l := fillers; l != nil; l = tl l)
		if((hd l).t0 == b)
			return (hd l).t1;
	return nil;
}

Iobuf.setfill(b: self ref Iobuf, filler: BufioFill)
{
	others: list of (ref Iobuf, BufioFill);
	for(l := fillers; l != nil; l = tl l)
		if((hd l).t0 != b)
			others = hd l :: others;
	if(filler != nil)
		others = (b, filler) :: others;
	fillers = others;
}

ask_filler(b: ref Iobuf): int
{
	if((filler := filler_of(b)) == nil)
		return EOF;
	drop_read_bytes(b);
	if(len b.buffer < CHUNK + 2 * KEPT) {
		larger := array[CHUNK + 2 * KEPT] of byte;
		if(b.size > 0)
			larger[0:] = b.buffer[0:b.size];
		b.buffer = larger;
	}
	if((n := filler->fill(b)) > 0)
		return n;
	b.setfill(nil);
	return EOF;
}

# Adds to the unread bytes, of which there are fewer than KEPT. Gives how many, EOF or ERROR.
refill(b: ref Iobuf): int
{
	if(b.lastop != OREAD && begin_reading(b) < 0)
		return ERROR;
	need_sys();
	if(b.fd == nil)
		return ask_filler(b);
	drop_read_bytes(b);
	go_to(b, b.bufpos + big b.size);
	n := sys->read(b.fd, b.buffer[b.size:], CHUNK);
	if(n < 0)
		return ERROR;
	if(n == 0)
		return EOF;
	b.size += n;
	b.filpos += big n;
	return n;
}

Iobuf.getb(b: self ref Iobuf): int
{
	if(b.index >= b.size && (n := refill(b)) < 0)
		return n;
	return int b.buffer[b.index++];
}

sequence_length(first: int): int
{
	return 1 + (first >= 16rC0) + (first >= 16rE0) + (first >= 16rF0);
}

Iobuf.getc(b: self ref Iobuf): int
{
	if(b.index >= b.size && (n := refill(b)) < 0)
		return n;
	c := int b.buffer[b.index];
	if(c < 16r80) {
		b.index++;
		return c;
	}
	while(b.size - b.index < sequence_length(c) && refill(b) > 0)
		;
	need_sys();
	(wide, length, nil) := sys->byte2char(b.buffer[0:b.size], b.index);
	if(length == 0)
		(wide, length) = (Sys->UTFerror, 1);
	b.index += length;
	return wide;
}

Iobuf.ungetb(b: self ref Iobuf): int
{
	if(b.lastop != OREAD || b.index == 0)
		return ERROR;
	b.index--;
	return 1;
}

Iobuf.ungetc(b: self ref Iobuf): int
{
	if(b.lastop != OREAD || b.index == 0)
		return ERROR;
	first := b.index - 1;
	while(first > 0 && b.index - first < KEPT && (int b.buffer[first] & 16rC0) == 16r80)
		first--;
	if(sequence_length(int b.buffer[first]) != b.index - first)
		first = b.index - 1;
	b.index = first;
	return 1;
}

Iobuf.gets(b: self ref Iobuf, separator: int): string
{
	# Most lines lie whole in the buffer, and can be converted in one step.
	if(separator >= 0 && separator < 16r80) {
		bytes := b.buffer;
		wanted := byte separator;
		size := b.size;
		for(at := b.index; at < size; )
			if(bytes[at++] == wanted) {
				line := string bytes[b.index:at];
				b.index = at;
				return line;
			}
	}
	text := "";
	while((c := b.getc()) >= 0) {
		text[len text] = c;
		if(c == separator)
			break;
	}
	return text;
}

Iobuf.gett(b: self ref Iobuf, separators: string): string
{
	text := "";
	while((c := b.getc()) >= 0) {
		text[len text] = c;
		for(i := 0; i < len separators; i++)
			if(c == separators[i])
				return text;
	}
	return text;
}

Iobuf.read(b: self ref Iobuf, bytes: array of byte, n: int): int
{
	if(b.mode == OWRITE)
		return ERROR;
	if(n > len bytes)
		n = len bytes;
	for(done := 0; done < n; ) {
		if(b.index >= b.size && (status := refill(b)) < 0) {
			if(status == ERROR && done == 0)
				return ERROR;
			break;
		}
		part := b.size - b.index;
		if(part > n - done)
			part = n - done;
		bytes[done:] = b.buffer[b.index:b.index + part];
		b.index += part;
		done += part;
	}
	return done;
}

Iobuf.write(b: self ref Iobuf, bytes: array of byte, n: int): int
{
	if(b.mode == OREAD)
		return ERROR;
	if(n > len bytes)
		n = len bytes;
	for(done := 0; done < n; ) {
		if(begin_writing(b) < 0)
			return ERROR;
		part := CHUNK - b.size;
		if(part > n - done)
			part = n - done;
		b.buffer[b.size:] = bytes[done:done + part];
		b.index = b.size += part;
		done += part;
	}
	return done;
}

Iobuf.putb(b: self ref Iobuf, value: byte): int
{
	if((!b.dirty || b.size >= CHUNK) && begin_writing(b) < 0)
		return ERROR;
	b.buffer[b.size++] = value;
	b.index = b.size;
	return 0;
}

Iobuf.putc(b: self ref Iobuf, c: int): int
{
	if((!b.dirty || b.size >= CHUNK) && begin_writing(b) < 0)
		return ERROR;
	if(c >= 0 && c < 16r80)
		b.buffer[b.size++] = byte c;
	else {
		need_sys();
		b.size += sys->char2byte(c, b.buffer, b.size);
	}
	b.index = b.size;
	return 0;
}

Iobuf.puts(b: self ref Iobuf, text: string): int
{
	bytes := array of byte text;
	if(b.write(bytes, len bytes) < 0)
		return ERROR;
	return len text;
}

Iobuf.offset(b: self ref Iobuf): big
{
	return b.bufpos + big b.index;
}

Iobuf.seek(b: self ref Iobuf, offset: big, from: int): big
{
	need_sys();
	if(b.lastop == OWRITE && drain(b) < 0)
		return big ERROR;
	if(from == SEEKRELA)
		(offset, from) = (offset + b.offset(), SEEKSTART);
	if(from == SEEKEND && b.fd == nil)
		(offset, from) = (offset + b.bufpos + big b.size, SEEKSTART);
	if(from == SEEKSTART && offset >= b.bufpos && offset <= b.bufpos + big b.size) {
		b.index = int (offset - b.bufpos);
		return offset;
	}
	if(b.fd == nil || (offset = sys->seek(b.fd, offset, from)) < big 0)
		return big ERROR;
	b.index = b.size = 0;
	b.bufpos = b.filpos = offset;
	return offset;
}

Iobuf.flush(b: self ref Iobuf): int
{
	if(b.fd == nil)
		return ERROR;
	if(b.lastop == OWRITE)
		return drain(b);
	restart(b);
	return 0;
}

Iobuf.close(b: self ref Iobuf)
{
	b.setfill(nil);
	if(b.fd == nil)
		return;
	b.flush();
	b.fd = nil;
	b.buffer = nil;
	b.index = b.size = b.dirty = 0;
}
