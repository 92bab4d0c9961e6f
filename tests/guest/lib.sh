# shellcheck shell=bash
# For the tests of libdevbench.
. "${top_srcdir:?}/tests/lib.sh"
need jq

# build_guest NAME SOURCE FLAG...: as the library was built, since a sanitizer needs that.
build_guest() {
    # shellcheck disable=SC2086 # a word for each flag
    succeeds ${CC:?} ${CFLAGS:-} -o "$@"
}

# holds FILTER: it is true of p.json. line(N) and function(NAME) give those rows.
holds() {
    jq -e 'def line($n): first(.lines[] | select(.line == $n));
        def function($name): first(.functions[] | select(.name == $name)); '"$1" p.json >/dev/null ||
        fail "not so: $1"
}
