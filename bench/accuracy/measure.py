#!/usr/bin/env python3
"""Measure cost's error, overhead and size, and print docs/method.md's tables.

The programs beside this file time their own phases, which gives the true shares. Run it on a quiet
machine. It needs Debian's time.
"""
import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "speed" / "workloads"
PHASED = ["bulk", "compute", "memory"]

Phases = dict[str, float]
Profile = dict[str, Any]


class Tools:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.dis = [str(options.bin.resolve() / "dis"), "run"]
        self.cost = [str(options.bin.resolve() / "cost")]
        self.rounds: int = options.rounds
        self.work = work
        self.saved = work / "profile.json"
        self.workloads = sorted(path.name for path in WORKLOADS.glob("*.b"))
        for source in [*HERE.glob("*.b"), *WORKLOADS.glob("*.b")]:
            shutil.copyfile(source, work / source.name)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.work, capture_output=True, text=True, check=True)

    def profile(self, *arguments: str) -> tuple[Profile, str]:
        """The saved profile, and what the program printed."""
        output = self.run(*self.cost, "-o", str(self.saved), *arguments).stdout
        return json.loads(self.saved.read_text()), output

    def least_seconds(self, commands: list[list[str]]) -> list[float]:
        least = [float("inf")] * len(commands)
        for _ in range(self.rounds):
            for i, command in enumerate(commands):
                start = time.perf_counter()
                self.run(*command)
                least[i] = min(least[i], time.perf_counter() - start)
        return least


def heading(*columns: str) -> None:
    print("\n|", " | ".join(columns), "|\n|---|" + "--:|" * (len(columns) - 1))


def row(name: str, digits: int, *values: float) -> None:
    print(f"| {name} |", " | ".join(f"{value:.{digits}f}" for value in values), "|", flush=True)


def own_timing(output: str) -> Phases:
    return {name: float(ms) for name, ms in re.findall(r"^(phase_\w+) (\d+)", output, re.M)}


def worst_error(found: Phases, true: Phases) -> float:
    """In percentage points."""
    return max(100 * abs(found[name] / sum(found.values()) - ms / sum(true.values()))
               for name, ms in true.items())


def least_of(runs: list[Phases]) -> Phases:
    return {name: min(run[name] for run in runs) for name in runs[0]}


def shares(tools: Tools) -> None:
    heading("Program", "From the same run, points", "From unprofiled runs, points")
    for name in PHASED:
        plain, profiled, reported = [], [], []
        for _ in range(tools.rounds):
            plain.append(own_timing(tools.run(*tools.dis, f"{name}.b").stdout))
            profile, output = tools.profile(f"{name}.b")
            profiled.append(own_timing(output))
            reported.append({f["name"]: f["total_ns"] for f in profile["functions"]
                             if f["name"] in plain[0]})
        row(name, 1, statistics.median(map(worst_error, reported, profiled)),
            worst_error(least_of(reported), least_of(plain)))


def stall(tools: Tools) -> None:
    source = (HERE / "late-free.b").read_text().split("\n")
    line = 1 + [text.endswith("# stall") for text in source].index(True)
    profile, output = tools.profile("late-free.b")
    found = max(i["max_ns"] for i in profile["instructions"] if i["line"] == line and i["count"])
    heading("Program", "The stall by its own timing, ms", "max, ms")
    row("late-free", 1, float(output.split()[1]), found / 1e6)


def overhead(tools: Tools) -> None:
    variants: list[list[str]] = [[], ["--hz", "2000"], ["--memory"]]
    heading("Workload", "cost", "`--hz 2000`", "`--memory`")
    table = []
    for name in tools.workloads:
        plain, *profiled = tools.least_seconds(
            [[*tools.dis, name], *([*tools.cost, *flags, name] for flags in variants)])
        table.append([seconds / plain for seconds in profiled])
        row(name.removesuffix(".b"), 2, *table[-1])
    row("geometric mean", 2, *map(statistics.geometric_mean, zip(*table)))


