implement String;

include "string.m";

SPACE: con " \t\n";

in(c: int, class: string): int
{
	negated := class != nil && class[0] == '^';
	for(i := negated; i < len class; i++) {
		is_range := class[i] == '-' && i > negated && i + 1 < len class;
		if(!is_range && c == class[i] || is_range && c >= class[i - 1] && c <= class[i + 1])
			return !negated;
		i += is_range;
	}
	return negated;
}

# Where the first character is whose membership of the class is `member`.
first(s, class: string, member: int): int
{
	for(i := 0; i < len s && in(s[i], class) != member; i++)
		;
	return i;
}

cut(s: string, at: int): (string, string)
{
	return (s[0:at], s[at:]);
}

take(s, class: string): string
{
	return s[0:first(s, class, 0)];
}

drop(s, class: string): string
{
	return s[first(s, class, 0):];
}

splitl(s, class: string): (string, string)
{
	return cut(s, first(s, class, 1));
}

splitr(s, class: string): (string, string)
{
	for(i := len s; i > 0 && !in(s[i - 1], class); i--)
		;
	return cut(s, i);
}

occurs(wanted, s: string, at: int): int
{
	if(at + len wanted > len s)
		return 0;
	for(i := 0; i < len wanted; i++)
		if(s[at + i] != wanted[i])
			return 0;
	return 1;
}

splitstrl(s, wanted: string): (string, string)
{
	for(at := 0; at < len s && !occurs(wanted, s, at); at++)
		;
	return cut(s, at);
}

splitstrr(s, wanted: string): (string, string)
{
	for(at := len s - len wanted; at >= 0; at--)
		if(occurs(wanted, s, at))
			return cut(s, at + len wanted);
	return cut(s, 0);
}

prefix(start, s: string): int
{
	return occurs(start, s, 0);
}

shift(s: string, low, high, by: int): string
{
	for(i := 0; i < len s; i++)
		if(s[i] >= low && s[i] <= high)
			s[i] += by;
	return s;
}

tolower(s: string): string
{
	return shift(s, 'A', 'Z', 'a' - 'A');
}

toupper(s: string): string
{
	return shift(s, 'a', 'z', 'A' - 'a');
}

MAX_BASE: con 36;

# MAX_BASE if there is no digit there.
digit(s: string, at: int): int
{
	if(at < len s)
		case c := s[at] {
		'0' to '9' =>	return c - '0';
		'a' to 'z' =>	return c - 'a' + 10;
		'A' to 'Z' =>	return c - 'A' + 10;
		}
	return MAX_BASE;
}

is_at(s: string, at: int, choices: string): int
{
	return at < len s && in(s[at], choices);
}

# Gives the sign, the base, and where the digits start. The base is 0 if it is out of range.
lead(s: string, base: int): (int, int, int)
{
	at := first(s, SPACE, 0);
	sign := 1 - 2 * is_at(s, at, "-");
	at += is_at(s, at, "+-");
	if(base == 0) {
		for(end := at; end < at + 2 && digit(s, end) < 10; end++)
			base = 10 * base + digit(s, end);
		if(end > at && is_at(s, end, "r"))
			at = end + 1;
		else
			base = 10;
	}
	if(base < 2 || base > MAX_BASE)
		base = 0;
	return (sign, base, at);
}

tobig(s: string, wanted_base: int): (big, string)
{
	(sign, base, start) := lead(s, wanted_base);
	value := big 0;
	for(at := start; (d := digit(s, at)) < base; at++)
		value = value * big base + big d;
	if(at == start)
		return (big 0, s);
	return (big sign * value, s[at:]);
}

toint(s: string, base: int): (int, string)
{
	(value, rest) := tobig(s, base);
	return (int value, rest);
}

is_word(s: string, at: int, word: string): int
{
	return at + len word <= len s && tolower(s[at:at + len word]) == word;
}

# Gives the exponent that starts at `at`, if there is one, and where it ends.
exponent(s: string, at: int): (int, int)
{
	digits := at + 1 + is_at(s, at + 1, "+-");
	if(!is_at(s, at, "eE") || digit(s, digits) >= 10)
		return (0, at);
	for(end := digits; digit(s, end) < 10; end++)
		;
	return (int s[at + 1:end], end);
}

toreal(s: string, wanted_base: int): (real, string)
{
	(sign, base, start) := lead(s, wanted_base);
	if(base == 0)
		return (0.0, s);
	if(is_word(s, start, "infinity"))
		return (real sign * 1e400, s[start + len "infinity":]);
	if(is_word(s, start, "nan"))
		return (0.0 / 0.0, s[start + len "nan":]);

	if(digit(s, start) >= base)
		return (0.0, s);
	value := 0.0;
	places := has_point := 0;
	for(at := start; ; at++)
		if((d := digit(s, at)) < base) {
			value = value * real base + real d;
			places += has_point;
		} else if(!has_point && is_at(s, at, "."))
			has_point = 1;
		else
			break;
	(power, end) := exponent(s, at);
	if(base == 10)
		value = real s[start:end];	# rounds correctly
	else
		value *= real base ** (power - places);
	return (real sign * value, s[end:]);
}

reversed(words: list of string): list of string
{
	result: list of string;
	for(; words != nil; words = tl words)
		result = hd words :: result;
	return result;
}

append(s: string, words: list of string): list of string
{
	return reversed(s :: reversed(words));
}

quote(word, class: string): string
{
	if(word != nil && first(word, SPACE + "'", 1) == len word && first(word, class, 1) == len word)
		return word;
	result := "'";
	for(i := 0; i < len word; i++) {
		if(word[i] == '\'')
			result[len result] = '\'';
		result[len result] = word[i];
	}
	return result + "'";
}

quotedc(words: list of string, class: string): string
{
	result := "";
	for(; words != nil; words = tl words) {
		result += quote(hd words, class);
		if(tl words != nil)
			result += " ";
	}
	return result;
}

quoted(words: list of string): string
{
	return quotedc(words, nil);
}

unquoted(s: string): list of string
{
	words: list of string;
	for(at := 0; at < len s; at++) {
		if(in(s[at], SPACE))
			continue;
		word := "";
		for(inside := 0; at < len s && (inside || !in(s[at], SPACE)); at++)
			if(s[at] != '\'')
				word[len word] = s[at];
			else if(inside && is_at(s, at + 1, "'"))
				word[len word] = s[++at];
			else
				inside = !inside;
		words = word :: words;
	}
	return reversed(words);
}
