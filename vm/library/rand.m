# A seeded generator: from 0 up to but not including the bound. It has 53 bits.
# Not for cryptography.

Rand: module
{
	PATH: con "/dis/lib/rand.dis";

	init: fn(seed: int);
	rand: fn(bound: int): int;
	bigrand: fn(bound: big): big;
};
