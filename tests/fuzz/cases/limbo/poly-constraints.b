implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module
{
	init: fn(ctxt: ref Draw->Context, argv: list of string);
};
Length: adt {
	mm: int;
	before: fn(a: self ref Length, b: ref Length): int;
	text: fn(a: self ref Length): string;
};
Name: adt {
	s: string;
	text: fn(a: self ref Name): string;
	before: fn(a: self ref Name, b: ref Name): int;
};
Shelf: adt[T] for { T => text: fn(a: self T): string; } {
	item: T;
	label: fn(s: self ref Shelf[T]): string;
};
Length.before(a: self ref Length, b: ref Length): int
{
	return a.mm < b.mm;
}
Length.text(a: self ref Length): string
{
	return string a.mm + "mm";
}
Name.before(a: self ref Name, b: ref Name): int
{
	return a.s < b.s;
}
Name.text(a: self ref Name): string
{
	return "'" + a.s + "'";
}
Shelf[T].label(s: self ref Shelf[T]): string
{
	return "shelf of " + s.item.text();
}
join[T](a: array of T): string
	for { T => text: fn(a: self T): string; }
{
	if(len a == 1)
		return a[0].text();
	return a[0].text() + ", " + join(a[1:]);
}
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	lengths := array[] of {ref Length(30), ref Length(4), ref Length(100), ref Length(12)};
	names := array[] of {ref Name("pear"), ref Name("apple"), ref Name("fig")};
	sys->print("%s\n%s\n", join(lengths), join(names));
	sys->print("%s\n%s\n", join(lengths), join(names));
	a := ref Shelf[ref Length](lengths[0]);
	b := ref Shelf[ref Name](names[0]);
	sys->print("%s\n%s\n", a.label(), b.label());
}
