# The paper's loop of two timestamps, beside live objects.
# usage: base [TURNS [OBJECTS [DUMP]]]
# With DUMP, it profiles its own loop through #T, and copies /dev/kpdata to that file.
implement Base;

include "sys.m";
	sys: Sys;
include "draw.m";

Base: module {
	init: fn(nil: ref Draw->Context, argv: list of string);
};

Node: adt {
	next: cyclic ref Node;
	value: int;
};

live: ref Node;
tsfd: ref Sys->FD;

init(nil: ref Draw->Context, argv: list of string)
{
	sys = load Sys Sys->PATH;
	(turns, objects, dump) := (3000000, 200000, "");
	if((argv = tl argv) != nil)
		(turns, argv) = (int hd argv, tl argv);
	if(argv != nil)
		(objects, argv) = (int hd argv, tl argv);
	if(argv != nil)
		dump = hd argv;
	for(i := 0; i < objects; i++)
		live = ref Node(live, i);
	sys->bind("#x", "/dev", Sys->MBEFORE);
	sys->bind("#T", "/dev", Sys->MBEFORE);
	tsfd = sys->open("/dev/busec", Sys->OREAD);

	if(dump != nil)
		control("startclr");
	total := big 0;
	for(i = 0; i < turns; i++) {
		t0 := tstamp();
		total += tstamp() - t0;
	}
	if(dump != nil) {
		control("stop");
		copy("/dev/kpdata", dump);
	}
}

tstamp(): big
{
	buf := array[128] of byte;
	n := sys->read(tsfd, buf, len buf);
	if(n < 0)
		raise sys->sprint("cannot read the clock: %r");
	return big string buf[0:n];
}

control(command: string)
{
	if(sys->fprint(sys->open("/dev/kpctl", Sys->OWRITE), "%s", command) < 0)
		raise sys->sprint("cannot write to kpctl: %r");
}

copy(source, target: string)
{
	in := sys->open(source, Sys->OREAD);
	out := sys->create(target, Sys->OWRITE, 8r666);
	buf := array[Sys->ATOMICIO] of byte;
	while((n := sys->read(in, buf, len buf)) > 0)
		if(sys->write(out, buf, n) != n)
			raise sys->sprint("cannot write to %s: %r", target);
}
