#!/bin/bash
# What is derived or repeated is current: instructions, man pages, links and completion.
. "$top_srcdir/tests/lib.sh"

"$top_srcdir/docs/instructions.sh" | diff -u "$top_srcdir/docs/instructions.md" - ||
    fail "run make instructions"

. "$top_srcdir/completion/devbench.bash"
completions() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _devbench
    echo "${COMPREPLY[*]}"
}
expect_equal "$(completions dis co)" compile
expect_equal "$(completions dis run --st)" --stats
expect_equal "$(completions dis run --gc inf)" inferno
expect_equal "$(completions bench sweep --var)" --vary

# Every option that --help lists is in the man page.
missing=
for command in dis cost kprof bench plot bgrep bcut; do
    page=$top_srcdir/docs/man/$command.1
    [ -f "$page" ] || fail "$command has no man page"
    sed 's/\\-/-/g' "$page" "$top_srcdir/docs/man/dis.1" >page.txt
    for subcommand in '' $(cd "$(mktemp -d -p .)" && completions "$command" ''); do
        for option in $(completions "$command" ${subcommand:+"$subcommand"} --); do
            grep -q -- "$option" page.txt || missing+=" $command.1:$option"
        done
    done
    if command -v groff >/dev/null; then
        succeeds groff -t -man -ww -z "$page"
        refute_err .
    fi
done
[ -z "$missing" ] || last_command='' fail "missing from the man pages:$missing"

# shellcheck disable=SC2016 # the backquotes are Markdown's
for page in "$top_srcdir"/README.md "$top_srcdir"/docs/*.md; do
    while read -r target; do
        [ -e "${page%/*}/$target" ] || fail "${page##*/} links to $target, which is not there"
    done < <(sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oE '\]\([^):#]+[)#]' | sed 's/^..//; s/.$//')
done
