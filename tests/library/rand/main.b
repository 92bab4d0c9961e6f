implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "rand.m";
	rand: Rand;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	rand = load Rand Rand->PATH;

	rand->init(7);
	first := rand->rand(1 << 30);
	sys->print("first %d\n", first);
	counts := array[10] of {* => 0};
	for(i := 0; i < 20000; i++)
		counts[rand->rand(10)]++;
	even := 1;
	for(i = 0; i < len counts; i++)
		even &= counts[i] > 1800 && counts[i] < 2200;
	high := inside := 0;
	for(i = 0; i < 1000; i++) {
		n := rand->bigrand(big 1 << 50);
		inside += n >= big 0 && n < big 1 << 50;
		high += n >= big 1 << 49;
	}
	rand->init(7);
	sys->print("repeats %d, even %d, inside %d, halves %d, zero %d\n", rand->rand(1 << 30) == first,
		even, inside, high > 400 && high < 600, rand->rand(0));
}
