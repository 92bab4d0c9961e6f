#!/bin/bash
# What the page computes, without a browser.
. "$top_srcdir/tests/lib.sh"

need node
succeeds node "$top_srcdir/tests/viewer/sums.mjs"
