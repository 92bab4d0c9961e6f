implement Daytime;

include "sys.m";
	sys: Sys;
include "daytime.m";

MINUTE: con 60;
HOUR: con 60 * MINUTE;
DAY: con 24 * HOUR;
THURSDAY: con 4;	# 1 January 1970

weekdays := array[] of {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
months := array[] of {
	"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"
};
days_before := array[] of {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
rfc822_zones := array[] of {
	("EST", -5), ("EDT", -4), ("CST", -6), ("CDT", -5), ("MST", -7), ("MDT", -6), ("PST", -8), ("PDT", -7)
};

Zone: adt {
	name: string;
	offset: int;
};

standard, summer: Zone;
summers: list of (int, int);	# from and until, in standard time

need_sys()
{
	if(sys == nil)
		sys = load Sys Sys->PATH;
}

contents(path: string): string
{
	need_sys();
	bytes := array[Sys->ATOMICIO] of byte;
	if((fd := sys->open(path, Sys->OREAD)) == nil || (n := sys->readn(fd, bytes, len bytes)) <= 0)
		return nil;
	return string bytes[0:n];
}

need_zones()
{
	if(standard.name != nil)
		return;
	if((table := contents("/env/timezone")) == nil)
		table = contents("/locale/timezone");
	(n, words) := sys->tokenize(table, " \t\r\n");
	if(n == 1 && (table[0] == '/' || table[0] == '#'))
		(n, words) = sys->tokenize(contents(hd words), " \t\r\n");
	field := array[n] of string;
	for(i := 0; words != nil; words = tl words)
		field[i++] = hd words;
	standard = summer = Zone("GMT", 0);
	if(n >= 4)
		(standard, summer) = (Zone(field[0], int field[1]), Zone(field[2], int field[3]));
	for(i = 4; i + 1 < n; i += 2)
		summers = (int field[i], int field[i + 1]) :: summers;
}

now(): int
{
	need_sys();
	bytes := array[32] of byte;
	if((fd := sys->open("/dev/time", Sys->OREAD)) == nil || (n := sys->read(fd, bytes, len bytes)) <= 0)
		return 0;
	return int (big string bytes[0:n] / big 1000000);
}

# Days from the start of 1970 to the start of a month. The year is in full.
day_number(year, month: int): int
{
	leap_year := year - (month < 2);
	leap_days := leap_year / 4 - leap_year / 100 + leap_year / 400 - (1969 / 4 - 19 + 4);
	return 365 * (year - 1970) + leap_days + days_before[month];
}

weekday(day: int): int
{
	return ((day + THURSDAY) % 7 + 7) % 7;
}

in_zone(time: int, zone: Zone): ref Tm
{
	shifted := big time + big zone.offset;
	second := int ((shifted % big DAY + big DAY) % big DAY);
	day := int ((shifted - big second) / big DAY);
	for(year := 1971 + day / 365; day_number(year, 0) > day; year--)
		;
	for(month := 11; day_number(year, month) > day; month--)
		;
	return ref Tm(second % MINUTE, second % HOUR / MINUTE, second / HOUR, day - day_number(year, month) + 1,
		month, year - 1900, weekday(day), day - day_number(year, 0), zone.name, zone.offset);
}

gmt(time: int): ref Tm
{
	return in_zone(time, Zone("GMT", 0));
}

local(time: int): ref Tm
{
	need_zones();
	for(l := summers; l != nil; l = tl l) {
		(from, until) := hd l;
		if(time + standard.offset >= from && time + standard.offset < until)
			return in_zone(time, summer);
	}
	return in_zone(time, standard);
}

tm2epoch(tm: ref Tm): int
{
	month := (tm.mon % 12 + 12) % 12;
	day := day_number(tm.year + 1900 + (tm.mon - month) / 12, month) + tm.mday - 1;
	return day * DAY + tm.hour * HOUR + tm.min * MINUTE + tm.sec - tm.tzoff;
}

text(tm: ref Tm): string
{
	need_sys();
	return sys->sprint("%s %s %.2d %.2d:%.2d:%.2d %s %d", weekdays[tm.wday], months[tm.mon],
		tm.mday, tm.hour, tm.min, tm.sec, tm.zone, tm.year + 1900);
}

time(): string
{
	return text(local(now()));
}

filet(now, time: int): string
{
	tm := local(time);
	date := sys->sprint("%s %.2d", months[tm.mon], tm.mday);
	if(now - time < 180 * DAY)
		return sys->sprint("%s %.2d:%.2d", date, tm.hour, tm.min);
	return sys->sprint("%s  %d", date, tm.year + 1900);
}

# Which of the names a word begins with, in either case; or -1.
position(word: string, names: array of string): int
{
	if(len word >= 3)
		for(i := 0; i < len names; i++) {
			for(j := 0; j < 3 && (word[j] | ' ') == (names[i][j] | ' '); j++)
				;
			if(j == 3)
				return i;
		}
	return -1;
}

# -1 unless the word is all digits.
number(word: string): int
{
	for(i := 0; i < len word; i++)
		if(word[i] < '0' || word[i] > '9' || i == 4)
			return -1;
	return int word;
}

set_clock(tm: ref Tm, word: string): int
{
	(n, parts) := sys->tokenize(word, ":");
	if(n != 2 && n != 3)
		return 0;
	(tm.hour, tm.min) = (number(hd parts), number(hd tl parts));
	if(n == 3)
		tm.sec = number(hd tl tl parts);
	return tm.hour >= 0 && tm.hour < 24 && tm.min >= 0 && tm.min < 60 && tm.sec >= 0 && tm.sec <= 60;
}

# An offset, or another name for it, leaves the zone's name as GMT.
set_zone(tm: ref Tm, word: string): int
{
	if(word == "GMT" || word == "UTC" || word == "UT" || word == "Z")
		return 1;
	if(len word == 5 && (word[0] == '+' || word[0] == '-') && (n := number(word[1:])) >= 0) {
		tm.tzoff = int word / 100 * HOUR + int word % 100 * MINUTE;
		return n / 100 < 24 && n % 100 < 60;
	}
	need_zones();
	for(i := 0; i < len rfc822_zones && rfc822_zones[i].t0 != word; i++)
		;
	if(i < len rfc822_zones)
		tm.tzoff = rfc822_zones[i].t1 * HOUR;
	else if(word == standard.name)
		tm.tzoff = standard.offset;
	else if(word == summer.name)
		tm.tzoff = summer.offset;
	else
		return 0;
	tm.zone = word;
	return 1;
}

# The three forms differ in order only, but for the day coming before the year.
take_word(tm: ref Tm, word: string): int
{
	(n, parts) := sys->tokenize(word, "-");
	if(n == 3)
		return take_word(tm, hd parts) && take_word(tm, hd tl parts) && take_word(tm, hd tl tl parts);
	value := number(word);
	if(value >= 0 && tm.mday < 0)
		tm.mday = value;
	else if(value >= 0 && tm.year < 0)
		tm.year = value - 1900 * (value > 1900);
	else if(tm.mon < 0 && position(word, months) >= 0)
		tm.mon = position(word, months);
	else if(tm.wday < 0 && position(word, weekdays) >= 0)
		tm.wday = position(word, weekdays);
	else if(len word > 2 && (word[1] == ':' || word[2] == ':'))
		return set_clock(tm, word);
	else
		return set_zone(tm, word);
	return 1;
}

# As in Inferno, the fields are what the text says: yday stays 0, and a year of two digits is 19xx.
string2tm(date: string): ref Tm
{
	need_sys();
	tm := ref Tm(0, 0, -1, -1, -1, -1, -1, 0, "GMT", 0);
	for((nil, words) := sys->tokenize(date, " \t\r\n,"); words != nil; words = tl words)
		if(!take_word(tm, hd words))
			return nil;
	if(tm.hour < 0 || tm.mon < 0 || tm.year < 0 || tm.mday < 1 || tm.mday > 31)
		return nil;
	if(tm.wday < 0)
		tm.wday = weekday(day_number(tm.year + 1900, tm.mon) + tm.mday - 1);
	return tm;
}
