implement Main;
include "sys.m";
include "draw.m";
sys: Sys;
Main: module
{
	init: fn(ctxt: ref Draw->Context, argv: list of string);
};
cell(put, get: chan of int, name: chan of (string, real), quit: chan of string)
{
	value := 0;
	rounds := 0;
serve:
	for(;; rounds++)
		alt {
		value = <-put =>
			if(value >= 0)
				break;
			value = 0;
		get <-= value =>
			continue serve;
		(s, r) := <-name =>
			value = len s + int r;
		<-quit =>
			break serve;
		}
	quit <-= "served " + string rounds;
}
chooser(a, b: chan of int, out: chan of string)
{
	alt {
	a <-= 1 =>
		out <-= "sent on a";
	b <-= 2 =>
		out <-= "sent on b";
	}
}
init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	put := chan of int;
	get := chan of int;
	name := chan of (string, real);
	quit := chan of string;
	spawn cell(put, get, name, quit);
	sys->print("%d\n", <-get);
	put <-= 7;
	sys->print("%d\n", <-get);
	put <-= -7;
	sys->print("%d\n", <-get);
	name <-= ("four", 10.0);
	sys->print("%d\n", <-get);
	quit <-= nil;
	sys->print("%s\n", <-quit);
	ready := chan[1] of string;
	for(i := 0; i < 3; i++)
		alt {
		n := <-get =>
			sys->print("impossible %d\n", n);
		s := <-ready =>
			sys->print("got %s\n", s);
		* =>
			sys->print("nothing ready\n");
			ready <-= "one";
		}
	spawn chooser(put, get, quit);
	alt {
	n := <-get =>
		sys->print("received %d\n", n);
	<-name =>
		sys->print("impossible\n");
	}
	sys->print("%s\n", <-quit);
	alt {
	<-put =>
		sys->print("offer still open\n");
	* =>
		sys->print("offer withdrawn\n");
	}
	left := chan[200] of int;
	right := chan[200] of int;
	(l, r) := (0, 0);
	for(i = 0; i < 200; i++)
		alt {
		left <-= i => l++;
		right <-= i => r++;
		}
	sys->print("%d sends, both arms used %d\n", l + r, l > 0 && r > 0);
}
