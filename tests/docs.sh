#!/bin/bash
# Runs the commands that the README and the manual show, each page in an empty folder.
. "$top_srcdir/tests/lib.sh"
#
# In a ```console block, a line that starts with "$ " is a command; it may go on after a backslash
# or take a here-document. A ```limbo block whose first line is "# NAME.b" is saved as that file.

script_of() {
    awk '
    function start_of_document(line) {
        if (!match(line, /<<-? *["\047]?[A-Za-z_]+/)) return ""
        line = substr(line, RSTART, RLENGTH)
        sub(/^<<-? *["\047]?/, "", line)
        return line
    }
    /^```/ {
        if (saving) print "END_OF_BLOCK"
        kind = kind == "" ? substr($0, 4) "." : ""
        saving = goes_on = 0
        opened = NR
        next
    }
    kind == "limbo." && NR == opened + 1 && /^# [^ ]+\.(b|m|src)$/ {
        print "cat >" $2 " <<\047END_OF_BLOCK\047"
        saving = 1
    }
    saving { print }
    kind != "console." { next }
    until != "" { print; if ($0 == until) until = ""; next }
    goes_on || sub(/^\$ /, "") { print; goes_on = /\\$/; until = start_of_document($0) }
    ' "$1"
}

# Under an emulator, the PATH has scripts that start the real programs, and kprof needs those.
if [[ $(command -v dis) == */emulated/dis ]]; then
    # shellcheck disable=SC2317 # the pages call it
    command() { builtin command "$@" | sed 's|/emulated/|/bin/|'; }
    export -f command
fi

failures=
commands=0
for page in "$top_srcdir"/README.md "$top_srcdir"/docs/*.md; do
    name=${page##*/}
    script_of "$page" >"$scratch/script" || exit 99
    commands=$((commands + $(grep -c '^\$ ' "$page")))
    mkdir "$scratch/work/$name" && cd "$scratch/work/$name" || exit 99
    run timeout 300 bash -ex "$scratch/script" </dev/null
    if [ "$status" -ne 0 ]; then
        failures+=" $name"
        echo "$name: status $status" && tail -n 15 "$err"
    fi
done
last_command=
[ -z "$failures" ] || fail "a command failed in:$failures"
[ "$commands" -gt 0 ] || fail "found no commands"
