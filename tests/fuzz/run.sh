#!/bin/bash
# tests/fuzz/run.sh SECONDS [TARGET...]: fuzzes the targets, or all of them, under ASan and UBSan.
# It builds in build-fuzz, and leaves any input that fails there as TARGET-crash-... and the like.
# Once the fault is mended, that input belongs in tests/fuzz/cases/TARGET.
set -euo pipefail

seconds=${1:?usage: tests/fuzz/run.sh SECONDS [TARGET...]}
shift
top=$(cd "$(dirname "$0")/../.." && pwd)
cases=$top/tests/fuzz/cases
targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(ls "$cases")

mkdir -p "$top/build-fuzz" && cd "$top/build-fuzz"
[ -f Makefile ] || ../configure -q CC=clang \
    CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
make -s -j"$(nproc)" FEW_HANDLERS=1 LDFLAGS=-fsanitize=fuzzer built-sources \
    "${targets[@]/#/tests/fuzz/}" >/dev/null

status=0
for target in "${targets[@]}"; do
    mkdir -p "corpus/$target"
    if "tests/fuzz/$target" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$target-" \
        "corpus/$target" "$cases/$target" >"$target.log" 2>&1; then
        echo "$target: $(tail -n 1 "$target.log")"
    else
        tail -n 40 "$target.log"
        echo "$target: FAILED; see build-fuzz/$target.log"
        status=1
    fi
done
exit $status
