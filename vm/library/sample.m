# A benchmark's observations. Include bufio.m first, then:
#	samples: Samples;
#	Sample: import samples;
#	samples = load Samples Samples->PATH;

Samples: module
{
	PATH: con "/dis/lib/sample.dis";

	Sample: adt {
		values: array of big;
		n: int;

		new: fn(room: int): ref Sample;	# add allocates only once there are more than this
		add: fn(s: self ref Sample, value: big);
		stat: fn(s: self ref Sample): (int, real, big, big, real);	# n, mean, min, max, std
		str: fn(s: self ref Sample): string;	# the same five
		obs: fn(s: self ref Sample, out: ref Bufio->Iobuf);	# all values, with spaces between
	};
};
