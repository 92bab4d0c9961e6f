#!/bin/bash
# Every kind of nesting compiles and runs on a small stack, and far past the limit is no crash.
. "$top_srcdir/tests/dis/limits_lib.sh"

# nested BEFORE MIDDLE AFTER
nested() { printf %s "$(repeat "$depth" "$1")$2$(repeat "$depth" "$3")"; }

# chained TEXT: a declaration for each level, with its number for @ and the next level's for %.
chained() {
    seq "$depth" | awk -v text="$1" '{ s = text; gsub(/@/, $1, s); gsub(/%/, $1 + 1, s); print s }'
}

small() { (ulimit -s 256 && exec "$@"); }

# try DECLARATIONS STATEMENTS
try() {
    program deep.b "$1" <<<"x := 1; $2"
    if ((depth < 2000)); then
        succeeds small dis compile deep.b
        succeeds small dis run deep.dis
        succeeds small dis dump deep.dis
    else
        run small dis compile deep.b
        ((status == 0)) || { expect_status 1 && expect_err 'deep.b:[0-9]+:[0-9]+: error: '; }
    fi
}

for depth in 900 20000; do
    last=$((depth + 1))
    try '' "x = $(nested '(' x ')');"
    try '' "x = $(nested '- ' x '');"
    try '' "x = $(nested '' x '+x');"
    try '' "x = $(nested '' x '&&x');"
    try '' "x = $(nested '' x '**x');"
    try '' "$(nested 'x=' x '');"
    try '' "x = $(nested 'int big ' x '');"
    try '' "l := $(nested 'x::' nil '');"
    try '' "t := $(nested '(x,' x ')');"
    try '' "$(nested '(nil,' y ')') := $(nested '(x,' x ')');"
    try '' "l := $(nested 'list of {' x '}');"
    try '' "a := $(nested 'array[] of {' x '}');"
    try '' "a := array[2] of int; x = $(nested 'a[' x ']');"
    try '' "s := \"a\"; s = $(nested '' s '[0:]');"
    try 'f(n: int): int { return n; }' "x = $(nested 'f(' x ')');"
    try 'N: adt { n: ref N; };' "n := ref N; n.n = n; n = $(nested '' n .n);"
    try '' "$(nested '{' 'x++;' '}')"
    try '' "$(nested 'if(x)' 'x++;' '')"
    try '' "$(nested 'if(!x) x++; else ' 'x++;' '')"
    try '' "$(nested 'while(x)' 'x--;' '')"
    try '' "$(nested 'do ' 'x--;' 'while(x);')"
    try '' "$(nested 'case x { * => ' 'x++;' '}')"
    try '' "$(nested '{' 'x++;' '} exception { * => ; }')"
    try '' "v: $(nested 'list of ' int '');"
    try '' "v: $(nested '(int,' int ')');"
    try '' "v: $(nested 'ref fn(): ' int '');"
    try 'P: adt[T] { v: T; };' "v: $(nested 'ref P[' string ']');"
    try "$(chained 'c@: con c%;') c$last: con 1;" 'x = c1;'
    try "$(chained 'T@: type T%;') T$last: type int;" 'v: T1;'
    try "$(chained 'A@: adt { a: A%; };') A$last: adt { n: int; };" 'v: A1;'
    try "$(chained 'A@: adt { a: ref A%; };') A$last: adt { n: int; };" 'v := ref A1;'
    try "$(chained 'M@: module { m: M%; };') M$last: module { n: int; };" 'm := load M1 "";'
    try "$(chained 'f@() { f%(); }') f$last() {}" 'f1();'
done
