#!/bin/bash
# The limits of the tools in docs/limits.md.
. "$top_srcdir/tests/dis/limits_lib.sh"

truncate -s 5G huge
too_large='huge: too large: the limit is 1024 MB'
refuses 1 'huge:1:1: not valid JSON' capped cost report huge
refuses 1 "$too_large" capped kprof "$(command -v cat)" huge
refuses 1 "$too_large" capped plot huge
refuses 1 "$too_large" capped bench compare huge huge
# A stream has no size to refuse it by, so the cap comes first.
is_instrumented ||
    refuses 1 'out of memory: this needs more than .ulimit -v 1000000. allows' capped plot /dev/zero

numbered 1001 'series@ 1 2 3' >many.txt
refuses 1 'many.txt: line 1001: more than 1000 series' capped plot many.txt
{
    echo '{"format": "devbench-suite", "version": 1, "series": ['
    numbered 10000 '{"name": "s@", "unit": "ns", "values": [1]},'
    echo '{"name": "last", "unit": "ns", "values": [1]}]}'
} >many.json
refuses 1 'many.json: more than 10000 series' capped bench compare many.json many.json

# one_past LIMIT COMMAND...: the command's last word is an option that takes a number.
one_past() {
    refuses 2 "out of range: it must be from [01] to $1\$" capped "${@:2}" $(($1 + 1))
}
one_past 10000 cost --hz
one_past 10000 kprof run --hz
one_past 100000000 bench -n
one_past 100000000 bench --live
one_past 100000000 bench explain -n
one_past 1000 bench sweep --rounds
one_past 50 bench ops --rounds
one_past 20000000 bench call -n

refuses 2 'more than 64 settings' capped bench sweep --vary "budget=$(seq -s, 65)"
refuses 2 'more than 32 parameters' capped bench call libc.so.6 "int abs($(repeat 32 'int, ')int)"
