#!/bin/bash
# Programs that check themselves, with constants folded and not.
# shellcheck source=tests/lib.sh
. "$top_srcdir/tests/lib.sh"

for folding in '' --no-folding; do
    succeeds dis run $folding "$top_srcdir/tests/limbo/corners.b"
    expect_out '^a module as a type argument$'
    succeeds dis run $folding "$top_srcdir/tests/limbo/releases.b"
    expect_out '^a value that was not kept$'
done

# One file implements two module types, which share data and a function.
cat >both.b <<'END'
implement Counter, Reader;
Counter: module { total: int; add: fn(n: int); get: fn(): int; };
Reader: module { total: int; get: fn(): int; };
add(n: int) { total += n; }
get(): int { return total; }
END
program user.b 'Counter: module { total: int; add: fn(n: int); get: fn(): int; };
    Reader: module { total: int; get: fn(): int; };' <<'END'
    counter := load Counter "both.dis";
    reader := load Reader "both.dis";
    counter->add(5);
    reader->total = 7;
    sys->print("%d %d %d\n", counter->total, counter->get(), reader->get());
END
succeeds dis run user.b
expect_output <<<'5 5 7'
sed -i 's/^Reader: module { total: int;/Reader: module {/' both.b
refuses 1 'both.b:3:1: error: the implemented modules must have the same data' dis compile both.b

# Variables too far into the frame or the data for the short operands of an instruction.
last=9000
{
    seq -f 'v%g := 2;' $last
    seq -f 'g%g++;' $last
    cat <<END
    p := ref (v$last, "far");
    r := 0.5;
    s := "abc";
    gp = p;
    v$last = v1 - 1 - v$last * g$last + gp.t0 + p.t0;
    if(v$last < g$last || r * 1.25 > r + 2.5)
        exit;
    s[v$last] = s[g$last];
    sys->print("%d %s %s\n", v$last, s[g$last:v$last + 1], gp.t1);
END
} >body
program far.b "$(seq -f 'g%g: int;' $last) gp: ref (int, string);" <body
succeeds dis compile far.b
succeeds dis run far.dis
expect_output <<<'3 bcb far'
