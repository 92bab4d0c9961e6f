# A class is a set of characters, such as "a-zA-Z_"; "^" in front gives all the others.

String: module
{
	PATH: con "/dis/lib/string.dis";

	in: fn(c: int, class: string): int;
	take, drop: fn(s, class: string): string;	# the longest start within the class; what follows it
	splitl: fn(s, class: string): (string, string);	# before the first of the class, or at the end
	splitr: fn(s, class: string): (string, string);	# after the last of the class, or at the start
	splitstrl, splitstrr: fn(s, wanted: string): (string, string);	# likewise, for a whole string
	prefix: fn(start, s: string): int;
	tolower, toupper: fn(s: string): string;

	# The number and the rest. With base 0 the text may name its own, as in 16rFF.
	toint: fn(s: string, base: int): (int, string);
	tobig: fn(s: string, base: int): (big, string);
	toreal: fn(s: string, base: int): (real, string);

	append: fn(s: string, words: list of string): list of string;
	quoted: fn(words: list of string): string;
	quotedc: fn(words: list of string, class: string): string;	# also quotes for the class
	unquoted: fn(s: string): list of string;
};
