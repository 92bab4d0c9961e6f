implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "arg.m";
	arg: Arg;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

parse(line: string)
{
	arg->init(sys->tokenize(line, " ").t1);
	arg->setusage("prog [-f file]");
	sys->print("%s:", arg->progname());
	{
		while((c := arg->opt()) != 0)
			case c {
			'f' =>	sys->print(" f=%s", arg->earg());
			'g' =>	sys->print(" g=%s", arg->arg());
			* =>	sys->print(" %c", c);
			}
	} exception e {
	"fail:*" =>
		sys->print(" %s", e);
	}
	for(l := arg->argv(); l != nil; l = tl l)
		sys->print(" <%s>", hd l);
	if(arg->argv() != nil)
		sys->print(" argv gave the words twice");
	sys->print("\n");
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	arg = load Arg Arg->PATH;
	parse("one -bc -ffile a -b");
	parse("two -bf file -z -- -bc");
	parse("three - -b");
	parse("four -g");
	parse("five -f");
}
