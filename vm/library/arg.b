implement Arg;

include "sys.m";
include "arg.m";

program, synopsis: string;
words: list of string;	# not yet looked at
letters: string;	# the rest of the word that opt is in
is_silent: int;	# the synopsis was set to nil

init(argv: list of string)
{
	(program, words, letters) = (nil, nil, nil);
	if(argv != nil)
		(program, words) = (hd argv, tl argv);
}

progname(): string
{
	return program;
}

opt(): int
{
	if(letters == nil) {
		if(words == nil || len hd words < 2 || (hd words)[0] != '-')
			return 0;
		word := hd words;
		words = tl words;
		if(word == "--")
			return 0;
		letters = word[1:];
	}
	letter := letters[0];
	letters = letters[1:];
	return letter;
}

arg(): string
{
	value := letters;
	letters = nil;
	if(value == nil && words != nil) {
		value = hd words;
		words = tl words;
	}
	return value;
}

earg(): string
{
	if(letters == nil && words == nil)
		usage();
	return arg();
}

argv(): list of string
{
	rest := words;
	words = nil;
	return rest;
}

setusage(text: string)
{
	(synopsis, is_silent) = (text, text == nil);
}

usage()
{
	sys := load Sys Sys->PATH;
	if(synopsis != nil)
		sys->fprint(sys->fildes(2), "usage: %s\n", synopsis);
	else if(!is_silent)
		sys->fprint(sys->fildes(2), "%s: argument expected\n", program);
	raise "fail:usage";
}
