#!/bin/bash
# Object and symbol files from the first release still open and run.
. "$top_srcdir/tests/lib.sh"

cp "$top_srcdir"/tests/formats/module.{b,dis,sbl} .
refuses 1 'uncaught exception: the end' dis run module.dis
expect_output <<<'two 0.5 1099511627776 caught'
expect_err 'init.*module.b:27'
succeeds dis dump module.dis
expect_out '^module.b:27: raise "the end";'
