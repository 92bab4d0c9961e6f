#!/bin/bash
# Holds dis against a tree of Inferno, which it only reads.
#
#   tests/inferno/check.sh TREE [PART...]      or: INFERNO_TREE=TREE make check
#
#   commands   its prebuilt commands and its shell give the right results
#   library    our bundled modules give what its own do, for generated inputs
#   limbo      its compiler compiles the conformance programs, and those run
#   profile    cost profiles that compiler as it compiles itself
#   lines      one command puts the time of a prebuilt program on source lines
#   httpd      its web server takes 10,000 requests under cost
#   census     every command is started, and few lack something
#   corpus     our compiler accepts 99% of what its compiler does, and never crashes
#   rebuilt    `commands` and `limbo` again, with every module compiled by us
#
# It uses the dis and cost on PATH, or else those in build/bin.
tree=${1:-${INFERNO_TREE:-}}
top_srcdir=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$PATH:$top_srcdir/build/bin
if [ -z "$tree" ]; then
    echo "skipped: name a tree of Inferno, as an argument or in INFERNO_TREE"
    exit 77
fi
if [ ! -f "$tree/dis/limbo.dis" ] || [ ! -d "$tree/appl" ]; then
    echo "$tree is not a tree of Inferno: it needs dis/limbo.dis and appl/" >&2
    exit 2
fi
tree=$(cd "$tree" && pwd)
parts=("${@:2}")
[ $# -gt 1 ] || parts=(commands library limbo profile lines httpd census corpus rebuilt)

# shellcheck source=tests/lib.sh
. "$top_srcdir/tests/lib.sh"
need dis cost python3
export TMPDIR=$scratch TZ=UTC
failures=0

inferno() { timeout 300 dis run --root "$root" "$root/dis/$1.dis" "${@:2}"; }

begin() { passed=0 tried=0; }

# tally NAME STATUS
tally() {
    tried=$((tried + 1))
    if [ "$2" -eq 0 ]; then
        passed=$((passed + 1))
    else
        echo "FAILED: $1"
        head -n 12 "$err" | sed 's/^/    /'
    fi
}

end() {
    echo "$1: $passed of $tried"
    [ "$tried" -gt 0 ] && [ "$passed" -eq "$tried" ] || failures=$((failures + 1))
}

in_fresh_samples() {
    rm -rf "$scratch/case" && cp -a "$scratch/samples" "$scratch/case" &&
        (cd "$scratch/case" && eval "$1") </dev/null
}

# same COMMAND REFERENCE: both are shell text, and must print the same, which must be something.
same() {
    in_fresh_samples "$2" >"$scratch/wanted" 2>/dev/null
    in_fresh_samples "$1" >"$out" 2>"$err"
    [ -s "$scratch/wanted" ] && diff -a "$scratch/wanted" "$out" >>"$err"
    tally "$1" $?
}

# gives COMMAND WORDS: prints those words, with any white space between.
gives() {
    same "{ $1; } | words" "echo $(printf %q "$2")"
}

words() { tr -s ' \t\n' '\n' | grep . | paste -sd ' '; }

check_commands() {
    begin
    # shellcheck source=tests/inferno/commands.sh
    . "$top_srcdir/tests/inferno/commands.sh"
    # shellcheck source=tests/inferno/servers.sh
    . "$top_srcdir/tests/inferno/servers.sh"
    end "commands, $1"
}

check_library() {
    local program=$top_srcdir/tests/inferno/library.b source name zone
    begin
    for source in "$top_srcdir"/vm/library/*.b; do
        [ -f "$tree/appl/lib/${source##*/}" ] || continue
        while read -r name; do
            grep -qE "(->|\\.)$name\\(" "$program" || echo "$name is never called"
        done < <(sed -nE 's/^\s*([a-z0-9, ]+):\s*fn[[(].*/\1/p' "${source%b}m" | tr -s ', ' '\n' | grep -vx fill) >"$err"
        [ ! -s "$err" ]
        tally "every function of ${source##*/}" $?
    done
    for zone in '' 'AAA 3600' "$(cat "$tree/locale/CET")" "#U*$tree/locale/Australia_NSW"; do
        timezone=${zone:-GMT 0 GMT 0} dis run --root "$tree" "$program" >theirs 2>"$err" &&
            timezone=${zone:-GMT 0 GMT 0} dis run "$program" >ours 2>"$err" && diff -a theirs ours >"$err"
        tally "the same results in the zone '${zone:0:30}'" $?
    done
    end "our library against Inferno's"
}

run_conformance_case() {
    local source arguments=() input=/dev/null wanted=0
    for source in *.b; do
        inferno limbo -g "$source" >&2 && rm "$source" || return 1
    done
    [ ! -f args ] || mapfile -t arguments <args
    [ ! -f stdin ] || input=stdin
    [ ! -f fails ] || wanted=1
    dis run main.dis "${arguments[@]}" <"$input" >"$out"
    [ $? -eq "$wanted" ] && diff stdout "$out" >&2
}

