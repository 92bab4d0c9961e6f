#!/bin/bash
# Which file a `load` takes, and what is said when there is none.
. "$top_srcdir/tests/lib.sh"

declaration='Part: module { value: fn(): int; };'
# part FILE VALUE
part() { echo "implement Part; $declaration value(): int { return $2; }" >"$1"; }
program caller.b "$declaration" <<'END'
	other := load Part "other.dis";
	part := load Part hd tl argv;
	other = load Part "another.dis";
	sys->print("%d\n", part->value());
END

gives() {
    succeeds "${@:2}"
    expect_equal "$(head -n 1 "$out")" "$1"
}

# An edit wins, whatever the files' times are; a mere touch does not.
part part.b 1
dis compile part.b
part part.b 2
touch -r part.dis part.b
gives 2 dis run caller.b part.dis
gives 1 dis run --prebuilt caller.b part.dis
echo 'VALUE: con 3;' >value.m
echo "implement Part; include \"value.m\"; $declaration value(): int { return VALUE; }" >part.b
dis compile part.b
echo 'VALUE: con 4;' >value.m
gives 4 dis run caller.b part.dis
part part.b 5
dis compile part.b
touch -d tomorrow part.b
succeeds cost -o touched.json caller.b part.dis
grep -q '"part.dis"' touched.json || fail "a source that was only touched was compiled"
rm part.sbl
part part.b 6
touch -d tomorrow part.b
gives 6 dis run caller.b part.dis
touch -d yesterday part.b
gives 5 dis run caller.b part.dis

program named.b <<<'	sys->print("old\n");'
dis compile named.b
sed -i s/old/new/ named.b
gives old dis run named.dis
expect_err 'named.dis is older than the edits'

# The load that is named is the one whose variable was used.
refuses 1 'module not loaded' dis run caller.b missing.dis
expect_err "the load of missing.dis at caller.b:10 failed: .*does not exist"
refute_err other.dis
echo 'implement Part; Part: module { value: fn(): real; }; value(): real { return 1.0; }' >wrong.b
refuses 1 'the load of wrong.dis at caller.b:10 failed: link typecheck' dis run caller.b wrong.dis
program passed.b "$declaration use(p: Part) { p->value(); }" <<<'	use(load Part "gone.dis");'
refuses 1 'earlier, the load of gone.dis at passed.b:9' dis run passed.b
program never.b "$declaration part: Part;" <<<'	part->value();'
refuses 1 'no load has failed' dis run never.b

# Advice.
refuses 1 'could not load /dis/lib/regex.dis; .* --root' dis run caller.b /dis/lib/regex.dis
mkdir sub
cp caller.b sub
part sub/near.b 7
refuses 1 'could not load near.dis; -I sub/ would' dis run sub/caller.b near.dis
gives 7 dis run -I sub sub/caller.b near.dis
echo 'include "regex.m";' | cat part.b - >includes.b
refuses 1 'regex.m.* -I, .* --root' dis compile includes.b

# A profiler takes the lines of a prebuilt module from the tree's source.
mkdir -p tree/appl/lib tree/dis/lib
echo 'VALUE: con 8;' >tree/appl/lib/local.m
echo "implement Part; include \"local.m\"; $declaration value(): int { return VALUE; }" >tree/appl/lib/deep.b
dis compile -o tree/dis/lib/deep.dis tree/appl/lib/deep.b
rm tree/dis/lib/deep.sbl
mv tree moved
gives 8 cost -o lines.csv --root moved caller.b /dis/lib/deep.dis
expect_err 'compiled from the tree.*: deep.b'
grep -q moved/appl/lib/deep.b lines.csv || fail "no lines for the prebuilt module"
gives 8 cost -o lines.csv --prebuilt --root moved caller.b /dis/lib/deep.dis
refute_err compiled
! grep -q deep.b lines.csv || fail "--prebuilt compiled the source"
gives 8 dis run --root moved caller.b /dis/lib/deep.dis
refute_err .

sed 's/VALUE;/VALUE + 1;/' moved/appl/lib/deep.b >copy.b
for path in /dis/lib/deep.dis moved/dis/lib/deep.dis; do
    gives 9 cost -o copy.json --root moved --module $path=copy.b caller.b /dis/lib/../lib/deep.dis
done
gives 5 dis run --module /dis/lib/bufio.dis=part.dis caller.b /dis/lib/bufio.dis
gives 5 dis run --module typo.dis=copy.b caller.b part.dis
expect_err 'never loaded typo.dis, so copy.b did not run'
refuses 2 'not PATH=FILE' dis run --module copy.b caller.b
refuses 2 'none.b: No such file' dis run --module part.dis=none.b caller.b

cp wrong.b moved/appl/lib/deep.b
gives 8 cost -o lines.csv --root moved caller.b /dis/lib/deep.dis
expect_err 'ran prebuilt.*moved/appl/lib/deep.b'
