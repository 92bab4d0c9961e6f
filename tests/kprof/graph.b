# A graph that grows, with edges at random, so that marking misses the caches. None of it dies.
# usage: graph [NODES]
implement Graph;

include "sys.m";
include "draw.m";

Graph: module {
	init: fn(nil: ref Draw->Context, argv: list of string);
};

Node: adt {
	left, right: cyclic ref Node;
	name: string;
};

seed := 1;

init(nil: ref Draw->Context, argv: list of string)
{
	count := 4000000;
	if(tl argv != nil)
		count = int hd tl argv;
	nodes := array[count] of ref Node;
	nodes[0] = ref Node(nil, nil, nil);
	for(i := 1; i < count; i++) {
		nodes[i] = ref Node(nodes[below(i)], nil, string i);
		nodes[below(i)].right = nodes[i];
	}
}

below(bound: int): int
{
	seed = seed * 1664525 + 1013904223;
	return ((seed >> 4) & 16r0FFFFFFF) % bound;
}
