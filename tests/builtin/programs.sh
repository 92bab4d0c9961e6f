#!/bin/bash
# Runs the Limbo programs beside this file, which check the builtins from inside.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"

export FROM_HOST=a=b
for collector in default inferno stress; do
    for name in text files names pipes threads numbers mounts network; do
        mkdir "$scratch/$collector.$name" && cd "$scratch/$collector.$name" || exit 99
        succeeds timeout 300 dis run --gc "$collector" "$top_srcdir/tests/builtin/$name.b"
        expect_output <<<passed
        refute_err .
    done
done
