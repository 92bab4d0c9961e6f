#!/bin/bash
# No setting of the collector changes what a program prints.
. "$top_srcdir/tests/lib.sh"
. "$top_srcdir/tests/cases.sh"

for preset in inferno stress; do
    run_cases "$top_srcdir/tests/conformance/run" main.b --gc "$preset"
done
