# Constant cyclic garbage beside live objects, half in one array and half in one list.
# usage: rings [RINGS [OBJECTS]]
implement Rings;

include "sys.m";
include "draw.m";

Rings: module {
	init: fn(nil: ref Draw->Context, argv: list of string);
};

Node: adt {
	next: cyclic ref Node;
	value: int;
};

table: array of ref Node;
chain: ref Node;

init(nil: ref Draw->Context, argv: list of string)
{
	(rings, objects) := (20000000, 5000000);
	if((argv = tl argv) != nil)
		(rings, argv) = (int hd argv, tl argv);
	if(argv != nil)
		objects = int hd argv;
	table = array[objects / 2] of ref Node;
	for(i := 0; i < len table; i++) {
		table[i] = ref Node(nil, i);
		chain = ref Node(chain, i);
	}
	for(i = 0; i < rings; i++)
		litter(i);
}

litter(value: int)
{
	first := ref Node(nil, value);
	first.next = ref Node(first, value);
}
