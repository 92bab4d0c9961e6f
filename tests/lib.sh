# shellcheck shell=bash
# For script tests: `. "$top_srcdir/tests/lib.sh"`. The test then runs in an empty scratch folder,
# which goes when it ends, and the first check that fails ends it.
#
#   run cost -s x.b          keeps the status in $status, and the output in the files $out and $err
#   expect_status 0; expect_out 'a regular expression'; expect_err '...'; refute_out '...'
#   succeeds COMMAND...      run, and expect status 0
#   refuses STATUS PATTERN COMMAND...
#   program x.b <<'END' ... END    wraps statements in a module with `sys` loaded

set -u
: "${top_srcdir:?run this through make check}"
export LC_ALL=C.UTF-8

scratch=$(mktemp -d "${TMPDIR:-/tmp}/devbench.XXXXXX") || exit 99
trap 'cd / && chmod -R u+rwx "$scratch" && rm -rf "$scratch"' EXIT
mkdir "$scratch/work" && cd "$scratch/work" || exit 99
out=$scratch/stdout
err=$scratch/stderr
status=0
last_command=

fail() {
    echo "FAILED: $*"
    if [ -n "$last_command" ]; then
        echo "--- after: $last_command (status $status)"
        head -n 60 "$out"
        echo "--- standard error"
        head -n 60 "$err"
    fi
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# need PROGRAM...: skips the test unless they are installed.
need() {
    for needed in "$@"; do
        command -v "$needed" >/dev/null || skip "$needed is not installed"
    done
}

# True where the programs cannot live under `ulimit -v`: with a sanitizer, or in an emulator.
is_instrumented() {
    [ -n "${DEVBENCH_INSTRUMENTED:-}" ]
}

run() {
    last_command=$*
    status=0
    "$@" >"$out" 2>"$err" || status=$?
}

expect_status() { [ "$status" -eq "$1" ] || fail "expected status $1"; }
expect_out() { grep -Eq -- "$1" "$out" || fail "standard output lacks /$1/"; }
expect_err() { grep -Eq -- "$1" "$err" || fail "standard error lacks /$1/"; }
refute_out() { ! grep -Eq -- "$1" "$out" || fail "standard output has /$1/"; }
refute_err() { ! grep -Eq -- "$1" "$err" || fail "standard error has /$1/"; }
expect_equal() { [ "$1" = "$2" ] || fail "got '$1', expected '$2'"; }

# Standard output must be exactly this function's standard input.
expect_output() { diff -u - "$out" || fail "standard output differs"; }

succeeds() {
    run "$@"
    expect_status 0
}

refuses() {
    refusal_status=$1 refusal_pattern=$2
    shift 2
    run "$@"
    expect_status "$refusal_status"
    expect_err "$refusal_pattern"
}

# unpack FILE: its bytes, and then those of the compressed parts that a page has.
unpack() {
    zcat -f "$1"
    sed -n 's|^<script type="application/gzip"[^>]*>\(.*\)</script>$|\1|p' "$1" | base64 -d | zcat -f
}

# program FILE [DECLARATIONS]: standard input is the body of init, and begins on line 9.
program() {
    {
        printf '%s\n' 'implement Main;' 'include "sys.m";' 'include "draw.m";' \
            "sys: Sys; ${2:-}" \
            'Main: module { init: fn(nil: ref Draw->Context, argv: list of string); };' \
            'init(nil: ref Draw->Context, argv: list of string)' '{' \
            '	sys = load Sys Sys->PATH;'
        cat
        echo '}'
    } >"$1"
}
