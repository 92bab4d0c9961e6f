#!/bin/bash
# Runs the commands that the README and the manual show, each page in an empty folder.
. "$top_srcdir/tests/lib.sh"
#
# In a ```console block, a line that starts with "$ " is a command; it may go on after a backslash
# or take a here-document. A ```limbo block whose first line is "# NAME.b" is saved as that file.
#
# What the page says of the output is checked too:
#   - a comment "# shows a, b" after a command names words that it must print;
#   - other lines of a console block must be printed as they stand, by the command before them;
#   - a ```text block straight after a console block is a sample of its output. Figures vary, so
#     only the words of the sample's first three lines are sought.

script_of() {
    awk '
    function start_of_document(line) {
        if (!match(line, /<<-? *["\047]?[A-Za-z_]+/)) return ""
        line = substr(line, RSTART, RLENGTH)
        sub(/^<<-? *["\047]?/, "", line)
        return line
    }
    function expect(how, file, text) {
        gsub(/\047/, "\047\\\047\047", text)
        print "expect " how " " file " " NR " \047" text "\047"
    }
    function end_command(    count, words, i) {
        if (!in_command) return
        print "} >\"$printed/command\" 2>&1; cat \"$printed/command\" >>\"$printed/block\""
        count = split(promised, words, /, /)
        for (i = 1; i <= count; i++) expect("-w", "command", words[i])
        in_command = 0; promised = ""
    }
    /^```/ {
        if (saving) print "END_OF_BLOCK"
        end_command()
        if (kind == "console.") console_ended = NR
        kind = kind == "" ? substr($0, 4) "." : ""
        if (kind == "console.") print ": >\"$printed/block\""
        is_sample = kind == "text." && console_ended && NR == console_ended + 2
        saving = goes_on = 0
        opened = NR
        next
    }
    kind == "limbo." && NR == opened + 1 && /^# [^ ]+\.(b|m|src)$/ {
        print "cat >" $2 " <<\047END_OF_BLOCK\047"
        saving = 1
    }
    saving { print }
    is_sample && NR <= opened + 3 {
        for (i = split($0, words, /[^A-Za-z0-9_]+/); i > 0; i--)
            if (words[i] ~ /^[A-Za-z_]+$/ && length(words[i]) > 3) expect("-w", "block", words[i])
    }
    kind != "console." { next }
    until != "" { print; if ($0 == until) until = ""; next }
    !goes_on { end_command() }
    !goes_on && sub(/^\$ /, "") { print "line=" NR "; {"; in_command = 1 }
    in_command {
        print
        if (match($0, /# shows /)) promised = substr($0, RSTART + RLENGTH)
        goes_on = /\\$/; until = start_of_document($0)
        next
    }
    NF { expect("-x", "command", $0) }
    ' "$1"
}

# shellcheck disable=SC2317 # the pages' scripts call it
expect() {
    grep -qaF "$1" -- "$4" "$printed/$2" || { echo "near line $3: the output lacks '$4'" && false; }
}
export -f expect
export printed=$scratch

# Runs a page in a folder of its own.
run_page() {
    local folder=$scratch/work/${1##*/}.d
    # shellcheck disable=SC2016 # for the page's shell to expand
    { echo 'trap '\''echo "the command on line ${line:-0} was the last"'\'' EXIT' && script_of "$1"; } \
        >"$scratch/script" || exit 99
    rm -rf "$folder" && mkdir "$folder" && cd "$folder" || exit 99
    : >"$printed/command"
    run timeout 300 bash -e -o pipefail "$scratch/script" </dev/null
}

# Each of these pages is wrong in one way.
# shellcheck disable=SC2016 # the backquotes are Markdown's
for wrong in '$ false | cat' '$ echo b\n$ echo a # shows a, b' '$ echo ab\na' \
    '$ echo some words\n```\n\n```text\nother words'; do
    printf '```console\n%b\n```\n' "$wrong" >"$scratch/wrong.md"
    run_page "$scratch/wrong.md"
    expect_status 1
done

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
    commands=$((commands + $(grep -c '^\$ ' "$page")))
    run_page "$page"
    if [ "$status" -ne 0 ]; then
        failures+=" $name"
        echo "$name: status $status" && cat "$out" "$err" && tail -n 15 "$printed/command"
    fi
done
last_command=
[ -z "$failures" ] || fail "an example failed in:$failures"
[ "$commands" -gt 0 ] || fail "found no commands"
