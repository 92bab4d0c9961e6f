# Prints what each function of the library gives for generated inputs. check.sh runs it with our
# modules and with Inferno's, and compares. The inputs keep clear of the differences that
# docs/library.md lists.
implement Library;

include "sys.m";
	sys: Sys;
	print, sprint: import sys;
include "draw.m";
include "arg.m";
include "bufio.m";
	bufio: Bufio;
	Iobuf: import bufio;
include "daytime.m";
	daytime: Daytime;
include "lists.m";
include "rand.m";
include "string.m";
include "tables.m";
	tables: Tables;
	Table, Strhash: import tables;

Library: module
{
	init: fn(nil: ref Draw->Context, nil: list of string);
	fill: fn(b: ref Bufio->Iobuf): int;
};

ROUNDS: con 1500;

state := big 1;

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	sys->dup(1, 2);
	bufio = load Bufio Bufio->PATH;
	daytime = load Daytime Daytime->PATH;
	tables = load Tables Tables->PATH;
	for(round := 0; round < ROUNDS; round++) {
		options();
		strings();
		numbers();
		dates();
		random();
		list_functions();
		if(round % 5 == 0) {
			hash_tables();
			reading();
			writing();
		}
	}
	print("now %d %d\n", daytime->now() > 1 << 30, daytime->string2tm(daytime->time()[0:20] + "2000") != nil);
}

below(bound: int): int
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return int ((state >> 33 & big 16r7FFFFFFF) % big bound);
}

any_int(): int
{
	return below(1 << 16) << 16 | below(1 << 16);
}

# One of the pieces between bars.
choose(choices: string): string
{
	(n, l) := sys->tokenize(choices, "|");
	for(n = below(n); n > 0; n--)
		l = tl l;
	if(hd l == "~")
		return nil;
	return hd l;
}

text(alphabet: string, most: int): string
{
	s := "";
	for(n := below(most + 1); n > 0; n--)
		s[len s] = alphabet[below(len alphabet)];
	return s;
}

words(alphabet: string): list of string
{
	l: list of string;
	for(n := below(6); n > 0; n--)
		l = text(alphabet, 4) :: l;
	return l;
}

shown(l: list of string): string
{
	s := "";
	for(; l != nil; l = tl l)
		s += "<" + hd l + ">";
	return s;
}

both(pair: (string, string)): string
{
	return shown(pair.t0 :: pair.t1 :: nil);
}

options()
{
	arg := load Arg Arg->PATH;
	line := words("---abé");
	print("arg %s:", shown(line));
	arg->init(line);
	for(i := 0; i < 8; i++) {
		case below(12) {
		0 =>	print(" arg %q", arg->arg());
		1 =>	print(" earg %q", arg->earg());
		2 =>	print(" argv %s", shown(arg->argv()));
		3 =>	print(" progname %q", arg->progname());
		4 =>	arg->setusage(choose("~|a synopsis"));
		5 =>	arg->usage();
		* =>	print(" opt %d", arg->opt());
		}
	} exception e {
	"fail:*" =>
		print(" %s", e);
	}
	print("\n");
}

strings()
{
	str := load String String->PATH;
	(s, class, part) := (text("abcz-^éAZ", 8), text("acz--^é", 6), text("ab", 2));
	print("class %q %q: %d %q %q %s %s\n", s, class, str->in((s + "b")[0], class), str->take(s, class),
		str->drop(s, class), both(str->splitl(s, class)), both(str->splitr(s, class)));
	print("case %q %q\n", str->tolower(s), str->toupper(s));
	s = text("ab", 7);
	print("part %q %q: %s %s %d\n", s, part, both(str->splitstrl(s, part)), both(str->splitstrr(s, part)),
		str->prefix(part, s));
	l := words("a' \t\né*");
	print("quote %s: %s %s %s\n", shown(l), str->quoted(l), str->quotedc(l, class), shown(str->append(s, l)));
	s = text("ab''  \n", 10);
	print("unquoted %s: %s\n", s, shown(str->unquoted(s)));
}

numbers()
{
	str := load String String->PATH;
	base := int choose("0|0|0|10|10|2|8|16|1|37|-1");
	start := choose("~|~|~| |\t\n|\r") + choose("~|~|-|+|--");
	s := start + choose("~|~|16r|2r|8R|0r|37r|100r|r") + text("0123456789afFgr", 22);
	(i, after_int) := str->toint(s, base);
	(b, after_big) := str->tobig(s, base);
	print("integer %q %d: %d %q %bd %q\n", s, base, i, after_int, b, after_big);

	s = start + text("0123456789", 4) + choose("~|.") + text("01789", 4);
	if(base == 0 || base == 10)
		s += choose("~|~|e|E|e-|e+") + text("0123", 3);
	if(below(10) == 0)
		s = start + choose("nan|NaN|infinity|Infinity|inf");
	s += choose("~|x| 1");
	(r, after_real) := str->toreal(s, base);
	print("real %q %d: %.14g %q\n", s, base, r, after_real);
}

