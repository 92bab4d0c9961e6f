# The benchmark suite: suite [-o | -s | -q] [-n COUNT] [-l OBJECTS] TEST...
#
# Each test prints one line, in microseconds; with -q it prints and keeps nothing, for a tool that
# watches. BASE is bench.src's. The exception "fail:interrupted" ends a test early, and its line
# then holds what was observed until then.
implement Suite;

include "sys.m";
include "draw.m";
include "bufio.m";
include "sample.m";
include "bench.m";

sys: Sys;
bench: Bench;
bufio: Bufio;
samples: Samples;
Iobuf: import bufio;
Sample: import samples;

Suite: module {
	init: fn(nil: ref Draw->Context, argv: list of string);
};

Base: module {
	PATH: con "/dis/lib/bench.dis";
	observe: fn(s: ref Samples->Sample, nrep: int);
};

Empty: module {
	PATH: con "/dis/lib/suite-empty.dis";
	nothing: fn();
};

# Does its operation this many times, and gives the nanoseconds between two timestamps.
Timing: type ref fn(times: int): big;

LIVE: con 200000;	# objects
SHORTEST: con big 400;	# ns; a shorter observation would be coarse, so its operation is repeated
MOST_TIMES: con 4096;
TRIALS: con 200;
ROOM: con 1000000;	# observations held at a time with -q
PS: con big 1000;	# in a nanosecond. All tests but BASE keep picoseconds.

empty: Empty;
ping, pong, quiet: chan of int;
near, far, null, ctl: ref Sys->FD;
one: array of byte;

init(nil: ref Draw->Context, argv: list of string)
{
	{
		main(argv);
	} exception {
	"fail:interrupted" =>
		;	# before any observation
	}
}

main(argv: list of string)
{
	sys = load Sys Sys->PATH;
	bench = load Bench Bench->PATH;
	bufio = load Bufio Bufio->PATH;
	samples = load Samples Samples->PATH;

	(form, count, live) := ("-s", 1000, LIVE);
	for(argv = tl argv; argv != nil && len hd argv == 2 && (hd argv)[0] == '-'; argv = tl argv)
		case hd argv {
		"-s" or "-o" or "-q" =>
			form = hd argv;
		"-n" =>
			count = number(argv = tl argv, 1);
		"-l" =>
			live = number(argv = tl argv, 0);
		* =>
			usage();
		}
	if(argv == nil)
		usage();

	sys->bind("#x", "/dev", Sys->MBEFORE);
	ctl = open("/dev/bctl", Sys->OWRITE);
	command("live " + string live);
	out := bufio->fopen(sys->fildes(1), Bufio->OWRITE);
	for(; argv != nil; argv = tl argv)
		if(form == "-q")
			runquietly(hd argv, count);
		else
			report(out, hd argv, collect(hd argv, count), form == "-s");
}

collect(test: string, count: int): ref Sample
{
	s := Sample.new(count);
	{
		run(test, s, count);
	} exception {
	"fail:interrupted" =>
		;
	}
	return s;
}

runquietly(test: string, count: int)
{
	s := Sample.new(ROOM);
	for(; count > ROOM; count -= ROOM){
		run(test, s, ROOM);
		s.n = 0;
	}
	run(test, s, count);
}

number(args: list of string, least: int): int
{
	if(args == nil || int hd args < least || string int hd args != hd args)
		usage();
	return int hd args;
}

usage()
{
	sys->fprint(sys->fildes(2), "usage: suite [-o | -s | -q] [-n COUNT] [-l OBJECTS] TEST...\n");
	raise "fail:usage";
}

run(test: string, s: ref Sample, count: int)
{
	case test {
	"BASE" =>
		base := load Base Base->PATH;
		base->observe(s, count);
	"XSTAMP" =>
		stamps(s, count);
	"SLEEP0" =>
		observe(s, count, sleeps, nothing);
	"CALL" =>
		observe(s, count, calls, nothing);
	"MCALL" =>
		empty = load Empty Empty->PATH;
		observe(s, count, modulecalls, nothing);
	"SPAWN" =>
		ping = chan of int;
		observe(s, count, spawns, nothing);
	"CHAN" =>
		startpartner();
		observe(s, count, roundtrips, nothing);
	"ALT" =>
		startpartner();
		observe(s, count, alts, nothing);
	"ALLOC" =>
		observe(s, count, allocations, nothing);
	"PIPE" =>
		startecho();
		observe(s, count, pipetrips, nothing);
		near = nil;
	"LOAD" =>
		observe(s, count, loads, nothing);
	"GCSCHED" =>
		fromdevice(s, count, "gc sched", 1000);
	"GCIDLE" =>
		fromdevice(s, count, "gc idle", 1);
	"GCACQUIRE" =>
		null = open("/dev/null", Sys->OREAD);
		one = array[1] of byte;
		observe(s, count, releasingreads, holdingreads);
	* =>
		sys->fprint(sys->fildes(2), "suite: there is no test %s\n", test);
		raise "fail:usage";
	}
}

