#!/bin/bash
# Each program must not compile, and its first error belongs on the line marked "# error".
. "$top_srcdir/tests/lib.sh"

cp "$top_srcdir"/tests/conformance/reject/*.b .
for source in *.b; do
    line=$(grep -n -m1 '# error$' "$source" | cut -d: -f1)
    refuses 1 'error:' dis compile "$source"
    expect_equal "$(grep -m1 'error:' "$err" | cut -d: -f1,2)" "$source:$line"
    [ ! -e "${source%.b}.dis" ] || fail "$source left an object file"
done
