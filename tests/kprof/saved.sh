#!/bin/bash
# kprof report: saved profiles give the same report again, add up, and go into every format.
. "$top_srcdir/tests/lib.sh"
need python3

program litter.b 'Node: adt { next: ref Node; };' <<'END'
	for(i := 0; i < int hd tl argv; i++) {
		n := ref Node;
		n.next = n;
	}
END
succeeds kprof run --hz 10000 -o a.json -o a.txt -o a.folded litter.b 3000000
succeeds kprof run --hz 10000 -o b.json litter.b 1000000
succeeds kprof report a.json
expect_output <a.txt
succeeds kprof report --format folded a.json
expect_output <a.folded

cp "$top_srcdir/tests/formats/kprof-1.json" old.json
succeeds kprof report -o sum.json -o sum.csv -o sum.html -o sum.callgrind -o sum.lcov a.json b.json
succeeds kprof report -o again.json -o old.svg -o old.html old.json
succeeds kprof report -o mixed.json old.json a.json
grep -q '^DA:[0-9]*,4000000$' sum.lcov || fail "the lines' counts were not added"
grep -q '^rungc,' sum.csv || fail "the CSV has no symbols"
unpack sum.html | grep -aq '"rungc"' || fail "the page has no symbols"

python3 - <<'END' || fail "the figures do not add up"
import json
import math


def load(name):
    return json.load(open(name + ".json"))


def sums(table, *names):
    found = {}
    for row in (row for name in names for row in load(name)[table]):
        key = tuple(row.get(field) for field in ("name", "library", "phase", "cause", "line"))
        found[key] = found.get(key, 0) + row["ns"]
    return found


for table in "symbols", "phases", "collector_lines":
    assert sums(table, "sum") == sums(table, "a", "b"), table
    assert sums(table, "mixed") == sums(table, "old", "a"), table
    assert sums(table, "again") == sums(table, "old"), table
for name in "a", "sum", "mixed":
    profile = load(name)
    for table in "symbols", "phases", "native_frames":
        assert math.isclose(sum(row.get("ns", 0) for row in profile[table]), profile["total_ns"])
    times = [row["ns"] for row in profile["symbols"]]
    assert times == sorted(times, reverse=True)
old, again = load("old"), load("again")
for field in "command text ktzero hz gc tick_ns samples total_ns outside_ns warnings".split():
    assert old[field] == again[field], field
for field, value in old["collector"].items():
    assert math.isclose(value, again["collector"][field], rel_tol=0.05 if field == "error" else 1e-9)
END

if command -v callgrind_annotate >/dev/null; then
    succeeds callgrind_annotate --inclusive=yes --auto=no sum.callgrind
    expect_out '\(100.0%\) +\?\?\?:all'
    expect_out ':rungc'
fi

succeeds kprof diff a.json a.json
refute_out 'symbol$|phase$'
python3 - <<'END'
import json

profile = json.load(open("a.json"))
for row in profile["symbols"] + profile["phases"]:
    if row["name"] in ("rungc", "sweeping"):
        row["ns"] += 5e9
profile["machine"]["running_ns"] = 5e9
profile["samples"] += 50000
json.dump(profile, open("slow.json", "w"))
END
succeeds kprof diff -o - -o diff.json a.json slow.json
expect_out '\+5.00 s +rungc$'
expect_out '\+5.00 s +sweeping$'
grep -q '"name": *"rungc"' diff.json || fail "the JSON lacks the symbol"
succeeds kprof diff old.json a.json
refute_out 'added|Instructions'

succeeds cost report a.json
expect_out 'litter.b:[0-9]+'
succeeds cost -o cost.json litter.b 10
refuses 1 'cost.json was not made by kprof' kprof report cost.json
refuses 1 'only one was made by kprof' kprof report a.json cost.json
sed 's/"symbol_index": 0/"symbol_index": 9999/' a.json >bad.json
refuses 1 'bad.json: native_frames\[[0-9]+\].symbol_index refers to nothing' kprof report bad.json
