implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "daytime.m";
	daytime: Daytime;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	daytime = load Daytime Daytime->PATH;
	sys->fprint(sys->create("/env/timezone", Sys->OWRITE, 8r666),
		"EST -18000 EDT -14400\n9943200 25664400\n");

	for(l := list of {0, -1, 951782400, 978307199, 2147483647}; l != nil; l = tl l) {
		tm := daytime->gmt(hd l);
		sys->print("%s, day %d, %d\n", daytime->text(tm), tm.yday, daytime->tm2epoch(tm));
	}
	sys->print("%s\n", daytime->text(daytime->local(86400)));
	sys->print("%s\n", daytime->text(daytime->local(15000000)));
	sys->print("%s, %s\n", daytime->filet(100000, 86400), daytime->filet(100000000, 86400));

	dates := list of {
		"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT",
		"Sun Nov  6 08:49:37 GMT 1994", "Sun Nov 6 03:49:37 EST 1994", "6 Nov 1994 10:19:37 +0130",
		"30 Feb 1994 08:49", "6 Nov 1994 24:00", "6 Nov 1994", "tomorrow"
	};
	for(; dates != nil; dates = tl dates)
		if((parsed := daytime->string2tm(hd dates)) == nil)
			sys->print("nil ");
		else
			sys->print("%d ", daytime->tm2epoch(parsed));
	sys->print("%d %d\n", daytime->now() > 1000000000, len daytime->time());
}
