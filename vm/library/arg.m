# Command-line options of one letter, as in `-v -n 3 -ofile`.

Arg: module
{
	PATH: con "/dis/lib/arg.dis";

	init: fn(argv: list of string);
	progname: fn(): string;
	opt: fn(): int;	# the next letter, or 0
	arg: fn(): string;	# the option's argument, or nil
	earg: fn(): string;	# the option's argument, or usage()
	argv: fn(): list of string;	# takes what follows the options
	setusage: fn(synopsis: string);	# nil makes usage silent
	usage: fn();	# prints the synopsis and raises "fail:usage"
};
