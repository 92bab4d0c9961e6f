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
