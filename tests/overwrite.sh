#!/bin/bash
# No command replaces a file that it, or its program, uses; however that file is spelled.
. "$top_srcdir/tests/lib.sh"

# kept FILE COMMAND...: the command is refused, and neither changes nor makes any file.
kept() {
    local before
    before=$(ls -A && cksum "$1")
    refuses 1 'the output would replace' "${@:2}"
    refute_out ran
    expect_equal "$(ls -A && cksum "$1")" "$before"
}

echo 'N: con 1000;' >sizes.inc
program main.b 'include "sizes.inc"; step() {}' <<'END'
	sys->print("ran\n");
	for(i := 0; i < N; i++)
		step();
END
seq 5 >data.txt
ln -s data.txt soft.txt
ln data.txt hard.txt
mkdir sub
cp main.b other.b
succeeds dis compile main.b
succeeds cost -o a.json main.b
cp a.json b.json
succeeds kprof run -o k.kpdata main.b

for name in data.txt ./data.txt sub/../data.txt "$PWD/data.txt" soft.txt hard.txt; do
    kept data.txt plot --output "$name" data.txt
    kept data.txt cost -o "$name" main.b data.txt
done
kept data.txt plot --output data.txt <hard.txt
kept data.txt cost -o data.txt main.b <hard.txt
kept a.json cost diff -o a.json a.json b.json
kept b.json cost diff -o b.json a.json b.json
kept a.json cost report -o a.json a.json b.json
# shellcheck disable=SC2094 # that is what must be refused
kept a.json cost report -o sub/../a.json - <a.json
kept main.b cost report --format text -o main.b a.json
kept k.kpdata kprof --force --format text -o k.kpdata "$BASH" k.kpdata
cp "$BASH" text.txt
kept text.txt kprof --force -o text.txt text.txt k.kpdata
seq 5 >old
kept old bench compare -o old old data.txt
kept old bench call -o old -n 1 libc.so.6 'int access(char *, int)' old 0
for command in cost 'kprof run' 'bench explain --function step' 'bench sweep --rounds 1 --function step'; do
    read -ra words <<<"$command --format text -o"
    kept main.b "${words[@]}" main.b main.b
    kept sizes.inc "${words[@]}" sizes.inc main.b
    kept data.txt "${words[@]}" data.txt main.b data.txt
    for file in main.dis main.sbl main.b; do
        kept $file "${words[@]}" $file main.dis
    done
done
kept main.b dis compile -o main.b main.b
kept other.b dis compile -o other.b main.b
kept sizes.inc dis compile -o sizes.inc main.b
ln -s sizes.inc trap.sbl
kept sizes.inc dis compile -o trap.dis main.b

# What the program opens by itself is known only after the run, whose result is then kept too.
program reads.b 'step() {}' <<<'	sys->open("data.txt", Sys->OREAD); step();'
refuses 1 'data.txt: the output would replace .*, so it is in 1-data.txt' cost -o data.txt reads.b
grep -q instructions 1-data.txt || fail "the report was lost"
refuses 1 'so it is in 1-soft.txt' kprof run -o soft.txt reads.b
kept data.txt bench sweep --rounds 1 --function step -o data.txt reads.b
expect_equal "$(cat data.txt)" "$(seq 5)"
program writes.b <<<'	sys->fprint(sys->create("made.csv", Sys->OWRITE, 8r666), "mine");'
refuses 1 'so it is in 1-made.csv' cost -o made.csv writes.b
expect_equal "$(cat made.csv)" mine

# Replacing an earlier output is what -o is for, and devices are not replaced.
succeeds cost -o a.json -o a.json main.b
succeeds dis compile main.b
succeeds cost --format text -o /dev/null main.b /dev/null </dev/null
