implement Test;
include "expect.b";

checks()
{
	formats();
	words();
	characters();
	missing_module();
}

formats()
{
	same(sprint("%+g %#g %08.2f %-8.2f|", 2.5, 2.5, -3.14159, 1.0), "+2.5 2.50000 -0003.14 1.00    |");
	same(sprint("%+d %,x %#o %#o", 5, 16r12345678, 0, 8), "+5 12,345,678 0 010");
	same(sprint("%,.8d %,bo", 12345, big 8r7654321), "0012,345 7,654,321");
	same(sprint("%#06x %*d|%.*s", 255, -4, 7, -1, "whole"), "0x00ff 7   |whole");
	same(sprint("%bd %bux", big 1 << 63, big -1), "-9223372036854775808 ffffffffffffffff");
	same(sprint("%f %08e %G %.0g", 1e400, -1e400, 1e-7, 0.5), "Infinity -Infinity 1E-07 0.5");
	same(sprint("%c%c", 16r10FFFF, -1), string array[] of {byte 16rF4, byte 16r8F, byte 16rBF, byte 16rBF} + "\ufffd");
	same(sprint("%q %q %.3q", "a\tb", "plain", "it's"), "'a\tb' plain 'it'''");
	sys->werrstr("né");
	same(sprint("[%4r]"), "[  né]");
	equal(len sprint("%5000d", 1), 5000);
	equal(len sys->aprint(""), 0);
	equal(sys->print(""), 0);
	refused(sys->fprint(nil, "lost") < 0, "fd out of range or not open");
}

words()
{
	(n, l) := sys->tokenize("a b", nil);
	equal(n, 1);
	same(hd l, "a b");
	(n, l) = sys->tokenize(" x→y ", "→ ");
	same(string n + hd l + hd tl l, "2xy");
}

characters()
{
	bytes := array[4] of byte;
	equal(sys->char2byte(16r10FFFF, bytes, 0), 4);
	equal(sys->byte2char(bytes, 0).t0, 16r10FFFF);
	equal(sys->utfbytes(bytes, 3), 0);
	# A lead byte and then a letter is an error, not a character that is cut short.
	bytes[1] = byte 'a';
	equal(sys->byte2char(bytes[0:2], 0).t1, 1);
	equal(sys->utfbytes(bytes, 2), 2);
	for(which := 0; which < 2; which++){
		{
			if(which == 0)
				sys->char2byte('a', bytes, -1);
			else
				sys->utfbytes(bytes, 5);
			same("no exception", nil);
		} exception e {
		"*" =>
			same(e, "array bounds error");
		}
	}
}

missing_module()
{
	refused((load Test "$Tk") == nil, "the builtin module $Tk is not provided");
}