# Observes `timing`, net of the least that `blank` takes with as many turns of its loop.
observe(s: ref Sample, count: int, timing, blank: Timing)
{
	times := 1;
	while(times < MOST_TIMES && least(timing, times) < SHORTEST)
		times *= 2;
	floor := least(blank, times);
	for(i := 0; i < count; i++){
		ns := timing(times) - floor;
		if(ns < big 0)
			ns = big 0;
		s.add(ns * PS / big times);
	}
}

least(timing: Timing, times: int): big
{
	best := timing(times);
	for(i := 1; i < TRIALS; i++)
		if((ns := timing(times)) < best)
			best = ns;
	return best;
}

# BASE with $Bench as the clock. Nothing is subtracted: this is what the others subtract.
stamps(s: ref Sample, count: int)
{
	for(i := 0; i < count; i++){
		t0 := bench->nanosec();
		t1 := bench->nanosec();
		s.add((t1-t0) * PS);
	}
}

nothing(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		;
	return bench->nanosec() - t;
}

sleeps(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		sys->sleep(0);
	return bench->nanosec() - t;
}

local()
{
}

calls(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		local();
	return bench->nanosec() - t;
}

modulecalls(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		empty->nothing();
	return bench->nanosec() - t;
}

child()
{
	ping <-= 1;
}

spawns(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0){
		spawn child();
		<-ping;
	}
	return bench->nanosec() - t;
}

startpartner()
{
	ping = chan of int;
	pong = chan of int;
	quiet = chan of int;
	spawn partner(ping, pong);
}

partner(in, out: chan of int)
{
	for(;;)
		out <-= <-in;
}

roundtrips(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0){
		ping <-= 1;
		<-pong;
	}
	return bench->nanosec() - t;
}

alts(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0){
		ping <-= 1;
		alt {
		<-pong =>
			;
		<-quiet =>
			;
		}
	}
	return bench->nanosec() - t;
}

allocations(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		one = array[128] of byte;
	return bench->nanosec() - t;
}

startecho()
{
	ends := array[2] of ref Sys->FD;
	if(sys->pipe(ends) < 0)
		raise sys->sprint("cannot make a pipe: %r");
	(near, far) = (ends[0], ends[1]);
	one = array[1] of byte;
	spawn echo(far);
}

echo(fd: ref Sys->FD)
{
	buf := array[1] of byte;
	while(sys->read(fd, buf, 1) == 1)
		sys->write(fd, buf, 1);
}

pipetrips(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0){
		sys->write(near, one, 1);
		sys->read(near, one, 1);
	}
	return bench->nanosec() - t;
}

loads(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		empty = load Empty Empty->PATH;
	return bench->nanosec() - t;
}

# These two differ only in that the first releases the interpreter, and must acquire it again.
releasingreads(times: int): big
{
	t := bench->nanosec();
	while(times-- > 0)
		sys->read(null, one, 1);
	return bench->nanosec() - t;
}

holdingreads(times: int): big
{
	fd := ref Bench->FD(null.fd);
	t := bench->nanosec();
	while(times-- > 0)
		bench->read(fd, one, 1);
	return bench->nanosec() - t;
}

# The device times the collector itself. Asking for a batch at a time lets an interrupt through.
fromdevice(s: ref Sample, count: int, request: string, batch: int)
{
	for(; count > 0; count -= batch){
		if(batch > count)
			batch = count;
		command(request + " " + string batch);
		line := bufio->fopen(open("/dev/bdata", Sys->OREAD), Bufio->OREAD).gets('\n');
		(nil, words) := sys->tokenize(line, " \n");
		for(words = tl words; words != nil; words = tl words)
			s.add(big (real hd words * 1e6));
	}
}

open(path: string, mode: int): ref Sys->FD
{
	fd := sys->open(path, mode);
	if(fd == nil)
		raise sys->sprint("cannot open %s: %r", path);
	return fd;
}

command(text: string)
{
	if(sys->fprint(ctl, "%s", text) < 0)
		raise sys->sprint("/dev/bctl: %s: %r", text);
}

report(out: ref Iobuf, test: string, s: ref Sample, summary: int)
{
	if(s.n == 0)
		return;
	if(summary)
		out.puts(test + ":summary:Sample:n:Time:us ");
	else if(test == "GCSCHED")
		out.puts(test + ":1d:Observation:n:Time:us ");
	else
		out.puts(test + ":1l:Observation:n:Time:us ");
	out.flush();	# shows whoever would interrupt that the test is over

	if(test == "BASE" && summary)
		out.puts(s.str());
	else if(test == "BASE")
		s.obs(out);
	else if(summary){
		(n, mean, min, max, std) := s.stat();
		out.puts(string n + " " + micro(big mean) + " " + micro(min) + " " + micro(max));
		out.puts(" " + micro(big std));
	}else{
		out.puts(micro(s.values[0]));
		for(i := 1; i < s.n; i++)
			out.puts(" " + micro(s.values[i]));
	}
	out.puts("\n");
	out.flush();
}

# Picoseconds as microseconds, to a hundredth of a nanosecond and without trailing zeros.
micro(ps: big): string
{
	UNIT: con big 100000;
	units := (ps + big 5) / big 10;
	fraction := string (UNIT + units % UNIT);
	for(n := len fraction; n > 1 && fraction[n-1] == '0'; n--)
		;
	if(n == 1)
		return string (units / UNIT);
	return string (units / UNIT) + "." + fraction[1:n];
}
