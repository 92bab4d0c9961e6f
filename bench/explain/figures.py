#!/usr/bin/env python3
"""Repeats the figures in docs/explain.md and docs/bench.md. Run it on a quiet machine."""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Figures = Iterator[tuple[bool, str]]


def saved(*arguments: str, before: tuple[str, ...] = ()) -> tuple[dict[str, Any], str]:
    """Runs a subcommand of bench, and gives its JSON and its standard output."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.json")
        command = [*before, "bench", arguments[0], "-o", str(path), *arguments[1:]]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return json.loads(path.read_text()), output


def usage(*command: str) -> tuple[float, float, int]:
    """Elapsed seconds, processor seconds and peak kilobytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss


def share(result: dict[str, Any], cause: str) -> float:
    return next(float(row["share"]) for row in result["causes"] if row["cause"] == cause)


def planted() -> Figures:
    for program in "mixed", "faults":
        for flags in (), ("--no-perf",):
            path = str(ROOT / "tests/explain" / f"{program}.b")
            result, output = saved("explain", *flags, "--function", "step", path)
            named = {row["index"]: row["cause"] for row in result["outliers"]}
            plants = re.findall(r"^slow (\d+) (\w+)", output, re.M)
            right = sum(named.get(int(index)) == cause for index, cause in plants)
            yield right >= 0.95 * len(plants), f"{program}, {result['kernel']}: {right} of {len(plants)}"


def inferno() -> Figures:
    for _ in range(3):
        result, _ = saved("explain", "--gc", "inferno", "BASE")
        idle = any(row.get("begun_by") == "idle" for row in result["culprits"])
        shares = ", ".join(f"{row['cause']} {row['share']:.1%}" for row in result["causes"][:3])
        yield share(result, "gc") >= 0.9 and idle, f"{shares}; idle collector named: {idle}"


def busy() -> Figures:
    pin = ("taskset", "-c", str(max(os.sched_getaffinity(0))))
    with subprocess.Popen([*pin, "sh", "-c", "while :; do :; done"]) as rival:
        try:
            for flags in (), ("--no-perf",):
                result, _ = saved("explain", *flags, "--gc", "policy=off", "BASE", before=pin)
                lost, gc = share(result, "descheduled"), share(result, "gc")
                yield lost >= 0.9 and gc == 0, f"{result['kernel']}: descheduled {lost:.1%}, gc {gc:.1%}"
        finally:
            rival.kill()


def overhead(workloads: Path, flags: tuple[str, ...] = ()) -> Figures:
    explain = ("bench", "explain", *flags, "--function", "init")
    for path in sorted(workloads.glob("*.b")):
        pairs = [(usage("dis", "run", str(path)), usage(*explain, str(path))) for _ in range(5)]
        elapsed, busy_time = (statistics.median(b[i] / a[i] for a, b in pairs) for i in (0, 1))
        yield elapsed <= 1.3, f"{path.stem}: {elapsed:.2f} times (processor time {busy_time:.2f})"


def memory() -> Figures:
    peaks = [usage("bench", "explain", "-n", str(count), "BASE")[2] for count in (10**7, 3 * 10**7)]
    yield peaks[1] <= 1.2 * peaks[0], f"{peaks[0] // 1024} MB for 10 million, {peaks[1] // 1024} MB for 30"


def equal() -> Figures:
    differing = 0
    for _ in range(20):
        result, _ = saved("sweep", "-n", "20000", "--live", "20000", "--vary", "preset=default,default")
        figures = [value for row in result["settings"] for value in row.values() if isinstance(value, dict)]
        differing += any(figure.get("verdict", "same") != "same" for figure in figures)
    yield differing <= 1, f"{differing} of 20 sweeps over equal settings found a difference"


def tuned() -> Figures:
    """Holds what --tune reports against runs ten times as long, which the program times itself."""
    program = str(ROOT / "bench/sweep/requests.b")
    keys = "median_ns", "p99_ns", "throughput_per_s", "peak_heap_bytes"
    for kind, count in ("small", 200000), ("sessions", 30000), ("buffers", 12000):
        result, _ = saved("sweep", "--tune", "--function", "serve", program, kind, str(count))
        own: dict[str, list[list[float]]] = {row["gc"]: [] for row in result["settings"]}
        for _ in range(5):
            for gc, runs in own.items():
                runs.append(own_figures(gc, program, kind, str(10 * count), str(result["rate_per_s"])))
        found = {gc: [statistics.median(each) for each in zip(*runs)] for gc, runs in own.items()}
        said = {row["gc"]: [row[key]["value"] for key in keys] for row in result["settings"]}
        best = result["recommended"] or "default"
        _, p99, throughput, heap = found[best]
        gains = said[best][1] < said["default"][1] / 2
        met = heap <= 1.1 * said[best][3] and 0.8 <= throughput / said[best][2] <= 1.25
        met &= not gains or p99 < found["default"][1] / 2
        for gc in said:
            pairs = ", ".join(f"{key} {a:.3g} and {b:.3g}" for key, a, b in zip(keys, said[gc], found[gc]))
            yield met, f"{kind}, {gc}{' (advised)' * (gc == best)}, as said and as found: {pairs}"


def own_figures(gc: str, *program: str) -> list[float]:
    """The median, p99 and throughput that the program prints, and the peak heap of its cycles."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        command = ["dis", "run", "--gc", gc, "--gc-log", str(log), *program]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        peak = max(int(row["peak_heap_bytes"]) for row in csv.DictReader(log.read_text().splitlines()))
    return [*map(float, output.split()), peak]


def ops() -> Figures:
    first, second = ([row["ns"] for row in saved("ops")[0]["rows"]] for _ in range(2))
    agree = sum(abs(a - b) <= max(0.2, 0.1 * min(a, b)) for a, b in zip(first, second))
    yield agree >= 0.9 * len(first), f"{agree} of {len(first)} rows agree within 10% or 0.2 ns"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--workloads", type=Path, default=ROOT / "bench/speed/workloads")
    parser.add_argument("names", nargs="*", help="which figures; all by default")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.bin.resolve()}:{os.environ['PATH']}"
    checks: dict[str, Callable[[], Figures]] = {
        "planted": planted,
        "inferno": inferno,
        "busy": busy,
        "overhead": lambda: overhead(options.workloads),
        "overhead-no-perf": lambda: overhead(options.workloads, ("--no-perf",)),
        "memory": memory,
        "equal": equal,
        "tuned": tuned,
        "ops": ops,
    }
    if unknown := set(options.names) - set(checks):
        parser.error(f"no figure {unknown.pop()}; there are {', '.join(checks)}")
    all_met = True
    for name in options.names or checks:
        figures = 0
        for figures, (met, text) in enumerate(checks[name](), 1):
            print(f"{'met   ' if met else 'MISSED'} {name}: {text}", flush=True)
            all_met &= met
        if figures == 0:
            sys.exit(f"{name}: nothing to measure")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
