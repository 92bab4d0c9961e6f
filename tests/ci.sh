#!/bin/bash
# .ci/run counts each step as what it was.
. "$top_srcdir/tests/lib.sh"

mkdir -p project/.ci && cp "$top_srcdir/.ci/run" project/.ci/ || exit 99
succeeds project/.ci/run test_against_reference
expect_out '^0 passed, 0 failed, 1 skipped$'
run project/.ci/run true false
expect_status 1
expect_out '^1 passed, 1 failed, 0 skipped$'
