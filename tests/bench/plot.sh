#!/bin/bash
# plot, bgrep and bcut, on observations whose answers are known.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

awk 'BEGIN {
    printf "BASE:1l:Observation::Time:us"
    for (i = 0; i < 1000; i++) printf " %d", i % 250 == 7 ? 8000 : i % 50 == 3 ? 1000 : 220 + i % 5
    printf "\nGCSCHED:1d:Observation:n:Time:ms 0.5 0.25\n"
}' >x
pipeline() { succeeds bash -o pipefail -c "$1"; }

# The command lines of Bates's paper.
pipeline 'bgrep BASE x | plot'
expect_out '^1,000 .* 220 us +8000 us'
pipeline 'bgrep BASE x | plot -o'
expect_out 'removed 4 outliers of 1,000'
pipeline 'bgrep BASE x | plot -ooo'
expect_out 'removed 20 outliers of 996'
expect_out '^976 .* 224 us'
pipeline 'bgrep BASE x | plot -p 1h'
expect_out '^Count$'
pipeline 'bgrep BASE x | plot -p 1h -o -z'
expect_out '^ +0 +200 '
pipeline 'cat x | bcut 1-201 | plot'
expect_out '^BASE +200 '
expect_out '^GCSCHED +2 +375 us'

succeeds bcut 1,3-4,1001- x
expect_output <<'END'
BASE:1l:Observation::Time:us 221 222 224
GCSCHED:1d:Observation:n:Time:ms 0.25
END
printf '\357\273\277a  b\tc\r\nd' >dos
succeeds bcut -2 dos
expect_output <<<$'a b\nd'
succeeds bgrep -i '^A.*C$' - <dos
expect_output <<<$'a  b\tc'
succeeds bgrep -v b dos
expect_output <<<d
printf 'a 1 2\rb 3 4\r' >mac
pipeline 'bgrep ^b mac | bcut 1,3'
expect_output <<<'b 4'
run bgrep absent x
expect_status 1
refuses 1 'missing: No such file' bgrep BASE missing x
expect_out ^BASE
refuses 1 'Is a directory' bcut 1 .
refuses 2 'bad pattern' bgrep '(' x
refuses 2 'no pattern' bgrep
refuses 2 'begin at 1' bcut 0-3 x
refuses 2 'no list' bcut

# No limit on a line's length.
{ printf 'L:1l:O::T:us ' && seq 300000 | tr '\n' ' '; } >long
pipeline 'bgrep "300000 $" long | bcut 1,100002- | plot'
expect_out '^200,000 .* 100001 us +300000 us'
run bgrep '1.*absent' long
expect_status 1
succeeds bgrep '(1+) \1' long

# Plain numbers, other locales and narrow terminals.
printf 'n,"a"\n10,1\n20,5\n' >table.csv
succeeds plot -p 2d table.csv
expect_out '^ +10 .* 20$'
printf 'name,a,note\nx,1,ok\ny,2,slow\nTotal,3,\n' >noted.csv
succeeds plot noted.csv
expect_err "noted.csv: left out line 4 .a summary of other rows., column 3 .text, such as 'ok'"
echo 7 >one
echo 7 7 7 >same
succeeds env LC_ALL=C plot --width 40 --height 5 one same -o
expect_out '\* one  o same'
refute_out '[^ -~]'
succeeds env LC_ALL=C COLUMNS=50 plot --log -p 1h --log-counts --bins 10 x
refute_out '[|+].{46}'

# Files.
succeeds plot -t '</svg>' --output x.svg x
grep -q '>&lt;/svg&gt;</text>' x.svg || fail "the title is not escaped"
succeeds plot --svg -t '</svg>' x
cmp "$out" x.svg || fail "--svg differs from the file"
echo '1 two 3' >bad
refuses 1 "bad: line 1, field 2: 'two' is not a number" plot --output x.svg bad
grep -q '^</svg>$' x.svg || fail "a failure spoiled the old file"
refuses 1 'standard input: no observations' plot </dev/null
refuses 1 'need a column of x' plot -p 2l one
refuses 1 'but x has' plot -p 2l one same
refuses 1 'cannot share an axis' plot x - <<<'B:1l:O::Size:B 1'
refuses 1 'nowhere' plot --output nowhere/x.svg x
refuses 2 'unknown style' plot -p 3x x
refuses 2 'no zero' plot -z --log x
refuses 2 '\.svg' plot --output x.png x
