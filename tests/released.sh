#!/bin/bash
# A sample of each format version opens whole, and today's files still have the fields of version 1.
# The samples of .dis, .sbl and kpdata are opened by the tests of dis and kprof.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

need python3
cp "$top_srcdir"/tests/formats/*.json .

# Every series that a result holds is compared.
for name in bench-call bench-clocks bench-noise explain ops suite sweep; do
    succeeds bench compare -o "$name.compared.json" "$name-1.json" "$name-1.json"
done
succeeds cost report -o cost.json cost-1.json
succeeds cost report -o cost-run.json cost-run-1.json
succeeds cost report -o cost-2.again.json cost-2.json
succeeds kprof report -o kprof-2.again.json kprof-2.json

# No command reads these, but users' scripts do.
python3 -c 'import json; print(json.load(open("cost-run-1.json"))["files"][0]["text"])' >ring.b
succeeds cost --memory -o longer.json ring.b 300000
succeeds cost diff -o cost-diff.json cost-run-1.json longer.json
succeeds kprof run -o kprof.json ring.b 500000
cp suite.compared.json bench-compare.json

python3 - <<'END' || fail "something was lost"
import json
import math


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def load(name):
    return json.load(open(name + ".json"))


# A list counts even when it is empty, as that of warnings is on a quiet host.
def fields(name):
    document = load(name)
    inner = {tuple(key for key in path if isinstance(key, str)) for path, _ in leaves(document)}
    return inner | {(key,) for key in document}


for name, copy in [("cost-1", "cost"), ("cost-run-1", "cost-run"), ("cost-2", "cost-2.again"),
                   ("kprof-2", "kprof-2.again")]:
    again = dict(leaves(load(copy)))
    for path, value in leaves(load(name)):
        if path[0] not in ("version", "tool", "date"):
            is_close = isinstance(value, float) and math.isclose(value, again[path], rel_tol=1e-9)
            assert is_close or value == again[path], (name, path, value, again[path])

for name in "bench-call", "bench-clocks", "bench-noise", "explain", "ops", "suite", "sweep":
    saved = {series["name"] for series in load(name + "-1")["series"]}
    assert saved == {row["name"] for row in load(name + ".compared")["differences"]}, name

for name in "cost-diff", "kprof", "bench-compare":
    assert fields(name + "-1") <= fields(name), (name, fields(name + "-1") - fields(name))
END
