# shellcheck shell=bash
# For the tests of docs/limits.md: past each limit the refusal is quick and clear, in little address
# space.
. "$top_srcdir/tests/lib.sh"

capped() {
    if is_instrumented; then
        timeout 600 "$@"
    else
        (ulimit -v 1000000 && exec timeout 60 "$@")
    fi
}

# repeat COUNT TEXT: on one line.
repeat() {
    yes -- "$2" | head -n "$1" | tr -d '\n'
}

# numbered COUNT TEXT: a line each, with the line's number in place of every @.
numbered() {
    seq "$1" | sed "h; s/.*/$2/; G; :again; s/@\(.*\n\)\(.*\)/\2\1\2/; t again; s/\n.*//"
}
