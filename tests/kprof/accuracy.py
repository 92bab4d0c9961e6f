#!/usr/bin/env python3
"""Repeat the figures of docs/kprof.md and docs/collector.md, on a quiet machine.

usage: accuracy.py [BIN]      BIN holds dis and kprof (default: build/bin)
"""
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOADS = [("base.b", "inferno"), ("rings.b", "default"), ("graph.b", "default")]
SHARE_POINTS = 3.0
TOP_SYMBOLS = 5
PAUSE_US = 100.0
Shares = dict[str, float]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True)


def perf_works(folder: Path) -> bool:
    trial = ["perf", "record", "-e", "cpu-clock:u", "-o", str(folder / "perf.data"), "true"]
    return bool(shutil.which("perf")) and subprocess.run(trial, capture_output=True).returncode == 0


def perf_shares(data: Path) -> Shares:
    """Of the samples in kprof's own text, under the names that kprof gives."""
    counts: Counter[str] = Counter()
    for line in run("perf", "script", "-i", data, "-F", "ip,sym,dso").stdout.splitlines():
        if line.endswith("/kprof)"):
            name = line.split()[1].split(".")[0]
            counts["xec" if name.startswith("op_") else name] += 1
    return {name: 100 * count / counts.total() for name, count in counts.items()}


def own_shares(profile: dict) -> Shares:
    rows = [row for row in profile["symbols"] if row["library"] is None]
    total = sum(row["ns"] for row in rows)
    return {row["name"]: 100 * row["ns"] / total for row in rows}


def check_load(tools: Path, folder: Path, program: str, gc: str, with_perf: bool) -> bool:
    """perf watches the very run that kprof samples."""
    command = [tools / "kprof", "run", "--gc", gc, "-o", folder / "run.json", HERE / program]
    recorder = ["perf", "record", "-e", "cpu-clock:u", "-F", "997", "-o", folder / "perf.data"]
    run(*(recorder if with_perf else []), *command)
    profile = json.loads((folder / "run.json").read_text())
    sampled = 100 * profile["collector"]["share"]
    timed = 100 * profile["collector"]["timed_ns"] / profile["total_ns"]
    print(f"{program} --gc {gc}: the collector took {sampled:.1f}% "
          f"+/- {100 * profile['collector']['error']:.1f} by samples, {timed:.1f}% by its clock")
    ours = own_shares(profile)
    theirs = perf_shares(folder / "perf.data") if with_perf else {}
    for name in list(ours)[:TOP_SYMBOLS]:
        print(f"    {name:24} kprof {ours[name]:5.1f}%" +
              (f"   perf {theirs.get(name, 0):5.1f}%" if with_perf else ""))
    for warning in profile["warnings"]:
        print(f"    warning: {warning}")
    return abs(sampled - timed) <= SHARE_POINTS


def figure(label: str, text: str) -> float:
    found = re.search(re.escape(label) + r" +([0-9.]+)", text)
    if not found:
        sys.exit(f"dis run --stats did not print '{label}'")
    return float(found.group(1))


def check_pauses(tools: Path) -> bool:
    """The live data is the peak of a run that makes no garbage."""
    live = figure("peak live", run(tools / "dis", "run", "--stats", HERE / "rings.b", 0).stderr)
    stats = run(tools / "dis", "run", "--stats", HERE / "rings.b").stderr
    ratio = figure("peak heap", stats) / live
    print(f"rings.b, 5 million live objects: the peak heap is {ratio:.2f} times the live data")
    print(stats, end="")
    return ratio < 2 and figure("p99.9", stats) < PAUSE_US


def main() -> int:
    tools = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin").resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with_perf = perf_works(folder)
        if not with_perf:
            print("perf record cannot run here, so symbols are not compared")
        results = [check_load(tools, folder, program, gc, with_perf) for program, gc in LOADS]
    results.append(check_pauses(tools))
    print("all within their goals" if all(results) else "a goal was missed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
