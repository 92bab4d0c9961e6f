# 100,000 threads in a ring pass a token round ten times.
implement Ring;

include "sys.m";
	sys: Sys;
include "draw.m";

Ring: module
{
	init: fn(nil: ref Draw->Context, nil: list of string);
};

Threads: con 100000;
Laps: con 10;

relay(from, onward: chan of int)
{
	for(;;)
		onward <-= <-from + 1;
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	first := last := chan of int;
	for(i := 0; i < Threads; i++){
		next := chan of int;
		spawn relay(last, next);
		last = next;
	}
	token := 0;
	for(i = 0; i < Laps; i++){
		first <-= token;
		token = <-last;
	}
	sys->print("%d\n", token);
}
