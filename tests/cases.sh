# shellcheck shell=bash
# Runs folders that each hold one program, after tests/lib.sh. A folder has:
#   main.b    with any other .b and .m files; x.b is loaded as "x.dis"
#   stdout    the exact standard output
#   args      if needed: one argument a line
#   stdin     if needed
#   fails     present if the exit status must be 1

# run_case FOLDER PROGRAM [OPTION...], in a copy of the folder. With main.dis, the source is
# compiled first and then removed.
run_case() {
    local folder=$1 program=$2 arguments=() input=/dev/null expected=0
    shift 2
    cp -R "$folder" "$scratch/case" && chmod -R u+w "$scratch/case" && cd "$scratch/case" || exit 99
    [ ! -f args ] || mapfile -t arguments <args
    [ ! -f stdin ] || input=$folder/stdin
    [ ! -f fails ] || expected=1
    [ "$program" != main.dis ] || { dis compile ./*.b && rm ./*.b; }
    run timeout 120 dis run "$@" "$program" "${arguments[@]}" <"$input"
    cd "$scratch/work" && rm -rf "$scratch/case"
    [ "$status" -eq "$expected" ] && cmp -s "$folder/stdout" "$out" && return
    echo "${folder##*/}: dis run $* $program: status $status"
    diff "$folder/stdout" "$out" | head -n 10
    head -n 10 "$err"
    return 1
}

# run_cases PARENT PROGRAM [OPTION...] runs every folder in PARENT, and names all that fail.
run_cases() {
    local parent=$1 main failures=0 count=0
    shift
    for main in "$parent"/*/main.b; do
        run_case "${main%/main.b}" "$@" || failures=$((failures + 1))
        count=$((count + 1))
    done
    [ "$failures" -eq 0 ] || last_command='' fail "$failures of $count programs, with: $*"
    echo "$count programs passed, with: $*"
}
