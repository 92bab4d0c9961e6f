#!/bin/bash
# The saved forms of bench explain, sweep, ops and the suite are well formed, and agree.
# shellcheck source=tests/explain/lib.sh
. "${top_srcdir:?}/tests/explain/lib.sh"

# Those that were saved by version 1 still open.
for name in explain sweep ops suite; do
    succeeds bench compare "$top_srcdir/tests/formats/$name-1.json" "$top_srcdir/tests/formats/$name-1.json"
done

program '<b>.b' 'step(i: int) { if(i % 10 == 3) sys->sleep(20); }' <<'END'
	for(i := 0; i < 100; i++)
		step(i);
END
succeeds bench explain --function step -o x.json -o x.html -o x.trace.json -o x.svg '<b>.b'
refute_out .
saved x.html 'sleep at &lt;b&gt;.b:4'
saved x.html '<svg'
! grep -Eq '<b>\.b|(src|href)="(https?:)?//' x.html || fail "the page is not plain and whole"
succeeds bench explain --function init --format trace '<b>.b'
expect_out '"observation 0"'

need python3
python3 - <<'END' || fail "the saved results are inconsistent"
import json
import xml.dom.minidom

xml.dom.minidom.parse("x.svg")
result = json.load(open("x.json"))
assert result["format"] == "devbench-explain" and result["version"] == 1
for outlier in result["outliers"]:
    assert sum(outlier["causes"].values()) == outlier["excess_ns"] == outlier["ns"] - result["median_ns"]
    assert outlier["causes"][outlier["cause"]] == max(outlier["causes"].values())
assert sum(row["ns"] for row in result["causes"]) == result["excess_ns"]

slices = [event for event in json.load(open("x.trace.json"))["traceEvents"] if event["ph"] == "X"]
outer = [event for event in slices if event["cat"] == "observation"]
assert len(outer) == len(result["outliers"])
assert any(event["name"] == "wait" for event in slices)
for inner in slices:
    assert any(o["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= o["ts"] + o["dur"] + 1e-6 for o in outer)
END
