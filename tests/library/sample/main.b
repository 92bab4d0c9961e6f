implement Main;

include "sys.m";
	sys: Sys;
include "draw.m";
include "bufio.m";
	bufio: Bufio;
	Iobuf: import bufio;
include "sample.m";
	samples: Samples;
	Sample: import samples;

Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };

init(nil: ref Draw->Context, nil: list of string)
{
	sys = load Sys Sys->PATH;
	bufio = load Bufio Bufio->PATH;
	samples = load Samples Samples->PATH;

	s := Sample.new(2);
	sys->print("%s\n", s.str());
	s.add(big 2);
	sys->print("%s\n", s.str());
	for(l := list of {4, 4, 4, 5, 5, 7, 9}; l != nil; l = tl l)
		s.add(big hd l);
	base: big;
	(nil, nil, base, nil, nil) = s.stat();
	sys->print("%s, base %bd\n", s.str(), base);
	out := bufio->fopen(sys->fildes(1), Bufio->OWRITE);
	s.obs(out);
	out.puts("\n");
	out.flush();

	s = Sample.new(10000);
	for(i := 0; i < 10000; i++)
		s.add((big 1 << 40) + big (i % 2));
	out = bufio->create("many", Bufio->OWRITE, 8r666);
	s.obs(out);
	sys->print("%s, %bd bytes\n", s.str(), out.offset());
}
