#!/bin/bash
# Who holds the memory, by type and path; cycles; the stacks that allocate; growth.
. "$top_srcdir/tests/lib.sh"
need jq
cp "$top_srcdir/tests/threads/holders.b" .

holds() { jq -e "$1" p.json >/dev/null || fail "not so: $1"; }
# held HOLDER TYPE OBJECTS PATH
held() {
    expect_equal "$(jq -r --arg holder "$1" --arg type "$2" \
        '.holdings[] | select(.holder == $holder and .type == $type) | "\(.objects) \(.path)"' p.json)" "$3 $4"
}
adds_up() {
    holds '([.holders[].bytes] | add) == .live_bytes and ([.holdings[].bytes] | add) == .live_bytes'
    holds '([.allocation_stacks[].bytes] | add) == ([.instructions[].bytes] | add)'
    holds '([.allocation_stacks[].live_bytes] | add) == ([.instructions[].live_bytes] | add)'
}

for collector in default policy=off; do
    succeeds cost --memory --callers --gc $collector -o p.json -o - -o p.folded holders.b
    adds_up
    held cache 'array of byte' 2000 cache.hd.data
    held recent Buffer 100 'recent[0]'
    held hold 'array of byte' 1000 'hold: buffer.data'
    holds '[.cycles[] | [.line, .objects]] | sort == [[17, 40000], [28, 20000], [29, 40000]]'
    holds '.lines[] | select(.line == 17) | .live_bytes < 4e6'
done
expect_out ' 40,000 +0 B +called by tree at holders.b:28'
expect_equal "$(awk '{ sum += $NF } END { print sum }' p.folded)" "$(jq .bytes p.json)"

cat >table.b <<'END'
implement Table;
Table: module { add: fn(); };
rows: list of string;
add() { rows = string len rows :: rows; }
END
program kinds.b 'Table: module { add: fn(); }; table: Table;
Shape: adt { name: string; pick { Dot => x: int; Path => at: (int, array of real); } };
head: array of byte; shape: ref Shape; queue: chan of array of int; a, b, c, d, e: array of big;
chain: list of (int, ref Shape);
deep(n: int, never: chan of int) { mine := array[10] of int; if(n) deep(n - 1, never); <-never; mine = nil; }' <<'END'
	head = (array[1000000] of byte)[0:4];
	shape = ref Shape.Path("p", (1, array[9] of real));
	queue = chan[8] of array of int;
	for(i := 0; i < 5; i++) queue <-= array[100] of int;
	a = b = array[7] of big;
	c = d = e = array[7] of big;
	chain = (0, ref Shape.Dot(nil, 1)) :: nil;
	for(i = 0; i < 100 * len argv; i++) chain = (i, nil) :: chain;
	table = load Table "table.dis";
	for(i = 0; i < 6; i++) table->add();
	spawn deep(999, chan of int);
	sys->sleep(1);
END
succeeds cost --memory -o p.json kinds.b
adds_up
held head 'array of byte' 1 'head.(whole array)'
held head 'slice of array of byte' 1 head
held shape Shape.Path 1 shape
held shape 'array of real' 1 shape.at.t1
held queue 'array of int' 5 'queue.(buffer)[0]'
held 'a and b' 'array of big' 1 a
held 'c, d and e' 'array of big' 1 c
held chain Shape.Dot 1 'chain.tl.tl.tl.tl.tl.tl.(89 more).tl.tl.tl.tl.tl.hd.t1'
held Table.rows string 6 Table.rows.hd
held deep 'array of int' 1000 'deep: mine'

succeeds cost --memory -o more.json kinds.b twice
succeeds cost diff -o - -o d.json p.json more.json
expect_out '^\+.* \+100 +global chain: list of \(int, ref Shape\)'
expect_equal "$(jq -c '.holdings[0] | [.holder, .new.objects - .old.objects]' d.json)" '["chain",100]'

# In a random graph, a variable holds just what goes when it is set to nil.
program graph.b 'N: adt { a, b: cyclic ref N; text: array of byte; }; g0, g1, g2, g3, g4: ref N;
seed := 1; draw(n: int): int { seed = (seed * 1103515245 + 12345) & 16r7fffffff; return (seed >> 8) % n; }' <<'END'
	all := array[3000] of ref N;
	for(i := 0; i < len all; i++) all[i] = ref N(nil, nil, array[draw(200)] of byte);
	for(i = 5; i < len all; i++) if(draw(2)) all[i / 2].a = all[i]; else all[i / 2].b = all[i];
	for(i = 5; i < len all; i++) if(all[i / 2].a == nil) all[i / 2].a = all[draw(len all)];
	(g0, g1, g2, g3, g4) = (all[3], all[4], all[5], all[10], all[11]);
	case int hd tl argv { 0 => g0 = nil; 1 => g1 = nil; 2 => g2 = nil; 3 => g3 = nil; 4 => g4 = nil; }
END
succeeds cost --memory -o p.json graph.b 9
holds '[.holders[] | select(.kind == "global")] | length >= 2'
for n in 0 1 2 3 4; do
    succeeds cost --memory -o without.json graph.b $n
    holds "([.holders[] | select(.name == \"g$n\").bytes] | add // 0) == .live_bytes - $(jq .live_bytes without.json)"
done

# Without symbols, the places are offsets.
succeeds dis compile holders.b
rm holders.b holders.sbl
succeeds cost --memory -o p.json holders.dis
adds_up
holds '.holders[0] | (.name | endswith("(mp)")) and .objects == 6000'

# The work may go on after init has returned.
program later.b 'kept: list of int; fill() { sys->sleep(1); for(i := 0; i < 5000; i++) kept = i :: kept; }' <<<'spawn fill();'
succeeds cost --memory -o p.json later.b
held kept 'list of int' 5000 kept
