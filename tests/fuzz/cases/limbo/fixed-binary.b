implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module
{
	init: fn(ctxt: ref Draw->Context, argv: list of string);
};
Fine: type fixed(2.0 ** -8);
Coarse: type fixed(0.25);
Bounded: type fixed(0.125, 4096.0);
One: con Fine(1);
table(a, b: Fine)
{
	sys->print("%g, %g: sum %g diff %g prod %g quot %g neg %g", real a, real b,
		real (a + b), real (a - b), real (a * b), real (a / b), real -a);
	sys->print(" less %d equal %d\n", a < b, a == b);
}
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	table(Fine(7.5), Fine(1.25));
	table(Fine(-3.0), Fine(2.0));
	table(Fine(4.5), Fine(-1.5));
	table(One, One);
	r := 2.75;
	n := -12;
	s := "6.25";
	x := Fine(r);
	sys->print("from real %g int %g string %g\n", real x, real Fine(n), real Fine(s));
	sys->print("to string %s int %d big %bd\n", string x, int (x * Fine(4)), big (x * Fine(8)));
	c := Coarse(x);
	sys->print("coarse %g and back %d\n", real c, Fine(c) == x);
	for(l := list of {1.0625, 1.1875, -1.0625, -1.1875}; l != nil; l = tl l)
		sys->print("%g is stored as %g\n", hd l, real Coarse(hd l));
	r = 1.03125;
	sys->print("bounded %g\n", real Bounded(r));
	x += One;
	x *= Fine(2);
	x -= Fine(0.5);
	x /= Fine(4);
	values := x :: One :: nil;
	pipe := chan[1] of Fine;
	pipe <-= hd values + hd tl values;
	sys->print("%g\n", real <-pipe);
}
