# Corners of the language, and of the order in which things are evaluated.
implement Corners;

include "sys.m";
include "draw.m";
include "bufio.m";

sys: Sys;

Corners: module
{
	init: fn(nil: ref Draw->Context, nil: list of string);
	title: fn(m: Corners): string;
	shared: int;
};

Pair, Couple: adt { a: int; s: string; };
Wide: adt { a, b, c, d: string; r: real; };
Shape: adt { id: int; pick { Dot => Line or Ray => length: big; } };
Cents: type fixed(0.01);
Halves: type fixed(0.5, 1000.0);

grid := array[] of {array[] of {1, 2}, 2 => array[3] of {1 to 2 => 7, * => 5}};
(first, second) := (big 1, "two");
left := right := 2.5;
Early: con len Late;
Late: con "abc";
early := Early;
counter: int;
counter = 10;
current: ref Pair;

expect(what, got, wanted: string)
{
	if(got != wanted)
		raise sys->sprint("%s: got %q, wanted %q", what, got, wanted);
	sys->print("%s\n", what);
}

next(): int
{
	return ++counter;
}

replace(): int
{
	current = ref Pair(0, "new");
	grid[0] = nil;
	return 9;
}

swapped(): Pair
{
	return (len current.s, string current.a);
}

order()
{
	expect("calls in a list", sys->sprint("%d", hd tl list of {next(), next(), next()}), "12");
	expect("calls before other arguments", sys->sprint("%d %d", counter, next()), "14 14");

	a := array[4] of {* => counter++};
	expect("the default of an array", sys->sprint("%d %d", a[0], a[3]), "17 14");
	i := 0;
	a[i++] = i;
	a[i++] += i;
	(a[i], i) = (5, 3);
	expect("the target first", sys->sprint("%d %d %d", a[0], a[1], a[2]), "1 18 5");

	old := current = ref Pair(1, "old");
	current.a = replace();
	expect("a call's target stays", sys->sprint("%d %d", old.a, current.a), "9 0");
	grid[0] = array[1] of int;
	grid[0][0] = replace();
	*current = swapped();
	expect("a result that reads its target", current.s + string current.a, "03");

	(x, y) := (1, 2);
	(x, y) = (y, x + y);
	t := (x, (y, 0.5));
	(y, (x, nil)) = t;
	t = (t.t1.t0, (t.t0, 1.5));
	expect("tuples", sys->sprint("%d %d %d %d", x, y, t.t0, t.t1.t0), "3 2 3 2");

	s := "abc";
	c := s[0]++;
	(s[1], s[2]) = (s[2], c);
	s[len s] = s[0] += 1;
	expect("characters", s, "ccac");
}

unchanged_by_exceptions()
{
	s := "kept";
	l := 1 :: nil;
	p := Pair(1, "one");
	zero := 0;
	{ s = "a" + s + string (1 / zero); } exception { * => ; }
	{ s = "abc"[5:]; } exception { * => ; }
	{ l = 1 / zero :: 2 :: nil; } exception { * => ; }
	{ p = Pair(2, string (1 / zero)); } exception { * => ; }
	expect("a failed assignment", sys->sprint("%s %d %d", s, len l, p.a), "kept 1 1");
}

starts_at_zero()
{
	seen := "";
	for(i := 0; i < 2; i++){
		n: int;
		b: big;
		w: Wide;
		if(i == 0)
			late := "set";
		i == 0 && (m := 7);
		own: int = own + 1;
		seen += sys->sprint("%d %bd %q %g %q %d %d;", n, b, w.d, w.r, late, m, own);
		(n, b, w.d, w.r) = (1, big 2, "x", 3.0);
	}
	expect("variables start at zero", seen, "0 0 '' 0 set 7 1;0 0 '' 0 '' 0 1;");
}

extremes(n: int, b: big): string
{
	s := "-";
	case n {
	16r7ffffff0 to 16r7fffffff => s = "top";
	-2147483647 - 1 => s = "bottom";
	}
	case b {
	16r7fffffffffffffff => s += " top";
	* => s += " other";
	}
	return s;
}

