#!/bin/bash
# Modules that share a name, or were loaded in several versions, stay apart everywhere.
# shellcheck source=tests/cost/lib.sh
. "${top_srcdir:?}/tests/cost/lib.sh"

filter() {
    echo "implement Filter; Filter: module { run: fn(n: int); };"
    echo "run(n: int) { for(i := 0; i < n; i += $1); }"
}
mkdir a b
filter 1 | tee a/filter.b b/filter.b >filter.b
(cd b && dis compile filter.b) || fail "cannot compile"
program twins.b 'Filter: module { run: fn(n: int); };' <<'END'
	for(argv = tl argv; argv != nil; argv = tl tl argv){
		filter := load Filter hd argv;
		filter->run(int hd tl argv);
	}
END
succeeds cost -o 1.json twins.b a/filter.dis 1000000 b/filter.dis 5000000 filter.dis 7
succeeds cost report -s -m Filter --coverage --top 20 1.json
expect_out '^-- a/filter.b$'
expect_out '^-- b/filter.b$'
expect_out '% +b/filter.b$'
succeeds cost report --top 20 1.json
expect_out ' a/filter.b:2 '
expect_out ' b/filter.b:2 '
succeeds cost report --format folded 1.json
expect_out ';Filter\[a/filter\].run [0-9]+$'
expect_out ';Filter\[b/filter\].run [0-9]+$'

# executed OPTION... PROFILE...: the instructions of each chosen function, by its module.
executed() {
    succeeds cost report --format csv --by function --sort source "$@"
    awk -F, '$2 == "run" { print $1, $8 }' "$out" | xargs
}
each=$(executed 1.json)
read -r _ a _ b _ c <<<"$each"
expect_equal "$each" "Filter[a/filter] $a Filter[b/filter] $b Filter[filter] $c"
expect_equal "$(executed -m a/filter 1.json)" "Filter[a/filter] $a"
expect_equal "$(executed --function 'Filter[filter].run' 1.json)" "Filter[filter] $c"

# The order of loading does not matter, though the code is the same.
succeeds cost -o 2.json twins.b filter.dis 7 b/filter.dis 5000000 a/filter.dis 1000000
expect_equal "$(executed 1.json 2.json)" \
    "Filter[a/filter] $((2 * a)) Filter[b/filter] $((2 * b)) Filter[filter] $((2 * c))"
succeeds cost diff --fail-over 0 1.json 2.json
refute_out 'added|removed|[-+][0-9,]+ +[-+][0-9.]+%'

# Two programs may each load their own.
filter 2 >a/filter.b
succeeds cost -o a.json twins.b a/filter.dis 14
succeeds cost -o b.json twins.b b/filter.dis 7
expect_equal "$(executed a.json b.json)" "Filter[a/filter] $c Filter[b/filter] $c"

program versions.b 'Filter: module { run: fn(n: int); };' <<'END'
	for(step := 1; step <= 3; step++){
		sys->fprint(sys->create("filter.b", Sys->OWRITE, 8r666), "implement Filter;%s" +
			"Filter: module { run: fn(n: int); }; run(n: int) { for(i := 0; i < n; i += %d); }",
			"\n\n\n"[0:step], step);
		filter := load Filter "filter.dis";
		filter->run(7 * step);
	}
END
succeeds cost -o 3.json -o 3.lcov versions.b
succeeds cost -o 4.json versions.b
expect_equal "$(executed 3.json 4.json)" "Filter#1 $((2 * c)) Filter#2 $((2 * c)) Filter#3 $((2 * c))"
expect_equal "$(executed -m 'Filter#2' 3.json)" "Filter#2 $c"
expect_equal "$(grep -A1 '^SF:filter.b' 3.lcov | xargs)" 'SF:filter.b FN:4,run'
succeeds cost diff --fail-over 0 3.json 4.json
refute_out 'added|removed'
