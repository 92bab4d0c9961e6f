#!/bin/bash
# Options, usage errors and exit statuses.
. "$top_srcdir/tests/lib.sh"

program hello.b <<'END'
	for(; argv != nil; argv = tl argv)
		sys->print("<%s>", hd argv);
	sys->print("\n");
END

for command in '' run compile dump; do
    succeeds dis $command --help
    expect_out '^Examples:'
    succeeds dis $command --version
    expect_out '^dis \(devbench\) [0-9]'
    refuses 2 'needed' dis $command
    refuses 2 'unknown option -Z' dis $command -Z
done
refuses 2 "did you mean 'compile'" dis compil
refuses 2 "use 'dis run hello.b'" dis hello.b
refuses 2 'unknown option --stat; did you mean --stats' dis run --stat hello.b
refuses 2 'unknown option --frobnicate$' dis run --frobnicate hello.b
refuses 2 'takes no argument' dis run --stats=yes hello.b
refuses 2 'needs an argument, SIZE' dis run --heap
refuses 2 "'lots' is not a size" dis run --heap lots hello.b
refuses 2 'from 64K to 4G' dis run --heap=5G hello.b
refuses 2 'colour' dis run --gc colour=red hello.b
refuses 2 'absent: No such file' dis run --root absent hello.b
refuses 2 'one source file' dis compile -o x.dis hello.b hello.b

succeeds dis run -I. --heap 8M --gc=inferno hello.b --stats -- -x
expect_output <<<'<hello.b><--stats><--><-x>'
succeeds dis run --stats hello
expect_output <<<'<hello>'
expect_err 'peak'

refuses 1 'absent.b: cannot read: No such file' dis run absent.b
refuses 1 'absent: no such program' dis run absent
refuses 1 'absent.b: cannot read' dis compile absent.b hello.b
[ -f hello.dis ] || fail "one bad file kept another from being compiled"
mkdir folder.b
refuses 1 'Is a directory' dis run folder.b
refuses 1 'is a compiled module' dis compile hello.dis
refuses 1 'would replace Limbo source' dis compile -o hello.b hello.b
refuses 1 'absent/x.dis: cannot write' dis compile -o absent/x.dis hello.b
refuses 1 'No space left' sh -c 'dis dump hello.b >/dev/full'
succeeds sh -c 'dis compile -o - hello.b | dis run /dev/stdin'
expect_output <<<'</dev/stdin>'

head -c 40 hello.dis >cut.dis
refuses 1 'cut.dis: truncated.*offset' dis run cut.dis
cp hello.b text.dis
refuses 1 'text.dis: not a Dis module' dis dump text.dis
program wrong.b <<<'	x := 1 + "one";'
refuses 1 '^wrong.b:9:[0-9]+: error: ' dis run wrong.b