def means(tools: Tools) -> None:
    """Each marked line feeds the next, so its true cost is what the loop loses without it."""
    source = (HERE / "chain.b").read_text().split("\n")
    marked = [number for number, text in enumerate(source, 1) if text.endswith("# cost")]
    for left_out in marked:
        kept = ("" if number == left_out else text for number, text in enumerate(source, 1))
        (tools.work / f"without{left_out}.b").write_text("\n".join(kept))
    whole, *rest = tools.least_seconds(
        [[*tools.dis, "chain.b"], *([*tools.dis, f"without{number}.b"] for number in marked)])
    lines = {found["line"]: found for found in tools.profile("--repeat", "5", "chain.b")[0]["lines"]}
    heading("Line of chain.b", "The loop loses without it, ns", "Mean, ns")
    for number, seconds in zip(marked, rest):
        row(str(number), 1, 5e9 * (whole - seconds) / lines[number]["count"], lines[number]["mean_ns"])


def exact(tools: Tools) -> None:
    heading("Workload", "`--exact` adds to an instruction, ns", "A fenced read of the clock, ns")
    for name in ("nbody", "pipeline", "parser"):
        start = time.perf_counter()
        tools.run(*tools.dis, f"{name}.b")
        plain_ns = (time.perf_counter() - start) * 1e9
        profile, _ = tools.profile("--exact", f"{name}.b")
        row(name, 0, (profile["elapsed_ns"] - plain_ns) / profile["executed"], profile["floor_ns"])


def size(tools: Tools) -> None:
    def measure(*program: str) -> tuple[float, float]:
        peak = ["time", "-f", "%M", *tools.cost, "-o", str(tools.saved), *program]
        return int(tools.run(*peak).stderr.split()[-1]) / 1024, tools.saved.stat().st_size / 1024

    heading("Workload", "Profile, KB", "At ten times the length", "Peak memory, MB",
            "At ten times the length")
    for name in ("calls", "nbody", "parser", "pipeline", "wordfreq"):
        short, long = measure(f"{name}.b"), measure(f"{name}.b", "10")
        row(name, 1, short[1], long[1], short[0], long[0])


def lua(tools: Tools) -> None:
    """It needs ./bootstrap lua, and Debian's lua5.4."""
    hooked = str(Path(tools.cost[0]).with_name("lua-cost"))
    heading("Workload", "`lua-cost` over `lua5.4`", "Under `cost exec`")
    table = []
    for source in sorted(WORKLOADS.glob("*.lua")):
        commands = [["lua5.4", str(source)], [hooked, str(source)],
                    [*tools.cost, "exec", "-o", str(tools.saved), hooked, str(source)]]
        if len({tools.run(*command).stdout for command in commands}) != 1:
            raise SystemExit(f"{source.name} prints something else with the hooks")
        plain, *others = tools.least_seconds(commands)
        table.append([seconds / plain for seconds in others])
        row(source.stem, 2, *table[-1])
    row("geometric mean", 2, *map(statistics.geometric_mean, zip(*table)))

    plain_runs, profiled, reported = [], [], []
    for _ in range(tools.rounds):
        plain_runs.append(own_timing(tools.run("lua5.4", str(HERE / "phases.lua")).stdout))
        output = tools.run(*tools.cost, "exec", "-o", str(tools.saved), hooked,
                           str(HERE / "phases.lua")).stdout
        profiled.append(own_timing(output))
        reported.append({f["name"]: f["total_ns"] for f in json.loads(tools.saved.read_text())["functions"]
                         if f["name"] in profiled[0]})
    heading("Program", "From the same run, points", "From unprofiled runs, points")
    row("phases.lua", 1, statistics.median(map(worst_error, reported, profiled)),
        worst_error(least_of(reported), least_of(plain_runs)))


def main() -> None:
    tables = {table.__name__: table for table in (shares, stall, overhead, means, exact, size, lua)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where the programs are")
    parser.add_argument("--rounds", type=int, default=5, help="interleaved runs of each command")
    parser.add_argument("--table", action="append", choices=tables, help="only this one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        tools = Tools(options, Path(work))
        for name in options.table or [name for name in tables if name != "lua"]:
            tables[name](tools)


if __name__ == "__main__":
    main()
