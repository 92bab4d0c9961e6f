implement Work;

include "sys.m";
	sys: Sys;
include "draw.m";

Work: module
{
	init: fn(nil: ref Draw->Context, argv: list of string);
};

init(nil: ref Draw->Context, argv: list of string)
{
	sys = load Sys Sys->PATH;
	n := int hd tl argv;
	done := chan of int;
	spawn worker(n, done);
	spawn worker(n, done);
	sum := <-done + <-done;
	if(n > 12)
		sum += len gather(100);
	sys->print("sum %d </script> =cmd()\n", sum);
}

worker(n: int, done: chan of int)
{
	done <-= fib(n);
}

fib(n: int): int
{
	if(n < 2)
		return n;
	return fib(n-1) + fib(n-2);
}

gather(n: int): list of int
{
	l: list of int;
	while(n-- > 0)
		l = n :: l;
	return l;
}
