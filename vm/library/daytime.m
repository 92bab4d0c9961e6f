# Dates. A time is a number of seconds since the start of 1970, GMT.

Daytime: module
{
	PATH: con "/dis/lib/daytime.dis";

	# As C's struct tm: mon, wday and yday count from 0, mday from 1 and year from 1900.
	Tm: adt {
		sec, min, hour, mday, mon, year, wday, yday: int;
		zone: string;
		tzoff: int;	# seconds east of GMT
	};

	now: fn(): int;
	gmt, local: fn(time: int): ref Tm;
	tm2epoch: fn(tm: ref Tm): int;
	text: fn(tm: ref Tm): string;	# "Sun Nov 06 08:49:37 GMT 1994"
	time: fn(): string;	# text(local(now()))
	filet: fn(now, time: int): string;	# "Nov 06 08:49", or "Nov 06  1994" after half a year
	string2tm: fn(date: string): ref Tm;	# reads text's form, RFC 822 and RFC 850; else nil
};
