#!/bin/bash
# The limits on source in docs/limits.md.
. "$top_srcdir/tests/dis/limits_lib.sh"

# too_much PATTERN: standard input is the declarations and the init function of a program.
too_much() {
    {
        echo 'implement Main; Main: module { init: fn(); };'
        cat
    } >main.b
    refuses 1 "$1" capped dis compile main.b
}

comment() {
    printf '#%*s\n' "$1" ''
}

truncate -s 5G huge.b
refuses 1 'huge.b: too large' capped dis run huge.b
refuses 1 'too large' capped dis compile /dev/zero
too_much 'main.b:1:.*larger than 16 MB' < <(comment $((16 << 20)))

comment $((1 << 20)) >large.m
too_much 'main.b:65:.*includes are larger than 64 MB' < <(numbered 70 'include "large.m";')
: >empty.m
too_much 'more than 4096 files' < <(numbered 4096 'include "empty.m";')
echo 'include "self.m";' >self.m
too_much 'self.m:1:.*more than 32 deep' <<<'include "self.m";'

deep='main.b:2:.*more than 2000 (levels )?deep'
too_much "$deep" <<<"init() { x := $(repeat 100000 '(')1$(repeat 100000 ')'); }"
too_much "$deep" <<<"init() $(repeat 100000 '{')$(repeat 100000 '}')"
too_much "$deep" <<<"init() { x: $(repeat 100000 'list of ')int; }"
too_much "$deep" <<<"init() { x := 1; x = x$(repeat 100000 '+x'); }"
too_much 'more than 2000 variables share' <<<"init() { $(numbered 2000 'x@,') x: int = 1; }"

# K has 1,000 bytes, and Most as many as a type can.
types="K: type ($(repeat 249 'int,')int); Most: type ($(repeat 59 'K,')K);"
too_much 'larger than 60000 bytes' <<<"$types init() { x: (Most, byte); }"
too_much 'larger than 60000 bytes' <<<"$types A: adt { m: Most; b: byte; }; init() { x: A; }"
too_much 'arguments take more than 16000 bytes' \
    <<<"$types f($(numbered 16 'k@: K,') b: byte) {} init() { k: K; f($(repeat 16 'k,') byte 0); }"
too_much 'variables take more than 16 MB' <<<"$types m: Most; init() { $(numbered 280 'x@ := m;') }"
too_much 'data takes more than 64 MB' \
    <<<"$types $(numbered 1120 'g@: Most;') init() { m: Most; $(numbered 1120 'g@ = m;') }"
too_much 'constant strings take more than 64 MB' < <(
    echo 'c0: con "ab"; init() {}'
    for i in {1..30}; do echo "c$i: con c$((i - 1)) + c$((i - 1));"; done
)
too_much 'initial values take more than 64 MB' \
    <<<'a := array[9000000] of {* => big 1}; init() { a[0]++; }'
too_much 'more than 4 deep' <<<"a := $(repeat 5 'array[] of {')1$(repeat 5 '}'); init() { a = nil; }"
too_much 'initial values must be under 512 MB' <<<'a := array[1 << 27] of {1}; init() { a[0]++; }'
too_much 'too many values at once.* 32000 bytes' \
    <<<"f(): big { return big 1; } init() { l := $(repeat 4001 'f()::')nil; }"
too_much 'more than 32768 kinds of module' < <(
    numbered 32769 'M@: module { f@: fn(); };'
    echo "init() { $(numbered 32769 'load M@ "";') }"
)
too_much 'more than 8191 labels' <<<"init() { {exit;} exception { $(numbered 8192 '"@" => ;') } }"

# Each pair of these types has its pointers in other places.
too_much 'more than 32767 shapes' < <(
    echo 'T0: type (byte, string); n: int;'
    for i in {1..182}; do echo "T$i: type (int, T$((i - 1)));"; done
    echo 'init() {'
    for i in {1..182}; do numbered 182 "n = len array[n] of (T$i, T@);"; done
    echo '}'
)

# Each assignment is 1,000 instructions. Only a long source may expand so far.
expands="c: con ($(repeat 999 '1,')1); t: ($(repeat 999 'int,')int); init() { $(repeat 4200 't = c;') }"
too_much 'expand without a practical end' <<<"$expands"
if ! is_instrumented; then # It takes 700 MB even without a sanitizer.
    too_much 'more than 4194304 instructions' < <(comment $((9 << 20)) && echo "$expands")
fi

too_much 'main.b:53:.*stopping after 50' < <(echo 'init() {' && numbered 100 'x@++;' && echo '}')
expect_equal "$(grep -c 'is not declared' "$err")" 50