fields(tm: ref Daytime->Tm): string
{
	if(tm == nil)
		return "nil";
	return sprint("%d %d %d %d %d %d %d %d %q %d", tm.sec, tm.min, tm.hour, tm.mday, tm.mon, tm.year,
		tm.wday, tm.yday, tm.zone, tm.tzoff);
}

dates()
{
	time := any_int() / 16 * 15;
	tm := daytime->local(time);
	print("time %d: %s; %s; %s; %d; %s\n", time, fields(daytime->gmt(time)), fields(tm), daytime->text(tm),
		daytime->tm2epoch(tm), daytime->filet(time + below(1 << 25), time));
	(tm.mday, tm.hour, tm.sec) = (below(99) - 30, below(99) - 30, below(999) - 300);
	print("epoch %d\n", daytime->tm2epoch(tm));

	(day, month) := (choose("Sun|Wed|Friday|Saturday"), choose("Jan|Feb|Jul|Dec|Dec|Xyz"));
	(number, year) := (sprint("%.*d", below(3), below(33)), choose("1994|2024|1901|94|06"));
	clock := sprint("%.2d:%.2d:%.2d", below(25), below(62), below(60));
	zone := choose("~|GMT|UT|UTC|Z|EST|EDT|CST|MDT|PST|+0130|-0800");
	date: string;
	case below(3) {
	0 =>	date = sprint("%s %s %s %s %s %s", day, month, number, clock, zone, year);
	1 =>	date = sprint("%s, %s %s %s %s %s", day, number, month, year, clock, zone);
	2 =>	date = sprint("%s, %s-%s-%s %s %s", day, number, month, year, clock, choose("GMT|+2500|-0099|XYZ"));
	}
	print("date %s: %s\n", date, fields(daytime->string2tm(date)));
}

random()
{
	rand := load Rand Rand->PATH;
	if(below(9) > 0)
		rand->init(any_int());
	print("rand %d %d %d %bd %bd\n", rand->rand(any_int()), rand->rand(10), rand->rand(0),
		rand->bigrand(big any_int() << below(22)), rand->bigrand(big 7));
}

Word: adt {
	text: string;
	eq: fn(a, b: ref Word): int;
};

Word.eq(a, b: ref Word): int
{
	return a.text == b.text;
}

shown_words(l: list of ref Word): string
{
	s := "";
	for(; l != nil; l = tl l)
		s += "<" + (hd l).text + ">";
	return s;
}

is_even(s: string): int
{
	return len s % 2 == 0;
}

doubled(s: string): string
{
	return s + s;
}

list_functions()
{
	lists := load Lists Lists->PATH;
	(l, m) := (words("ab"), words("cd"));
	(even, odd) := lists->partition(is_even, l);
	print("lists %s %s: %s %s %s %s %s %s %s %s %d %d\n", shown(l), shown(m), shown(lists->reverse(l)),
		shown(lists->append(l, "x")), shown(lists->concat(l, m)), shown(lists->combine(l, m)),
		shown(lists->map(doubled, l)), shown(lists->filter(is_even, l)), shown(even), shown(odd),
		lists->allsat(is_even, l), lists->anysat(is_even, l));
	{
		print("last %q\n", lists->last(l));
		(firsts, seconds) := lists->unpair(lists->pair(l, m));
		print("pairs %s %s\n", shown(firsts), shown(seconds));
	} exception e {
	"*" =>
		print("%s\n", e);
	}
	held: list of ref Word;
	for(; l != nil; l = tl l)
		held = ref Word(hd l) :: held;
	w := ref Word(text("ab", 2));
	print("members %s %s %d\n", shown_words(lists->find(w, held)), shown_words(lists->delete(w, held)),
		lists->ismember(w, held));
}

hash_tables()
{
	slots := below(6);
	by_int := Table[string].new(slots, "none");
	by_text := Strhash[string].new(slots, "none");
	print("tables %d %d:", len by_int.items, len by_text.items);
	for(i := 0; i < 40; i++) {
		(key, name) := (below(20), text("aé", 3));
		case below(3) {
		0 =>
			print(" %d", by_int.add(key, string i));
			if(by_text.find(name) == "none")
				by_text.add(name, string i);
		1 =>
			print(" %d", by_int.del(key));
			by_text.del(name);
		2 =>
			print(" %s %s %d", by_int.find(key), by_text.find(name), tables->hash(text("aé松z", 9), 1 + below(999)));
		}
		print(" %d %d", len by_int.items[0], len by_text.items[0]);
	}
	print("\n");
}

