implement Samples;

include "sys.m";
	sys: Sys;
include "math.m";
	math: Math;
include "bufio.m";
	bufio: Bufio;
	Iobuf: import bufio;
include "sample.m";

Sample.new(room: int): ref Sample
{
	if(room < 1)
		room = 1;
	# Writing each element now keeps the page faults out of the measurement.
	values := array[room] of big;
	for(i := 0; i < room; i += 256)
		values[i] = big 0;
	values[room - 1] = big 0;
	return ref Sample(values, 0);
}

Sample.add(s: self ref Sample, value: big)
{
	if(s.n == len s.values) {
		larger := array[2 * s.n + 1] of big;
		larger[0:] = s.values;
		s.values = larger;
	}
	s.values[s.n++] = value;
}

# The deviation is that of a sample, with n - 1 below the line.
Sample.stat(s: self ref Sample): (int, real, big, big, real)
{
	n := s.n;
	if(n == 0)
		return (0, 0.0, big 0, big 0, 0.0);
	values := s.values;
	min := max := first := values[0];
	sum := 0.0;	# of differences, which stay exact however large the values are
	for(i := 0; i < n; i++) {
		value := values[i];
		if(value < min)
			min = value;
		if(value > max)
			max = value;
		sum += real (value - first);
	}
	mean := real first + sum / real n;
	if(n == 1)
		return (n, mean, min, max, 0.0);
	squares := 0.0;
	for(i = 0; i < n; i++) {
		offset := real values[i] - mean;
		squares += offset * offset;
	}
	if(math == nil)
		math = load Math Math->PATH;
	return (n, mean, min, max, math->sqrt(squares / real (n - 1)));
}

Sample.str(s: self ref Sample): string
{
	if(sys == nil)
		sys = load Sys Sys->PATH;
	(n, mean, min, max, std) := s.stat();
	return sys->sprint("%d %.3f %bd %bd %.3f", n, mean, min, max, std);
}

Sample.obs(s: self ref Sample, out: ref Iobuf)
{
	if(bufio == nil) {
		bufio = load Bufio Bufio->PATH;
		bufio->fopen(nil, Bufio->OREAD);	# Inferno's Bufio sets itself up in its open calls
	}
	text := "";
	for(i := 0; i < s.n; i++) {
		if(i > 0)
			text[len text] = ' ';
		text += string s.values[i];
		if(len text >= Sys->ATOMICIO) {
			out.puts(text);
			text = "";
		}
	}
	out.puts(text);
}
