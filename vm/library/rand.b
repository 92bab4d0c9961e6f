implement Rand;

include "rand.m";

state := big 0;

init(seed: int)
{
	state = big seed;
}

# The multiplier and increment are those of the C standard's example, so a seed gives Inferno's numbers.
bigrand(bound: big): big
{
	state = state * big 1103515245 + big 12345;
	if(bound <= big 0)
		return big 0;
	return (state >> 10 & (big 1 << 53) - big 1) % bound;
}

rand(bound: int): int
{
	return int bigrand(big bound);
}