digest(bytes: array of byte): string
{
	sum := 0;
	for(i := 0; i < len bytes; i++)
		sum = 31 * sum + int bytes[i];
	return sprint("%d/%ux", len bytes, sum);
}

# Mostly short, but at times longer than a buffer.
some_text(): string
{
	return text("aaabbb \né松😀", int choose("0|3|30|30|300|9000"));
}

fills: int;

fill(b: ref Iobuf): int
{
	if(fills-- <= 0)
		return Bufio->EOF;
	more := array of byte "filled\n";
	b.buffer[b.size:] = more;
	b.size += len more;
	return len more;
}

# An ungetb or ungetc is promised only after a get.
read_once(b: ref Iobuf, size: int)
{
	bytes := array[int choose("0|1|7|100|9000")] of byte;
	case below(9) {
	0 =>
		print(" getb %d", c := b.getb());
		if(c >= 0 && below(2))
			print(" %d", b.ungetb());
	1 or 2 =>
		print(" getc %d", c := b.getc());
		if(c >= 0 && below(2))
			print(" %d", b.ungetc());
	3 =>	print(" gets %s", digest(array of byte b.gets("\n松z"[below(3)])));
	4 =>	print(" gett %s", digest(array of byte b.gett(text("\n b松", 3))));
	5 =>
		print(" read %d", n := b.read(bytes, len bytes));
		if(n > 0)
			print(" %s", digest(bytes[0:n]));
	6 =>
		if(size > 0)
			print(" seek %bd", b.seek(big below(size), Bufio->SEEKSTART));
	7 =>
		if(b.fd != nil && b.offset() >= big 20)
			print(" seek %bd", b.seek(big (below(40) - 20), 1 + below(2)));
	8 =>	print(" refused %d %d %d %d", b.puts(text("a", 1)), b.putc('a'), b.putb(byte 1), b.write(bytes, len bytes));
	}
}

reading()
{
	s := "start" + some_text() + some_text() + "end of the text, in plain ASCII";
	bytes := array of byte s;
	sys->write(sys->create("file", Sys->OWRITE, 8r666), bytes, len bytes);
	b: ref Iobuf;
	print("reading %s:", digest(bytes));
	case below(4) {
	0 =>	b = bufio->open("file", Bufio->OREAD);
	1 =>
		fd := sys->open("file", Sys->OREAD);
		sys->seek(fd, big below(4), Sys->SEEKSTART);
		b = bufio->fopen(fd, Bufio->OREAD);
	2 =>	b = bufio->sopen(s);
	3 =>	b = bufio->aopen(bytes);
	}
	# What is in memory can be sought in only until its end has been met.
	for(i := 0; i < 25 && (b.fd != nil || b.offset() < big len bytes); i++) {
		read_once(b, len bytes);
		print(" @%bd", b.offset());
	}
	b.close();

	b = bufio->sopen("the first line, which is long enough\n");
	fills = below(3);
	b.setfill(load BufioFill "$self");
	while((line := b.gets('\n')) != nil)
		print(" %d", len line);
	print(" %d %d\n", b.flush(), bufio->open("missing", Bufio->OREAD) == nil);
}

writing()
{
	b := bufio->create("file", 1 + below(2), 8r666);
	print("writing:");
	for(i := 0; i < 25; i++) {
		s := some_text();
		bytes := array of byte s;
		case below(8) {
		0 =>	print(" putb %d", b.putb(byte below(256)));
		1 =>	print(" putc %d", b.putc((s + "é")[0]));
		2 or 3 =>
			# Inferno's puts can leave a buffer that its write cannot add to, or take for clean.
			print(" puts %d", b.puts(s));
			b.putc('.');
			b.flush();
		4 =>	print(" write %d", b.write(bytes, len bytes));
		5 =>	print(" flush %d", b.flush());
		6 =>	print(" seek %bd", b.seek(big below(1 + int b.offset()), Bufio->SEEKSTART));
		7 =>
			if(b.mode == Bufio->OWRITE)
				print(" refused %d %d %d %q %d", b.getc(), b.getb(), b.read(bytes, len bytes), b.gets('\n'), b.ungetc());
		}
		print(" @%bd", b.offset());
	}
	b.close();
	all := array[1 << 19] of byte;
	print(" %s\n", digest(all[0:sys->readn(sys->open("file", Sys->OREAD), all, len all)]));
}
