# Buffered input and output. Flush or close what you write.

Bufio: module
{
	PATH: con "/dis/lib/bufio.dis";

	OREAD, OWRITE, ORDWR: con iota;
	SEEKSTART, SEEKRELA, SEEKEND: con iota;
	EOF: con -1;
	ERROR: con -2;

	open: fn(path: string, mode: int): ref Iobuf;
	create: fn(path: string, mode, permissions: int): ref Iobuf;
	fopen: fn(fd: ref Sys->FD, mode: int): ref Iobuf;
	sopen: fn(text: string): ref Iobuf;
	aopen: fn(bytes: array of byte): ref Iobuf;

	Iobuf: adt {
		getb, getc, ungetb, ungetc: fn(b: self ref Iobuf): int;
		gets: fn(b: self ref Iobuf, separator: int): string;	# with the separator; nil at the end
		gett: fn(b: self ref Iobuf, separators: string): string;
		putb: fn(b: self ref Iobuf, value: byte): int;
		putc: fn(b: self ref Iobuf, c: int): int;
		puts: fn(b: self ref Iobuf, text: string): int;	# how many characters
		read, write: fn(b: self ref Iobuf, bytes: array of byte, n: int): int;
		seek: fn(b: self ref Iobuf, offset: big, from: int): big;
		offset: fn(b: self ref Iobuf): big;
		flush: fn(b: self ref Iobuf): int;
		close: fn(b: self ref Iobuf);
		setfill: fn(b: self ref Iobuf, filler: BufioFill);

		# Private, but part of the signatures.
		fd: ref Sys->FD;
		buffer: array of byte;
		index, size, dirty: int;
		bufpos, filpos: big;
		lastop, mode: int;
	};
};

# A source of bytes for an Iobuf from sopen: fill adds to buffer and size, and says how many, or EOF.
BufioFill: module
{
	fill: fn(b: ref Bufio->Iobuf): int;
};
