implement Tables;

include "tables.m";

DEFAULT_SLOTS: con 13;

slots_for(wanted: int): int
{
	if(wanted <= 0)
		return DEFAULT_SLOTS;
	return wanted;
}

slot(key, slots: int): int
{
	return (key & 16r7FFFFFFF) % slots;
}

hash(s: string, slots: int): int
{
	h := 0;
	for(i := 0; i < len s; i++)
		h = 65599 * h + s[i];
	return slot(h, slots);
}

Table[T].new(slots: int, nilval: T): ref Table[T]
{
	return ref Table[T](array[slots_for(slots)] of list of (int, T), nilval);
}

Table[T].find(t: self ref Table[T], key: int): T
{
	for(l := t.items[slot(key, len t.items)]; l != nil; l = tl l)
		if((hd l).t0 == key)
			return (hd l).t1;
	return t.nilval;
}

Table[T].add(t: self ref Table[T], key: int, x: T): int
{
	i := slot(key, len t.items);
	for(l := t.items[i]; l != nil; l = tl l)
		if((hd l).t0 == key)
			return 0;
	t.items[i] = (key, x) :: t.items[i];
	return 1;
}

Table[T].del(t: self ref Table[T], key: int): int
{
	i := slot(key, len t.items);
	kept: list of (int, T);
	found := 0;
	for(l := t.items[i]; l != nil; l = tl l)
		if((hd l).t0 == key)
			found = 1;
		else
			kept = hd l :: kept;
	t.items[i] = kept;
	return found;
}

Strhash[T].new(slots: int, nilval: T): ref Strhash[T]
{
	return ref Strhash[T](array[slots_for(slots)] of list of (string, T), nilval);
}

Strhash[T].find(t: self ref Strhash[T], key: string): T
{
	for(l := t.items[hash(key, len t.items)]; l != nil; l = tl l)
		if((hd l).t0 == key)
			return (hd l).t1;
	return t.nilval;
}

Strhash[T].add(t: self ref Strhash[T], key: string, x: T)
{
	i := hash(key, len t.items);
	t.items[i] = (key, x) :: t.items[i];
}

Strhash[T].del(t: self ref Strhash[T], key: string)
{
	i := hash(key, len t.items);
	kept, in_order: list of (string, T);
	for(l := t.items[i]; l != nil; l = tl l)
		if((hd l).t0 != key)
			kept = hd l :: kept;
	for(; kept != nil; kept = tl kept)
		in_order = hd kept :: in_order;
	t.items[i] = in_order;
}
