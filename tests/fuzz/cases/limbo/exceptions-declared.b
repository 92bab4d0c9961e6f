implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module
{
	init: fn(ctxt: ref Draw->Context, argv: list of string);
};
Empty: exception;
Range: exception(int, int);
Detail: exception(string, list of int, ref Note);
Note: adt {
	text: string;
};
check(n: int): int raises (Empty, Range, Detail)
{
	case n {
	0 =>
		raise Empty;
	1 =>
		raise Range(n, 10);
	2 =>
		raise Detail("two", 4 :: 5 :: nil, ref Note("noted"));
	3 =>
		raise "plain";
	}
	return n;
}
middle(n: int)
{
	check(n);
}
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	for(i := 0; i < 5; i++) {
		{
			sys->print("value %d\n", check(i));
		} exception e {
		Empty =>
			sys->print("empty\n");
		Range =>
			(lo, hi) := e;
			sys->print("range %d %d\n", lo, hi);
		Detail =>
			(s, l, note) := e;
			sys->print("detail %s %d %s\n", s, hd tl l, note.text);
		"*" =>
			sys->print("string %s\n", e);
		}
	}
	for(i = 1; i <= 3; i += 2) {
		{
			check(i);
		} exception {
		* =>
			sys->print("%d went to the bare star\n", i);
		"*" =>
			sys->print("%d went to the quoted star\n", i);
		}
	}
	{
		middle(1);
	} exception {
	Range =>
		sys->print("still declared\n");
	"*" =>
		sys->print("now a string\n");
	}
	{
		raise Range(-5, 5);
	} exception e {
	Range =>
		(lo, nil) := e;
		sys->print("caught where raised %d\n", lo);
	}
}
