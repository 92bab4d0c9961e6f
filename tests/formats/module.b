implement Sample;

include "sys.m";
include "draw.m";

Sample: module { init: fn(nil: ref Draw->Context, argv: list of string); };

names := array[] of {"one", "two"};
half := 0.5;
large := big 1 << 40;

init(nil: ref Draw->Context, argv: list of string)
{
	sys := load Sys Sys->PATH;
	case len argv {
	1 =>
		sys->print("%s %.1f %bd ", names[1], half, large);
	* =>
		exit;
	}
	{
		raise "fail:here";
	} exception {
	"fail:*" =>
		sys->print("caught\n");
	}
	raise "the end";
}
