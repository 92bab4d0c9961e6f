#!/bin/bash
# What the collector promises to Limbo programs, by the exact figures of dis run --stats.
. "$top_srcdir/tests/lib.sh"

node='Node: adt { next: ref Node; text: string; bytes: array of byte; };'
statistic() { awk -v label="$1" 'index($0, label) == 1 { print substr($0, 14) + 0 }' "$err"; }

# Each ring holds much more than it takes instructions to make.
for holds in 'n.text = large + "!"' 'n.bytes = array[len large] of byte'; do
    program heavy.b "$node" <<END
	for(large := "x"; len large < 100000;)
		large += large;
	for(i := 0; i < 1000; i++) {
		n := ref Node;
		n.next = n;
		$holds;
	}
END
    succeeds dis run --stats heavy.b
    (($(statistic 'peak heap') < 4 << 20)) || fail "garbage piled up"
done
succeeds dis run --stats --gc policy=off heavy.b
(($(statistic 'peak heap') > 100 << 20)) || fail "policy=off collected"
expect_equal "$(statistic steps)" 0

program acyclic.b "$node" <<<'for(i := 0; i < 300000; i++) n := ref Node(nil, string i, nil);'
succeeds dis run --stats acyclic.b
expect_equal "$(statistic steps)" 0
succeeds dis run --stats --gc inferno acyclic.b
(($(statistic steps) > 300000 / 2048)) || fail "inferno takes a step after every quantum"

program switch.b "$node"' include "bench.m";' <<'END'
	bench := load Bench Bench->PATH;
	bench->disablegc();
	if(tl argv != nil)
		bench->enablegc();
	for(i := 0; i < 300000; i++) {
		n := ref Node;
		n.next = n;
	}
END
succeeds dis run --stats switch.b
expect_equal "$(statistic steps)" 0
succeeds dis run --stats switch.b again
(($(statistic cycles) > 0)) || fail "enablegc did not start the collector"
