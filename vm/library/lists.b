implement Lists;

include "lists.m";

# Nothing here is recursive, so a long list needs no deep stack.

combine[T](l: list of T, l2: list of T): list of T
{
	for(; l != nil; l = tl l)
		l2 = hd l :: l2;
	return l2;
}

reverse[T](l: list of T): list of T
{
	none: list of T;
	return combine(l, none);
}

concat[T](l: list of T, l2: list of T): list of T
{
	return combine(reverse(l), l2);
}

append[T](l: list of T, x: T): list of T
{
	return concat(l, x :: nil);
}

last[T](l: list of T): T
{
	while(tl l != nil)
		l = tl l;
	return hd l;
}

pair[T1, T2](l1: list of T1, l2: list of T2): list of (T1, T2)
{
	pairs: list of (T1, T2);
	l1 = reverse(l1);
	for(l2 = reverse(l2); l1 != nil || l2 != nil; l2 = tl l2) {
		pairs = (hd l1, hd l2) :: pairs;
		l1 = tl l1;
	}
	return pairs;
}

unpair[T1, T2](l: list of (T1, T2)): (list of T1, list of T2)
{
	firsts: list of T1;
	seconds: list of T2;
	for(; l != nil; l = tl l) {
		(first, second) := hd l;
		firsts = first :: firsts;
		seconds = second :: seconds;
	}
	return (reverse(firsts), reverse(seconds));
}

map[T](f: ref fn(x: T): T, l: list of T): list of T
{
	results: list of T;
	for(; l != nil; l = tl l)
		results = f(hd l) :: results;
	return reverse(results);
}

partition[T](p: ref fn(x: T): int, l: list of T): (list of T, list of T)
{
	passed, failed: list of T;
	for(; l != nil; l = tl l)
		if(p(hd l))
			passed = hd l :: passed;
		else
			failed = hd l :: failed;
	return (reverse(passed), reverse(failed));
}

filter[T](p: ref fn(x: T): int, l: list of T): list of T
{
	(passed, nil) := partition(p, l);
	return passed;
}

allsat[T](p: ref fn(x: T): int, l: list of T): int
{
	while(l != nil && p(hd l))
		l = tl l;
	return l == nil;
}

anysat[T](p: ref fn(x: T): int, l: list of T): int
{
	while(l != nil && !p(hd l))
		l = tl l;
	return l != nil;
}

find[T](x: T, l: list of T): list of T for { T => eq: fn(a, b: T): int; }
{
	while(l != nil && !T.eq(x, hd l))
		l = tl l;
	return l;
}

ismember[T](x: T, l: list of T): int for { T => eq: fn(a, b: T): int; }
{
	return find(x, l) != nil;
}

delete[T](x: T, l: list of T): list of T for { T => eq: fn(a, b: T): int; }
{
	before: list of T;
	for(rest := l; rest != nil; rest = tl rest) {
		if(T.eq(x, hd rest))
			return combine(before, tl rest);
		before = hd rest :: before;
	}
	return l;
}
