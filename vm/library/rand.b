implement Rand;

include "rand.m";

state := big 0;

init(seed: int)
{
	state = big seed;
}

# The high half of a 64-bit linear congruential generator, with Knuth's MMIX constants.
next(): big
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 32) & 16rFFFFFFFF;
}

rand(bound: int): int
{
	if(bound <= 0)
		return 0;
	return int ((next() * big bound) >> 32);
}

bigrand(bound: big): big
{
	if(bound <= big 0)
		return big 0;
	high := next();
	return ((high << 31) | (next() >> 1)) % bound;
}
