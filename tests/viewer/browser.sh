#!/bin/bash
# The pages, in a real browser. This makes them, and pages.mjs uses them as a reader would.
. "$top_srcdir/tests/lib.sh"

need chromium node
here=$top_srcdir/tests/viewer

"$here/many.sh" 260 4 >many.b
succeeds cost --memory -o many.json -o many.html many.b
succeeds cost report -o many.folded -o many.svg many.json
for rows in function line; do
    succeeds cost report --by "$rows" -o "many-$rows.csv" many.json
done
succeeds cost report --function lex -o lex.html many.json
succeeds dis compile -o bare.dis many.b
rm bare.sbl
succeeds cost -o bare.html bare.dis

succeeds kprof run --gc inferno --hz 5000 -o native.html -o native.folded -o native.json \
    "$top_srcdir/tests/kprof/rings.b"
succeeds kprof report -o symbols.html "$top_srcdir/tests/formats/kprof-1.json"
succeeds kprof diff -o native-diff.html native.json native.json

succeeds cost --threads -o pool.html -o pool.json "$top_srcdir/tests/threads/pool.b"
succeeds cost --memory -o holders.html -o holders.json "$top_srcdir/tests/threads/holders.b"
sed 's/i < 20000/i < 10000/' "$top_srcdir/tests/threads/holders.b" >holders.b
succeeds cost --memory -o fewer.json holders.b
succeeds cost diff -o growth.html fewer.json holders.json

succeeds cost report -o released.html "$top_srcdir/tests/formats/cost-1.json"

program '<b>.b' <<'END'
	s := "</script><img src=x onerror=alert(1)><!-- &amp; ]]>";
	for(i := 0; i < 1000000; i++) s[0] = '<';
END
succeeds cost -o markup.html -o markup.svg '<b>.b'

# The new version has lost a line, gained two, and works far harder in one function.
program versions.b 'x: int; steady() { for(i := 0; i < 2000000; i++) x += i; }' <<'END'
	steady();
	x = 7;
	# a comment
	x++;
	grown(1000);
}
grown(n: int)
{
	for(i := 0; i < n; i++)
		x = x * 3 + i;
END
succeeds cost -o old.json versions.b
sed -i '/x = 7/d; s/grown(1000)/grown(30000000)/; s/^grown/# one\n# two\n&/' versions.b
succeeds cost -o new.json versions.b
succeeds cost diff -o diff.html old.json new.json

program endless.b <<'END'
	sys->create("running", Sys->OWRITE, 8r600);
	for(;;) sys->millisec();
END
cost -o partial.html endless.b 2>"$err" &
until [ -e running ] || ! kill -0 $!; do sleep 0.05; done
kill -TERM $! && wait $!

! is_instrumented || skip "the pages were made, but the browser is for the plain build's"
run node "$here/pages.mjs"
! grep -q 'No usable sandbox' "$out" "$err" || skip "chromium cannot make its sandbox here"
cat "$out"
expect_status 0
