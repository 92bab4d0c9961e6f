#!/bin/bash
# Counts are exact, and the same in every loop and under every collector.
. "$top_srcdir/tests/lib.sh"
# calls.tsv holds the counts that do not depend on the compiler: module, line, opcode, count.
need python3

rows() {
    python3 -c '
import json, sys
for i in json.load(open(sys.argv[1]))["instructions"]:
    if i["count"]:
        print(i["module"], i["line"], i["op"], i["count"], i["pc"], sep="\t")' "$1" | sort
}

calls() {
    awk -F'\t' '$3 ~ /^(call|mcall|spawn|mspawn|load|raise|send|recv)$/ {
        total[$1 "\t" $2 "\t" $3] += $4
    }
    END { for (key in total) print key "\t" total[key] }' | sort
}

for main in "$top_srcdir"/tests/counts/*/main.b; do
    folder=${main%/main.b}
    mkdir "$scratch/work/${folder##*/}" && cd "$scratch/work/${folder##*/}" || exit 99
    cp "$folder"/* .
    succeeds cost -o first.json main.b
    expect_output <stdout
    rows first.json >first.tsv
    calls <first.tsv | diff -u calls.tsv - || fail "$folder: wrong counts"
    for option in --exact --no-fusion --gc=inferno --gc=stress; do
        succeeds cost "$option" -o other.json main.b
        rows other.json | diff -u first.tsv - || fail "$folder: $option counts otherwise"
    done
done
