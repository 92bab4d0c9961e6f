#!/bin/bash
# tests/coverage.sh: the share of the C source's lines that `make check` runs, by folder. It builds
# in build-coverage, lists each file in build-coverage/files.txt, and fails below 90%. Needs lcov.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$top/build-coverage" && cd "$top/build-coverage"
[ -f Makefile ] || ../configure -q CC=gcc CFLAGS='-O1 -fno-inline --coverage'
find . -name '*.gcda' -delete
make -s -j"$(nproc)" FEW_HANDLERS=1 check >check.log 2>&1 || {
    echo "some tests failed; see build-coverage/check.log" >&2
    exit 1
}
lcov --quiet --capture --initial --directory . --output-file built.info 2>/dev/null
lcov --quiet --capture --directory . --output-file run.info 2>/dev/null

awk -F'[:,]' -v top="$top/" '
$1 == "SF" { file = index($2, top) == 1 ? substr($2, length(top) + 1) : "" }
$1 == "DA" && file ~ /^(lib|vm|cost|kprof|bench)\// { runs[file SUBSEP $2] += $3 }
END {
    for (key in runs) {
        split(key, part, SUBSEP)
        folder = part[1]
        sub(/\/[^\/]*$/, "", folder)
        hit = runs[key] > 0
        file_lines[part[1]]++; file_hits[part[1]] += hit
        lines[folder]++; hits[folder] += hit
        all_lines++; all_hits += hit
    }
    row = "%-32s %6d of %6d  %5.1f%%\n"
    for (f in file_lines)
        printf row, f, file_hits[f], file_lines[f], 100 * file_hits[f] / file_lines[f] | "sort >files.txt"
    for (f in lines)
        printf row, f, hits[f], lines[f], 100 * hits[f] / lines[f] | "sort"
    close("sort")
    printf row, "total", all_hits, all_lines, 100 * all_hits / all_lines
    exit all_hits < 0.9 * all_lines
}' built.info run.info
