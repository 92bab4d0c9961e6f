#!/bin/bash
# Writes investigation.md and its plots beside this script, by running the commands that it shows.
# The programs must be on the PATH. It takes about two minutes, and wants a quiet machine.
# shellcheck disable=SC2016 # the commands are shown as they are typed
set -euo pipefail
docs=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir investigation
cp "$docs/../bench/sweep/requests.b" .
export COLUMNS=96 LC_ALL=C

# show COMMAND [FILTER]: the command, and what it printed, or the part that FILTER lets through.
show() {
    printf '\n```text\n$ %s\n' "$1"
    eval "$1" >output 2>&1
    eval "${2:-cat}" <output
    printf '```\n\n'
}

# figure NAME CAPTION COMMAND: the command must end with a program that takes --output.
figure() {
    show "$3 --output investigation/$1.svg" 'head -n 0'
    printf '![%s](investigation/%s.svg)\n\n' "$2" "$1"
}

page() {
    bench clocks -o clocks.json >/dev/null
    cat <<END
# The paper's investigation, repeated

In *Reliable Benchmarking with Limbo on Inferno* (1999), John Bates times an empty loop, finds that it
sometimes takes 8 ms, and traces that to the idle garbage collector. This page takes the same steps
with \`--gc inferno\`, which follows that system's policy, and then gets the same answer with one command.

\`docs/investigation.sh\` makes this page, with all its output and plots. This copy was made on:
$(sed -n 's/^  "host": "\(.*\)",$/\1/p' clocks.json).

## 1. Measure nothing

BASE reads \`/dev/busec\` twice and keeps the difference. A turn now takes under a microsecond, so it
takes a million turns to span many of the 10 ms clock ticks.
END
    figure inferno 'BASE under the inferno preset' \
        'bench -o -n 1000000 --gc inferno BASE >x; bgrep BASE x | plot -p 1d'
    cat <<'END'
This is the paper's first figure: a narrow floor, and spikes of milliseconds far above it. Each `-o`
removes a layer of outliers, and shows what lay under it.
END
    show 'bgrep BASE x | plot -p 1h -o -z --log-counts --height 8'
    cat <<'END'
## 2. Find the instruction

`cost` times each instruction of `bench.src`, which `-l` asks to hold a live heap. The greatest `max` in
`tstamp` belongs to the `mcall` of `sys->read`, and says that it is the collector's.
END
    show 'cost -f bench.src -s --gc inferno bench -n 1000000 -l 200000' \
        "sed -n '/^line /{N;p}; /n := sys->read(tsfd/,/- mcall/{p;/- mcall/q}'"
    cat <<'END'
## 3. Find the code behind it

`kprof` samples the machine itself. The collector's `markheap` or `rungc` is near the top, in a loop
that makes no garbage for them.
END
    show 'kprof run --gc inferno bench -n 3000000 -l 200000' 'sed -n 2,10p'
    cat <<'END'
## 4. Time the collector

One step of 50 blocks is far too short to be a spike. Three idle epochs are just as long as one.
END
    show 'bench -n 200 --gc inferno GCSCHED GCIDLE' 'head -n 3'
    cat <<'END'
So the spikes come when a tick falls inside `sys->read`, which has released the interpreter. The idle
collector begins, and does not give the interpreter back until it is done or the next tick comes.

## 5. Or just ask

END
    show 'bench explain --gc inferno -o /dev/stdout -o investigation/explain.svg BASE' \
        "sed '/^The distribution/,\$d' | sed '\$d'"
    cat <<'END'
![The same observations, coloured by cause](investigation/explain.svg)

## 6. Try the cures

The paper makes the idle collector yield, then reads the clock through `$Bench`, then turns collection
off. With no arguments, `bench sweep` measures those steps and the default. Its intervals are left out here.
END
    show 'bench sweep' "sed '/^Throughput, tail/,\$d' | sed '\$d' | grep -v '^  *\(+-\|better\|same\|worse\|unclear\)'"
    cat <<'END'
Under the default there is no idle collection. The one cycle that the sample's own array brings on is
spread over steps of a few microseconds. Any spike that is left is the host's: an interrupt, another
process or the hypervisor. Mind the scale.
END
    figure default 'BASE under the default' 'bench -o -n 1000000 BASE | plot -p 1d'
    cat <<'END'
## 7. Tune a program that makes garbage

BASE leaves the collector nothing to do. Each request of `bench/sweep/requests.b` leaves a cycle behind.
END
    show 'bench sweep --tune --function serve -o investigation/tune.svg requests.b buffers 12000' \
        "sed '/^Settings/,\$d' | sed '\$d'"
    cat <<'END'
![The search, the heap, and the minimum mutator utilisation](investigation/tune.svg)

The default crowds a cycle's steps into a few requests, so its last curve stays low until the window is longer than
a cycle, and a queue forms. A lower `pace` spreads the same work over the time between cycles.
END
}

page | cat -s | sed '${/^$/d}' >investigation.md
rm -rf "$docs/investigation"
mv investigation investigation.md "$docs"
