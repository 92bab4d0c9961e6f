#!/bin/bash
# cost report and cost diff.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

succeeds cost -o small.json -o small.txt work.b 10
expect_output <<<'sum 110 </script> =cmd()'
succeeds cost report small.json
expect_output <small.txt
succeeds cost -o large.json work.b 13

succeeds cost report -o both.json small.json - <large.json
expect_equal "$(field both.json executed)" $(($(field small.json executed) + $(field large.json executed)))
succeeds cost report --coverage small.json large.json
expect_out 'Every line ran in full'
succeeds cost --raw -o raw.json work.b 10
refuses 1 'cannot merge raw.json with small.json: .*--raw' cost report small.json raw.json
refuses 1 'no memory figures' cost report --memory small.json
head -c 2000 small.json >cut.json
refuses 1 'cut.json:[0-9]+:[0-9]+: not valid JSON' cost report cut.json
refuses 1 'absent.json' cost report small.json absent.json
refuses 2 'name a profile' cost report

# The first version of the format still opens.
succeeds cost report -s --memory "$top_srcdir/tests/formats/cost-1.json"
expect_out '^3,303 instructions in 1.00 s: 70.0% running'
expect_out '^ *- consp +100 +~400 us'
expect_out 'format version 1. Its means were measured the old way'

succeeds cost -o again.json work.b 10
succeeds cost diff --fail-over 0 small.json again.json
expect_out 'no change'

sed -i '1a # two more\n# lines' work.b
sed -i 's/if(n < 2)/if(n < 1)/' work.b
succeeds cost -o changed.json work.b 10
refuses 1 'module Work .* not the same' cost report small.json changed.json
succeeds cost diff small.json changed.json
expect_out '^ +\+[0-9,]+ +\+[0-9.]+% +0 +\+220 .* fib$'
expect_out ' \+110 .*work.b:36 \(was 34\) +return fib'
expect_out 'work.b:34 \(was 32\) \(edited\) +if\(n < 1\)'
refute_out 'worker'
refuses 1 'grew by [0-9.]+% .* limit of 5%' cost diff --fail-over 5% small.json changed.json
expect_err '\+1,100  work.b:36 \(was 34\)  return fib'
succeeds cost diff --fail-over 100 -o diff.json small.json changed.json
expect_equal "$(field diff.json format)" '"devbench-cost-diff"'
succeeds cost diff --fail-over 0 --function worker small.json changed.json
refuses 1 'no function wroker' cost diff --fail-over 0 --function wroker small.json changed.json
succeeds cost diff --fail-over 0 changed.json small.json

refuses 1 'nil' cost -o died.json work.b
refuses 1 'died.json is partial' cost diff --fail-over 5 small.json died.json
refuses 1 'needs counts' cost diff --fail-over 5 "$top_srcdir"/tests/formats/kprof-1.json{,}
refuses 2 'two profiles' cost diff small.json
refuses 1 'absent.json' cost diff small.json absent.json

# The gate sees bytes that no count of instructions shows, and a thread that died.
program gate.b 'fill(a: array of int) { a[5] = 1; }' <<'END'
	a := array[4096] of byte;
	a[0:] = a[1:int hd tl argv];
	spawn fill(array[int hd tl tl argv] of int);
	sys->sleep(1);
END
succeeds cost -o base.json gate.b 1000 9
succeeds cost -o copies.json gate.b 4000 9
refuses 1 '\+3,000  gate.b:10  a\[0:\]' cost diff --fail-over 1 base.json copies.json
run cost -o dies.json gate.b 1000 2
refuses 1 '1 thread of fill died at gate.b:4' cost diff --fail-over 1 base.json dies.json
succeeds cost diff --fail-over 0 dies.json dies.json
succeeds cost --repeat 3 -o thrice.json gate.b 1000 9
succeeds cost diff --fail-over 0 base.json thrice.json
expect_out 'per run.*no change'
