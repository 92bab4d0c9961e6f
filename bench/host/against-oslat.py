#!/usr/bin/env python3
"""Holds the tail of `bench noise` against that of oslat (Debian's rt-tests; it needs root).

The two take turns on one CPU, first alone and then beside a busy process. For each power of two of
cycles from 10 us to 1 ms, it prints how many gaps at least that long each saw in a second: the
median over the rounds, and their range. It exits with 1 if a row differs: if the ranges do not
overlap, and the medians are more than a quarter and more than two gaps a second apart.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass


@dataclass
class Tail:
    """One run: (a bucket's least length in us, gaps a second), and the longest gap in us."""

    buckets: list[tuple[float, float]]
    longest: float

    def rate_from(self, length: float) -> float:
        return sum(rate for least, rate in self.buckets if least >= length)


def run_bench(bench: str, cpu: int, seconds: int) -> Tail:
    command = [bench, "noise", "--cpu", str(cpu), "--duration", str(seconds), "-o", "-"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    spun = result["cpus"][0]
    elapsed = spun["elapsed_ns"] / 1e9
    buckets = [(row["ns_from"] / 1e3, row["calls"] / elapsed) for row in spun["histogram"]]
    return Tail(buckets, max((gap["ns"] for gap in spun["longest"]), default=0) / 1e3)


def run_oslat(cpu: int, seconds: int) -> Tail:
    with tempfile.NamedTemporaryFile(suffix=".json") as saved:
        command = ["oslat", "-q", "-c", str(cpu), "-D", str(seconds), "-b", "1024"]
        subprocess.run([*command, f"--json={saved.name}"], check=True, stdout=subprocess.DEVNULL)
        spun = json.load(saved)["thread"]["0"]
    # A bucket is named by its upper end, and the last holds all that is longer.
    buckets = [(int(us) - 0.5, n / spun["duration"]) for us, n in spun["histogram"].items()]
    return Tail(buckets, spun["max"])


def print_row(label: str, ours: list[float], theirs: list[float]) -> bool:
    a, b = statistics.median(ours), statistics.median(theirs)
    overlap = min(ours) <= max(theirs) and min(theirs) <= max(ours)
    agree = overlap or abs(a - b) <= max(0.25 * max(a, b), 2)
    cells = [f"{statistics.median(v):.0f} ({min(v):.0f} to {max(v):.0f})" for v in (ours, theirs)]
    print(f"{label:<24}{cells[0]:>26}{cells[1]:>26}{'' if agree else '  differs'}")
    return agree


def compare(title: str, options: argparse.Namespace) -> bool:
    ours: list[Tail] = []
    theirs: list[Tail] = []
    for _ in range(options.rounds):
        ours.append(run_bench(options.bench, options.cpu, options.seconds))
        theirs.append(run_oslat(options.cpu, options.seconds))
    print(f"{title:<24}{'bench noise':>26}{'oslat':>26}")
    # The rate is measured anew in each run, so the buckets' ends differ a little between runs.
    unit = next(least for least, _ in ours[0].buckets if least > 0)
    agree = True
    for length in (unit * 2**k for k in range(20) if 10 <= unit * 2**k <= 1000):
        rates = [[tail.rate_from(0.999 * length) for tail in side] for side in (ours, theirs)]
        agree &= print_row(f"gaps/s from {length:.0f} us", rates[0], rates[1])
    longest = [[tail.longest for tail in side] for side in (ours, theirs)]
    return print_row("longest gap, us", longest[0], longest[1]) and agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="build/bin/bench", help="the program to test")
    parser.add_argument("--cpu", type=int, default=max(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=1, help="of each run")
    options = parser.parse_args()
    agree = compare("idle", options)
    print()
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        try:
            os.sched_setaffinity(busy.pid, {options.cpu})
            agree &= compare("beside a busy process", options)
        finally:
            busy.kill()
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
