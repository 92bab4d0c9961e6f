implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "lists.m";
	lists: Lists;
include "tables.m";
	tables: Tables;
	Table, Strhash: import tables;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

Item: adt {
	n: int;
	eq: fn(a, b: ref Item): int;
};

Item.eq(a, b: ref Item): int
{
	return a.n == b.n;
}

show(l: list of string)
{
	for(; l != nil; l = tl l)
		sys->print("%s ", hd l);
	sys->print("|");
}

twice(s: string): string
{
	return s + s;
}

is_long(s: string): int
{
	return len s > 1;
}

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	lists = load Lists Lists->PATH;
	tables = load Tables Tables->PATH;

	l := list of {"a", "bb", "c"};
	show(lists->reverse(l));
	show(lists->append(l, "d"));
	show(lists->concat(l, l));
	show(lists->map(twice, l));
	show(lists->filter(is_long, l));
	show(lists->partition(is_long, l).t1);
	show(lists->unpair(lists->pair(l, lists->reverse(l))).t1);
	sys->print("%s %d %d %d\n", lists->last(l), lists->allsat(is_long, l), lists->anysat(is_long, l),
		len lists->combine(l, l));

	items := list of {ref Item(1), ref Item(2), ref Item(3), ref Item(2)};
	sys->print("%d %d", len lists->find(ref Item(2), items), lists->ismember(ref Item(4), items));
	for(items = lists->delete(ref Item(2), items); items != nil; items = tl items)
		sys->print(" %d", (hd items).n);
	sys->print("\n");

	t := Table[string].new(7, "none");
	for(i := -50; i < 50; i++)
		t.add(i, string i);
	sys->print("%d %s ", t.add(-3, "again"), t.find(-3));
	sys->print("%d", t.del(-3));
	sys->print("%d %s %s\n", t.del(-3), t.find(-3), t.find(4));

	h := Strhash[string].new(1, "none");
	h.add("k", "old");
	h.add("k", "new");
	h.add("other", "x");
	h.del("other");
	sys->print("%s %s\n", h.find("k"), h.find("other"));
}