check_limbo() {
    begin
    for folder in "$top_srcdir"/tests/conformance/run/*/; do
        rm -rf "$scratch/case" && cp -r "$folder" "$scratch/case" && chmod -R u+w "$scratch/case"
        (cd "$scratch/case" && run_conformance_case) 2>"$err"
        tally "limbo on $(basename "$folder")" $?
    done
    end "conformance programs through Inferno's compiler, $1"
}

# The compiler reads each character with Bufio's getc, so it must show that many calls.
check_profile() {
    begin
    local folder=/appl/cmd/limbo
    inferno limbo -o plain.dis $folder/limbo.b 2>"$err" &&
        cost -o profile.json --prebuilt --root "$root" "$root/dis/limbo.dis" -o profiled.dis $folder/limbo.b 2>"$err" &&
        cmp plain.dis profiled.dis >"$err"
    tally 'the same output under cost' $?
    python3 - "$(cat "$root$folder"/*.b | wc -m)" 2>"$err" <<'END'
import json, sys
profile = json.load(open("profile.json"))
calls = sum(f["calls"] for f in profile["functions"] if f["name"] == "Iobuf.getc")
assert 1 <= calls / int(sys.argv[1]) < 1.3, f"{calls} calls for {sys.argv[1]} characters"
assert max(profile["functions"], key=lambda f: f["self_ns"])["module"] == "Limbo"
END
    tally 'its calls and its costliest function' $?
    end "the profile of Inferno's compiler"
}

# on_lines COMMAND ARG...
on_lines() {
    inferno "$@" <text >plain 2>"$err" &&
        cost -o lines.json --root "$root" "$@" <text >profiled 2>"$err" && cmp plain profiled >"$err" &&
        python3 - "$1" 2>"$err" <<'END'
import json, sys
profile = json.load(open("lines.json"))
share = sum(line["self_ns"] for line in profile["lines"] if line["line"] > 0) / profile["total_ns"]
print(f"{sys.argv[1]}: {share:.1%} of the time is on source lines")
assert 0.98 <= share < 1.001 and all(module["has_symbols"] for module in profile["modules"])
END
    tally "the lines of $1" $?
}

# shellcheck disable=SC2016 # the variables are those of Inferno's shell
check_lines() {
    begin
    cat "$root"/appl/lib/*.b >text
    on_lines sed 's/([a-z]+) := ([a-z]+)/\2 =: \1/g'
    on_lines sort
    on_lines gzip
    on_lines sh -c 'load std expr; n=0; while {ntest ${expr $n 100000 lt}} {n=${expr $n 1 +}}; echo $n | cat'
    end "source lines for prebuilt programs"
}

# For programs that write in the tree.
copy_tree() {
    root=$scratch/$1
    mkdir -p "$root/tmp" && (cd "$tree" && cp -r "${@:2}" "$root") && chmod -R u+w "$root" || exit 99
}

check_httpd() {
    begin
    need curl
    copy_tree web dis services
    ln -s "$tree/appl" "$tree/module" "$root"
    python3 "$top_srcdir/tests/inferno/httpd.py" "$root" 2>"$err"
    tally httpd $?
    end "Inferno's httpd under cost"
}

check_census() {
    copy_tree census dis lib locale module
    # shellcheck source=tests/inferno/census.sh
    . "$top_srcdir/tests/inferno/census.sh"
}

# compile SOURCE OUTPUT, from the source's own folder, as Inferno's build does.
compile() {
    (cd "$(dirname "$1")" && timeout 60 dis compile -I "$tree/module" -o "$2" "$(basename "$1")")
}

check_corpus() {
    local source status crashes=0
    begin
    while read -r source; do
        compile "$source" "$scratch/ours.dis" >"$err" 2>&1
        status=$?
        if [ "$status" -gt 1 ]; then
            echo "CRASHED: $source, with status $status"
            crashes=$((crashes + 1))
        fi
        rm -f "$scratch/theirs.dis"
        (cd "$(dirname "$source")" &&
            inferno limbo -o "/n/local$scratch/theirs.dis" "$(basename "$source")") &>/dev/null &&
            [ -f "$scratch/theirs.dis" ] && tally "${source#"$tree/"}" "$status"
    done < <(find "$tree/appl" -name '*.b' | sort)
    echo "sources that Inferno's compiler accepts and ours does too: $passed of $tried; $crashes crashes"
    [ "$tried" -gt 0 ] && [ $((passed * 100)) -ge $((tried * 99)) ] && [ "$crashes" -eq 0 ] ||
        failures=$((failures + 1))
}

# A module ends with the name of its source. One that we cannot make is left out.
rebuild() {
    local module source total=0 made=0
    copy_tree rebuilt dis lib module man
    while read -r module; do
        source=$(tail -c 200 "$module" | tr '\0' '\n' | grep -ao '/appl/.*\.b$' | tail -n 1)
        rm "$module"
        total=$((total + 1))
        [ -f "$tree$source" ] && compile "$tree$source" "$module" &>/dev/null && made=$((made + 1))
    done < <(find "$root/dis" -name '*.dis' -type f)
    echo "modules under dis/ made again from their sources: $made of $total"
}

for part in "${parts[@]}"; do
    root=$tree
    case $part in
    commands | library | limbo | profile | lines | httpd | census | corpus) "check_$part" prebuilt ;;
    rebuilt) rebuild && check_commands 'compiled by us' && check_limbo 'compiled by us' ;;
    *) fail "no such part: $part" ;;
    esac
done
[ "$failures" -eq 0 ]