numbers()
{
	most := 16r7fffffff;
	expect("the greatest labels", extremes(most, ~(big 1 << 63)) + extremes(most + 1, big 0),
		"top topbottom other");
	NaN: con 0.0 / 0.0;
	nan := NaN;
	expect("NaN", sys->sprint("%d%d%d%d%d", nan < 1.0, nan >= 1.0, !(nan > 1.0), nan != nan, NaN <= NaN),
		"00110");
	Folded: con string 1.5 + string int "12x" + string real "2e3" + string int 1e30 + string len "λx";
	expect("folded casts", Folded, "1.5122000-21474836482");
	expect("radix", sys->sprint("%g %d %d", 16r1.8, 2 ** -1, (-1) ** -3), "1.5 0 -1");

	Third: con Cents(1.0) / Cents(3.0);
	price := Cents(19.99);
	half := Halves(2.5);
	price *= Cents(2);
	expect("fixed point",
		sys->sprint("%.2f %.2f %.2f %d %s", real Third, real price, real (Cents(half) * price),
			int Cents(big 7), string Halves("1.5")), "0.33 39.98 99.95 7 1.5");
	{
		price /= price - price;
		raise "no exception";
	} exception e {
	"*" => expect("a fixed-point zero", e, "zero divide");
	}
}

globals()
{
	expect("initial values",
		sys->sprint("%d %d %d %d %bd %s %g", grid[0][1], len grid[1], grid[2][0], grid[2][2], first,
			second, left + right), "2 0 5 7 1 two 5");
}

variants()
{
	original: ref Shape = ref Shape.Ray(1, big 5);
	copy := ref *original;
	original.id = 2;
	pick s := copy {
	Line or Ray =>
		(id, length) := *s;
		expect("a copy keeps its tag", sys->sprint("%d %d %bd", tagof s, id, length), "2 1 5");
	Dot =>
		raise "a dot";
	}
}

channels()
{
	bigs := array[2] of {* => chan[1] of big};
	bigs[1] <-= big 1 << 40;
	(which, value) := <-bigs;
	bigs[0] <-= big 3;
	seen := sys->sprint("%d %bd", which, value);
	alt {
	(i, b) := <-bigs => seen += sys->sprint(" %d %bd", i, b);
	}
	expect("an array of channels", seen, "1 1099511627776 0 3");

	words := chan[2] of string;
	numbers := chan of int;
	kept := array[2] of string;
	for(round := 0; round < 2; round++)
		alt {
		kept[0] = words <-= "w" + string round or n := <-numbers =>
			seen = kept[0] + string n;
		}
	alt {
	kept[1] = <-words => ;
	numbers <-= 1 => ;
	}
	alt {
	seen += <-words => ;
	* => ;
	}
	expect("the labels of an alt", seen + kept[1], "w10w1w0");
}

names()
{
	Odd: exception(int, string);
	{
		raise Odd(3, "three");
	} exception e {
	Odd => expect("a local exception", e.t1 + string (ref e).t0, "three3");
	}

	bufio := load Bufio Bufio->PATH;
	text := bufio->sopen("ab");
	read := sys->sprint("%c", bufio->text.getc());
	{
		Iobuf: import bufio;
		same: ref Iobuf = text;
		read[len read] = same.getc();
	}
	expect("functions of another module's adt", read + string bufio->(text).getc(), "ab-1");

	Name: con Pair(1, "one").s;
	dot: ref Shape.Dot = ref Shape.Dot(4);
	nil = Couple(1, "a");
	case early {
	* => expect("types and constants", Name + string int (dot.id + tagof Shape + Early), "one10");
	}
}

title(m: Corners): string
{
	return "shared " + string m->shared;
}

describe[T](x: T): string for { T => title: fn(x: T): string; }
{
	return T.title(x);
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	globals();
	order();
	unchanged_by_exceptions();
	starts_at_zero();
	numbers();
	variants();
	channels();
	names();

	me := load Corners SELF;
	me->shared = next();
	expect("a module as a type argument", describe(me), "shared " + string shared);
}
