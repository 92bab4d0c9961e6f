#!/bin/bash
# dis compile -w warns on just the lines that say so.
. "$top_srcdir/tests/lib.sh"

cat >slips.b <<'END'
implement Slips;
Slips: module { f: fn(a, b: int, nil: string): int; };
Shape: adt { pick { Dot => Line => n: int; } };
global: int;
f(a,
	b: int,	# the argument b
	nil: string): int
{
	declared: int;	# the variable declared
	(first, second) := (1, 2);	# the variable second
	spare := a;	# the variable spare
	for(;;) {
		if(first)
			break;
		continue;
		a++;	# unreachable
		a++;
	}
	case a {
	1 =>	return 1;
	}
	case a {
	1 =>	break;
	* =>	exit;
	}
	if(0)
		a++;
	do {
		if(a)
			continue;
		return 2;
	} while(a--);
	{
		raise "x";
	} exception e {	# the variable e
	"x" =>	a++;
	}
	outer: while(1)
		for(;;)
			break outer;
	if(a)
		return 3;
	else if(first)
		raise "y";
	else {
		for(;;)
			case a { * => break; }
		;
	}
	return 4;	# unreachable
}
g(s: ref Shape, c: chan of int)
{
	pick p := s {
	Line =>	c <-= 1;
	}
	alt {
	got := <-c =>	return;	# the variable got
	* =>	return;
	}
	g(s, c);	# unreachable
}
END
succeeds dis compile slips.b
refute_err .
succeeds dis compile -w slips.b
[ -s slips.dis ] || fail "warnings kept the module from being written"
expect_equal "$(sed -nE 's/^slips.b:([0-9]+):[0-9]+: warning: (this code is )?(.*)$/\1 \3/p' "$err" |
    sed 's/ is never used//' | sort -n)" "$(grep -n '# ' slips.b | sed -E 's/:.*# / /')"
