#!/bin/bash
# many.sh FUNCTIONS LINES: prints a program in the shape of a compiler, with so many passes of so
# many lines. `translate` does next to nothing itself, and `lex` has ten callees.
functions=$1 lines=$2
cat <<'END'
implement Many;
include "sys.m";
include "draw.m";
Many: module { init: fn(nil: ref Draw->Context, argv: list of string); };
Token: adt { kind: int; next: ref Token; };
A_long_name_for_a_type: adt { spin: fn(n: int); };
x: int;
init(nil: ref Draw->Context, nil: list of string)
{
	translate();
}
A_long_name_for_a_type.spin(n: int)
{
	for(i := 0; i < n; i++)
		x = x * 3 + i;
}
allocate()
{
	table := array[1 << 20] of byte;
	for(i := 0; i < 20000; i++)
		token := ref Token(i, nil);
}
END
awk -v functions="$functions" -v lines="$lines" 'BEGIN {
    print "lex()\n{"
    for (i = 0; i < 10; i++) print "\tfor(i" i " := 0; i" i " <= " i "; i" i "++) scan" i "();"
    print "}"
    for (i = 0; i < 10; i++) print "scan" i "() { A_long_name_for_a_type.spin(300000); }"
    for (f = 0; f < functions; f++) {
        print "pass" f "(n: int)\n{\n\twhile(n-- > 0) {"
        for (i = 0; i < (f ? lines : 300); i++) print "\t\tx = x * 5 + " i ";"
        print "\t}\n}"
    }
    print "translate()\n{\n\tlex();\n\tallocate();"
    for (f = 0; f < functions; f++) print "\tpass" f "(" int(5e7 / functions / (f ? lines : 300)) ");"
    print "}"
}'
