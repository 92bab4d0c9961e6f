implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "string.m";
	str: String;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

two(parts: (string, string))
{
	sys->print("[%s|%s]", parts.t0, parts.t1);
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	str = load String String->PATH;

	sys->print("%d%d%d%d%d\n", str->in('c', "a-z"), str->in('c', "^a-z"), str->in('-', "-a"),
		str->in('-', "a-"), str->in('a', ""));
	two((str->take("abc12", "a-z"), str->drop("abc12", "a-z")));
	two(str->splitl("a/b/c", "/"));
	two(str->splitr("a/b/c", "/"));
	two(str->splitl("abc", "/"));
	two(str->splitr("abc", "/"));
	sys->print("\n");
	two(str->splitstrl("a::b::c", "::"));
	two(str->splitstrr("a::b::c", "::"));
	two(str->splitstrl("abc", "cd"));
	two(str->splitstrr("abc", "cd"));
	two((str->tolower("AbZ9"), str->toupper("aBz9")));
	sys->print(" %d%d\n", str->prefix("ab", "abc"), str->prefix("abcd", "abc"));

	for(l := list of {(" -42x", 10), ("ff", 16), ("16rFFg", 0), ("16r", 0), ("x", 10), ("1", 37)};
	    l != nil; l = tl l) {
		(n, rest) := str->toint((hd l).t0, (hd l).t1);
		two((string n, rest));
	}
	sys->print(" %bd\n", str->tobig("9007199254740993", 10).t0);
	for(t := list of {"-1.25e2x", "2r1.1e3", "7e", ".", "0.1"}; t != nil; t = tl t) {
		(x, rest) := str->toreal(hd t, 0);
		two((sys->sprint("%.2f", x), rest));
	}
	nan := str->toreal("NaN", 10).t0;
	sys->print(" %d%d\n", str->toreal(" -Infinity", 10).t0 < -1e308, nan != nan);

	text := str->quoted(str->append("it's", list of {"a", "b c", ""}));
	sys->print("%s %s\n", text, str->quotedc("a*" :: "b" :: nil, "*"));
	for(t = str->unquoted("  " + text + " x'y z'\n"); t != nil; t = tl t)
		sys->print("<%s>", hd t);
	sys->print("\n");
}
