#!/bin/bash
# Compiled code whose symbols or source are gone, have moved, or have changed.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

succeeds dis compile work.b
succeeds cost -s work.dis 10
expect_out '^ +32 .*if\(n < 2\)$'

mkdir moved && mv work.b moved
succeeds cost -s work.dis 10
expect_out 'Source not found: work.b.*-I DIR'
expect_out '^ +32 +<?[0-9.]+%'
succeeds cost -s -I moved work.dis 10
expect_out '^ +32 .*if\(n < 2\)$'
refute_out 'not found'

{ echo '# one more line' && cat moved/work.b; } >work.b
succeeds cost -s work.dis 10
expect_out 'Changed since it was compiled: work.b'
refute_out 'n < 2'

rm work.sbl
succeeds cost -s work.dis 10
expect_out 'No .sbl file for work.dis'
expect_out '^-- work.dis$'
expect_out '^ *- call +176 '

# A saved profile keeps its own text.
succeeds cost -o p.json moved/work.b 10
succeeds cost report p.json
refute_err .
cp work.b moved/work.b
succeeds cost report -s p.json
expect_err 'work.b has changed since it was profiled'
expect_out '^ +32 .*if\(n < 2\)$'

# Source as people save it gives the same lines and counts.
mkdir 'a földer'
{ printf '\xef\xbb\xbf' && sed '1s/$/ # caf\xe9/; s/$/\r/' "$top_srcdir/tests/cost/work.b" | head -c -2; } >'a földer/work.b'
succeeds cost -o odd.json 'a földer/work.b' 10
succeeds cost report -s odd.json
refute_err .
expect_out '^ +1 +implement Work; # café$'
expect_out '^ +32 .*if\(n < 2\)$'
succeeds cost diff --fail-over 0 p.json odd.json
expect_out 'no change'
