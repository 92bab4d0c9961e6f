# shellcheck shell=bash
# tests/lib.sh, with ways to read what bench explain saves.
# shellcheck source=tests/lib.sh
. "${top_srcdir:?}/tests/lib.sh"
export COLUMNS=1000
unset DEVBENCH_NO_PERF

# field FILE NAME: a field of the whole document.
field() {
    sed -n "s/^  \"$2\": \(.*[^,]\),\{0,1\}\$/\1/p" "$1"
}

# saved FILE PATTERN: some line of the file matches.
saved() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/"
}

# interrupt_when FILE COMMAND...: like run, with a SIGINT once FILE is not empty.
interrupt_when() {
    local sign=$1
    shift
    last_command=$*
    : >"$out"
    env --default-signal=INT "$@" >"$out" 2>"$err" &
    until [ -s "$sign" ]; do
        kill -0 $! 2>/dev/null || fail "it ended before $sign was written"
        sleep 0.02
    done
    kill -INT $!
    status=0
    wait $! || status=$?
}
