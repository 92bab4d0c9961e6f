#!/bin/bash
# The bundled library.
. "$top_srcdir/tests/lib.sh"
. "$top_srcdir/tests/cases.sh"

run_cases "$top_srcdir/tests/library" main.b
run_cases "$top_srcdir/tests/library" main.b --gc stress
