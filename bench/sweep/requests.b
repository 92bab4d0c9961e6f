# A request loop with a heap to tune the collector for: requests KIND COUNT [RATE]
#
# Each call of serve replaces a part of the heap, and leaves a cycle behind. With RATE the program
# times itself, and prints the latency of its last three quarters at that many arrivals a second,
# in nanoseconds, and its throughput.
implement Requests;

include "sys.m";
	sys: Sys;
include "draw.m";
include "bench.m";

Requests: module { init: fn(nil: ref Draw->Context, argv: list of string); };

Node: adt { next, back: cyclic ref Node; name: string; body: array of byte; };

table: array of ref Node;
length, bytes, effort: int;	# of a ring; of each node's body; turns of other work
seed := 1;

init(nil: ref Draw->Context, argv: list of string)
{
	sys = load Sys Sys->PATH;
	if(len argv < 3)
		raise "usage: requests small|sessions|buffers COUNT [RATE]";
	slots: int;
	case hd tl argv {
	"small" =>
		(slots, length, bytes, effort) = (60000, 2, 0, 10);
	"sessions" =>
		(slots, length, bytes, effort) = (10000, 16, 0, 200);
	"buffers" =>
		(slots, length, bytes, effort) = (4000, 4, 900, 1000);
	* =>
		raise "no such kind";
	}
	table = array[slots] of {* => ring()};
	count := int hd tl tl argv;
	if(len argv > 3)
		measure(count, real hd tl tl tl argv);
	else
		while(count-- > 0)
			serve();
}

ring(): ref Node
{
	first := last := ref Node(nil, nil, nil, nil);
	for(i := 1; i < length; i++){
		last = last.next = ref Node(nil, last, string i, nil);
		if(bytes > 0)
			last.body = array[bytes] of byte;
	}
	last.next = first;
	return first;
}

serve()
{
	for(i := 0; i < effort; i++)
		seed = (seed * 1103515245 + 12345) & 16r7FFFFFFF;
	table[(seed >> 8) % len table] = ring();
}

# The times go into a histogram, since an array of them would change the heap.
measure(count: int, rate: real)
{
	bench := load Bench Bench->PATH;
	counts := array[2000] of {* => 0};
	(wait, busy, kept) := (0.0, 0.0, 0);
	for(i := 0; i < count; i++){
		began := bench->nanosec();
		serve();
		ns := real (bench->nanosec() - began);
		if(i < count / 4)
			continue;
		counts[bucket(wait + ns)]++;
		busy += ns;
		kept++;
		if((wait += ns - 1e9 / rate) < 0.0)
			wait = 0.0;
	}
	sys->print("%.0f %.0f %.0f\n", quantile(counts, kept / 2), quantile(counts, kept - kept / 100),
		1e9 * real kept / busy);
}

# Sixteen to an octave.
bucket(ns: real): int
{
	for(octave := 0; ns >= 32.0; octave++)
		ns /= 2.0;
	return 16 * octave + int (ns - 0.5);
}

quantile(counts: array of int, rank: int): real
{
	for(i := 0; (rank -= counts[i]) > 0; i++)
		;
	return (real (16 + i % 16) + 0.5) * 2.0 ** (i / 16 - 1);
}
