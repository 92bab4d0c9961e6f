#!/bin/bash
# The example builds against the installed library alone, and the tools report on it.
# shellcheck source=tests/guest/lib.sh
. "${top_srcdir:?}/tests/guest/lib.sh"
need pkg-config nm

succeeds make -s -C "${top_builddir:?}" DESTDIR="$PWD/root" install-libLIBRARIES install-includeHEADERS \
    install-pkgconfigDATA install-dist_exampleDATA
library=$(find root -name libdevbench.a)
cp "$(find root -name toy.c)" "$(find root -name fib.toy)" .
read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
    PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config --cflags --libs "$(find root -name devbench.pc)")
build_guest toy toy.c "${flags[@]}"

# It has no names but its own, and no means to print or to exit.
is_instrumented || expect_equal "$(nm -g --defined-only "$library" | awk 'NF == 3 && $3 !~ /^devbench_/')" ''
expect_equal "$(nm -u "$library" | grep -Ew 'exit|_exit|abort|stdout|stderr|printf|puts|json_.*')" ''

succeeds ./toy fib.toy
expect_output <<<832040

# fib(n) makes 2 * fib(n + 1) - 1 calls.
succeeds cost exec -o p.json ./toy fib.toy
holds 'function("fib").calls == 2692537 and line(3).count == 2692537 and line(6).count == 1346268'
holds '([.lines[] | .mean_ns * .count] | add) + .machine.self_ns - .total_ns | fabs < 1000'
holds 'function("main").total_ns >= function("fib").total_ns and function("fib").total_ns > 0'
succeeds cost report -s p.json
expect_out '^ +4 .* dup 1 sub fib$'
expect_out '^ +- call +1346268 .* -> fib$'
for format in html pprof callgrind folded svg csv lcov; do
    succeeds cost report -o "p.$format" p.json
done
grep -q '^toy.main;toy.fib' p.folded || fail "the stacks are wrong"

succeeds kprof exec --hz 10000 -o p.json -o p.folded -o p.html sh -c './toy fib.toy; ./toy fib.toy'
holds '.format == "devbench-kprof" and function("fib").calls == 2 * 2692537'
holds '([.symbols[].ns] | add) - .total_ns | fabs < 1000'
grep -Eq '^toy.main;toy.fib;.*devbench_call [0-9]+$' p.folded || fail "the native frames are wrong"
refuses 1 'true has no hooks' kprof exec true
refuses 1 fib.toy kprof exec --format text -o fib.toy ./toy fib.toy

sed -i 's/30 fib/12 fib/' fib.toy
succeeds cost exec --exact --repeat 3 -o p.json ./toy fib.toy
holds '.runs == 3 and function("fib").calls == 3 * 465 and all(.instructions[]; .timed >= .count - 3)'
succeeds cost exec -o old.json ./toy fib.toy
sed -i 's/12 fib/13 fib/' fib.toy
succeeds cost exec -o new.json ./toy fib.toy
refuses 1 . cost diff --fail-over 10 old.json new.json

succeeds cost exec -o p.json sh -c './toy fib.toy; ./toy fib.toy'
holds '.runs == 1 and function("fib").calls == 2 * 753'
refuses 1 'true has no hooks.*embedding.md' cost exec true
refuses 1 'cannot run no-such-command' cost exec no-such-command
refuses 1 fib.toy cost exec --format text -o fib.toy ./toy fib.toy
grep -q '13 fib' fib.toy || fail "the report replaced the program"
