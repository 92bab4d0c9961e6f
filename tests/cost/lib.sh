# shellcheck shell=bash
# tests/lib.sh, with work.b in the folder and a way to read a saved profile's sums.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"
cp "$top_srcdir/tests/cost/work.b" . && chmod u+w work.b
unset COLUMNS

# field FILE NAME: a field of the whole profile, without a number's fraction.
field() {
    sed -n "s/^  \"$2\": \([^,.]*\).*/\1/p" "$1"
}

# expect_close A B: equal but for rounding.
expect_close() {
    [ -n "$1" ] && [ -n "$2" ] && (($1 - $2 <= 2 && $2 - $1 <= 2)) && return
    fail "got '$1', expected about '$2'"
}
