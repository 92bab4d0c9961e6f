#!/bin/bash
# genhtml reads our file, and shows our totals.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

need genhtml
succeeds cost --coverage -o p.txt -o p.lcov work.b 10
read -r lines whole part _ < <(grep '% *work.b$' p.txt)
succeeds genhtml -o pages p.lcov
expect_out "\\($((whole + part)) of $lines lines\\)"
expect_out '\(3 of 4 functions\)'

# Functions that share a line are all there, whether they ran or not.
cat >shared.b <<'END'
implement Shared;
include "sys.m"; include "draw.m";
Shared: module { init: fn(nil: ref Draw->Context, nil: list of string); };
one(): int { return 1; } two(): int { return 2; } three(): int { return 3; }
init(nil: ref Draw->Context, nil: list of string)
{
	one();
	three(); } never(): int { return 4; }
END
succeeds cost -o s.json -o s.lcov shared.b
expect_equal "$(grep ^FNDA s.lcov | sort | xargs)" 'FNDA:0,never FNDA:0,two FNDA:1,init FNDA:1,one FNDA:1,three'
succeeds genhtml -o pages s.lcov
expect_out '\(3 of 5 functions\)'
succeeds cost report --function three --format lcov s.json
expect_out '^FN:4,three$'

# A bundled program's source is in no folder, so it is written beside the tracefile.
succeeds cost -o b.lcov bench -n 1
succeeds genhtml -o pages b.lcov
refute_err .
cmp "$(sed -n 's/^SF://p' b.lcov)" "$top_srcdir/bench/bench.src" || fail "the source differs"
