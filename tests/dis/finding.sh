#!/bin/bash
# Where programs, modules, included files, symbols and source are found.
. "$top_srcdir/tests/lib.sh"

mkdir -p 'moved é' include tree/module tree/dis/lib
echo 'Greeter: module { greet: fn(): string; };' >include/greeter.m
greeter() {
    printf 'implement Greeter;\ninclude "greeter.m";\ngreet(): string\n{\n\treturn "%s";\n}\n' "$1"
}
program main.b 'include "greeter.m";' <<'END'
	for(argv = tl argv; argv != nil; argv = tl argv)
		if((g := load Greeter hd argv) == nil)
			sys->print("nil: %r\n");
		else
			sys->print("%s\n", g->greet());
END
refuses 1 'greeter.m' dis run main.b

# Source stands in for a missing object file, and with --prebuilt for no other.
greeter compiled >greeter.b
succeeds dis compile -I include greeter.b main.b
greeter source | tee other.b >greeter.b
echo 'implement Greeter; nonsense' >broken.b
succeeds dis run --prebuilt -I include main.dis greeter.dis other.dis other.dis absent.dis broken.dis broken.dis
expect_equal "$(head -n 3 "$out" | xargs)" 'compiled source source'
expect_out '^nil: .*absent.dis'
expect_equal "$(grep -c '^nil: broken.b does not compile' "$out")" 2
expect_equal "$(grep -c '^broken.b:1:.*error' "$err")" 1

# A tree's modules come before the bundled ones.
cp include/greeter.m tree/module
cp greeter.dis tree/dis/lib/string.dis
cp main.dis tree/dis/command.dis
succeeds dis run --root tree main.b /dis/lib/string.dis
expect_output <<<compiled
succeeds dis run --root tree command /dis/lib/string.dis
succeeds dis run --root tree /dis/command.dis /dis/lib/string.dis
expect_output <<<compiled
succeeds dis run main.dis /dis/lib/string.dis
expect_out '^nil: .*greet'

# A bundled program needs nothing from the current folder, and takes nothing.
echo nonsense >sys.m
succeeds dis dump bench
expect_out '^function tstamp'
rm sys.m

succeeds dis dump main.dis
expect_out '^main.b:13: sys->print\("%s\\n", g->greet\(\)\);'
expect_out '^ +[0-9]+  mcall '
expect_out '^export init: signature 0x4244b354'
cp "$out" listing

mv main.b 'moved é'
succeeds dis dump main.dis
expect_out '^main.b:13:$'
sed -i 's/$/\r/' 'moved é/main.b' main.sbl
succeeds dis dump -I 'moved é' main.dis
expect_output <listing

sed -i 's/nil: %r/NIL: %r/' 'moved é/main.b'
succeeds dis dump -I 'moved é' main.dis
expect_err 'main.b has changed since main.dis was compiled'
expect_out '^main.b:13:$'

cp greeter.sbl main.sbl
succeeds dis run main.dis
expect_err 'main.sbl: does not belong'
rm main.sbl
succeeds dis dump main.dis
expect_out '^function init'
