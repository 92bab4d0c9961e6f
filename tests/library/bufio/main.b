implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "bufio.m";
	bufio: Bufio;
	Iobuf: import bufio;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	bufio = load Bufio Bufio->PATH;

	# Lines of 7 bytes, so that characters straddle the ends of the buffer.
	b := bufio->create("file", Bufio->OWRITE, 8r666);
	for(i := 0; i < 10000; i++) {
		b.puts("é");
		b.putc('€');
		b.putb(byte ('0' + i % 10));
		b.putc('\n');
	}
	b.puts("end");
	sys->print("characters %d\n", bufio->create("other", Bufio->OWRITE, 8r666).puts("café"));
	sys->print("written %bd, read %d\n", b.offset(), b.getc());
	b.close();

	b = bufio->open("file", Bufio->OREAD);
	for(i = 0; (line := b.gets('\n')) == "é€" + string (i % 10) + "\n"; i++)
		;
	sys->print("%d lines, then %s, then %d; write %d\n", i, line, b.getc(), b.putc('x'));

	b.seek(big 0, Bufio->SEEKSTART);
	for(i = 0; (c := b.getc()) >= 0; i++) {
		b.ungetc();
		if(b.getc() != c || c == Sys->UTFerror)
			break;
	}
	sys->print("%d characters\n", i);
	b.seek(big -5, Bufio->SEEKEND);
	sys->print("%c", b.getb());
	b.ungetb();
	sys->print("%s", b.gett("x\n"));

	b = bufio->open("file", Bufio->ORDWR);
	b.gets('€');
	b.puts("X");
	sys->print("%d ", b.getc());
	b.seek(big -7, Bufio->SEEKRELA);
	sys->print("%s", b.gets('\n'));
	bytes := array[100000] of byte;
	n := b.read(bytes, len bytes);
	sys->print("%d %d\n", n, b.read(bytes, len bytes));

	b = bufio->sopen("one two");
	sys->print("[%s] ", b.gets(' '));
	sys->print("%bd ", b.seek(big -2, Bufio->SEEKEND));
	sys->print("[%s]\n", b.gets(' '));
	b = bufio->aopen(array[] of {byte 16rE2, byte 'a', byte 16rE2});
	while((c = b.getc()) >= 0)
		sys->print("%x ", c);
	sys->print("%d\n", bufio->open("absent", Bufio->OREAD) == nil);

	b = bufio->sopen("a");
	b.setfill(load BufioFill "filler.dis");
	sys->print("%s\n", b.gets('\n'));
}
