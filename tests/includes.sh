#!/bin/bash
# Includes point the way that docs/architecture.md says.
. "$top_srcdir/tests/lib.sh"

machine='base record native module probe heap exec builtin profile instrument launch'
declare -A may_include=(
    [lib/base]='base'
    [vm/module]='base module'
    [vm/probe]='base record module probe'
    [vm/heap]='base module probe heap'
    [vm/exec]='base native module probe heap exec'
    [vm/builtin]='base record native module probe heap exec builtin'
    [vm/instrument]='base profile record native module probe heap exec instrument'
    [vm/limbo]='base module limbo'
    [vm/library]='library'
    [lib/report]='base report'
    [lib/profile]='base report profile'
    [lib/guest]='base profile record native guest'
    [lib/examples]='examples'
    [lib/record]='base report profile record'
    [lib/native]='base report profile record native'
    [vm/launch]="$machine limbo library"
    [vm/dis]="$machine limbo library report dis"
    [cost]="$machine guest limbo library report profile cost"
    [kprof]="$machine guest limbo library report profile cost kprof"
    [bench]="$machine limbo library report bench"
)

cd "$top_srcdir" || exit 99
wrong=
for folder in lib/*/ vm/*/ cost/ kprof/ bench/; do
    folder=${folder%/}
    [ -n "${may_include[$folder]:-}" ] || fail "$folder has no rule"
    wrong+=$(grep -rE --include='*.[ch]' --include='*.def' --include='*.inc' \
        '^# *include "[^"]*/' "$folder" | grep -vE "include \"(${may_include[$folder]// /|})/")
done
wrong+=$(grep -r '^# *include "bench/sweep/' bench/explain || true)
[ -z "$wrong" ] || fail "these includes point the wrong way:"$'\n'"$wrong"
