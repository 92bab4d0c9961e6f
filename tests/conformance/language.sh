#!/bin/bash
# The language and the builtins: from source, from object files, and without optimisations.
. "$top_srcdir/tests/lib.sh"
. "$top_srcdir/tests/cases.sh"

programs=$top_srcdir/tests/conformance/run
run_cases "$programs" main.b
run_cases "$programs" main.dis
run_cases "$programs" main.b --no-folding --no-fusion
