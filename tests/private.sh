#!/bin/bash
# Pages and exports hold neither the program's arguments nor the user's folder. Saved JSON keeps them.
. "$top_srcdir/tests/lib.sh"

mkdir -p home-of-ada/{project/{sub,tree/dis},other} && cd home-of-ada/project || exit 99
cat >tree/dis/part.b <<'END'
implement Part;
Part: module { work: fn(n: int); };
work(n: int) { for(i := 0; i < n; i++) a := array[64] of byte; }
END
program main.b 'Part: module { work: fn(n: int); }; part: Part; step(n: int) { part->work(n); }' <<'END'
	if((part = load Part "/dis/part.dis") == nil && sys->chdir("tree") == 0)
		part = load Part "dis/part.dis";
	for(i := 0; i < 200; i++)
		step(100 + (i == 150) * 1000000);
END
arguments=(--password=hunter2 "it's hunter2")

# expect_private FILE...: and removes them.
expect_private() {
    for file in "$@"; do
        [ -s "$file" ] || fail "no $file"
        ! unpack "$file" | grep -aE 'hunter2|home-of-ada' || fail "$file tells too much"
        rm "$file"
    done
}

exports=(x.{txt,html,svg,pprof,callgrind,folded,csv,lcov})
succeeds dis compile -o sub/main.dis main.b
for options in 'main.b' '--root tree --no-fusion main.b' '-I ../other sub/main.dis'; do
    read -ra words <<<"$options"
    succeeds cost -o x.json -o - "${exports[@]/#/-o}" "${words[@]}" "${arguments[@]}"
    grep -q '^SF:main.b$' x.lcov || fail "lcov lacks main.b"
    grep -q '^SF:tree/dis/part.b$' x.lcov || fail "lcov lacks part.b"
    grep -q "^cmd: .*${words[-1]} \.\.\.$" x.callgrind || fail "the program is not named"
    unpack x.html | grep -aq '"main.b:10"' || fail "the page was not unpacked"
    cost diff -o diff.html x.json x.json
    expect_private diff.html
    grep -q hunter2 x.json || fail "the saved profile lost the command"
    expect_private "${exports[@]}" "$out"
    (cd "$scratch" && cost report "${exports[@]/#/-o}" work/home-of-ada/project/x.json &&
        expect_private "${exports[@]}") || fail "a report from another folder"
done

# A source that lies beside its object file is found from here; an absolute path stays so.
mv main.b sub
succeeds cost -o x.lcov sub/main.dis
grep -q '^SF:sub/main.b$' x.lcov || fail "lcov does not lead to the source"
mv sub/main.b .
succeeds cost -o x.lcov "$PWD/main.b"
grep -q '^SF:/.*/project/main.b$' x.lcov || fail "an absolute path was changed"

succeeds kprof run --root tree -o x.json -o x.txt -o x.svg -o x.pprof -o x.folded main.b "${arguments[@]}"
grep -q hunter2 x.json || fail "kprof's JSON lost the command"
! zcat x.pprof | grep -a /kprof || fail "pprof tells where kprof lies"
expect_private x.{txt,svg,pprof,folded}

succeeds bench explain --function step -o x.json -o x.txt -o x.html -o x.svg -o x.trace.json main.b "${arguments[@]}"
grep -q hunter2 x.json || fail "bench explain's JSON lost the command"
expect_private x.{txt,html,svg,trace.json}

succeeds bench sweep --rounds 1 --vary growth=200 --function step -o x.txt -o x.html -o x.csv main.b "${arguments[@]}"
expect_private x.{txt,html,csv}
