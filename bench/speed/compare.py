#!/usr/bin/env python3
"""Measure the machine beside lua5.4 and luajit, and print docs/performance.md's tables.

Times are the least of several interleaved runs. Needs Debian's lua5.4, luajit and time.
"""
import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent
WORKLOADS = sorted(path.stem for path in (HERE / "workloads").glob("*.b"))
PREAMBLE = ('implement M; include "sys.m"; include "draw.m"; '
            "M: module { init: fn(nil: ref Draw->Context, nil: list of string); }; ")
ONE_LINE = (PREAMBLE + "init(nil: ref Draw->Context, nil: list of string) "
            '{ sys := load Sys Sys->PATH; sys->print("hello\\n"); }\n')

Command = list[str]


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.dis = str(options.bin.resolve() / "dis")
        self.rounds: int = options.rounds
        self.tree: Path | None = options.inferno and options.inferno.resolve()
        self.work = work
        shutil.copytree(HERE / "workloads", work, dirs_exist_ok=True, copy_function=shutil.copyfile)

    def run(self, command: Command) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(command, cwd=self.work, capture_output=True, check=True)

    def seconds(self, commands: list[Command], output: bytes | None = None, rounds: int = 0) -> list[float]:
        least = [float("inf")] * len(commands)
        for _ in range(rounds or self.rounds):
            for i, command in enumerate(commands):
                start = time.perf_counter()
                printed = self.run(command).stdout
                least[i] = min(least[i], time.perf_counter() - start)
                if output is not None and printed != output:
                    sys.exit(f"{' '.join(command)}: wrong output")
        return least

    def megabytes(self, command: Command) -> float:
        return int(self.run(["time", "-f", "%M", *command]).stderr.split()[-1]) / 1024

    def checksums(self, name: str) -> bytes:
        return (self.work / f"{name}.out").read_bytes()


def print_table(headings: list[str], row_of: Callable[[str], list[float]], ratios: list[int]) -> None:
    """A row for each workload, then the geometric mean of the columns that hold ratios."""
    def cells(values: list[float]) -> list[str]:
        return [f"{value:.2f}" if i in ratios else f"{value:.1f}" for i, value in enumerate(values)]

    print("\n| Workload |", " | ".join(headings), "|\n|---|" + "--:|" * len(headings))
    rows = []
    for name in WORKLOADS:
        rows.append(row_of(name))
        print(f"| {name} |", " | ".join(cells(rows[-1])), "|", flush=True)
    means = cells([statistics.geometric_mean(column) for column in zip(*rows)])
    print("| geometric mean |", " | ".join(m if i in ratios else "" for i, m in enumerate(means)), "|")


def peers(bench: Bench) -> None:
    def row(name: str) -> list[float]:
        commands = [[bench.dis, "run", f"{name}.b"], ["lua5.4", f"{name}.lua"],
                    ["luajit", "-joff", f"{name}.lua"], ["luajit", f"{name}.lua"]]
        ours, *others = bench.seconds(commands, bench.checksums(name))
        return [ours * 1000, *(ours / other for other in others), *map(bench.megabytes, commands[:2])]

    print_table(["dis, ms", "dis / lua5.4", "dis / luajit -joff", "dis / luajit", "dis, peak MB",
                 "lua5.4, peak MB"], row, [1, 2, 3])


def scale(bench: Bench) -> None:
    """Ten short runs together take as long as the long one, so both meet the same noise."""
    def row(name: str) -> list[float]:
        ten_short = ["sh", "-c", 'for i in 1 2 3 4 5 6 7 8 9 10; do "$@"; done', "sh",
                     bench.dis, "run", f"{name}.b"]
        short, long = bench.seconds([ten_short, [bench.dis, "run", f"{name}.b", "10"]], rounds=2)
        return [10 * long / short]

    print_table(["scale 10 / scale 1"], row, [0])


def compilers(bench: Bench) -> None:
    if not bench.tree:
        print("\nWithout --inferno, files from Inferno's compiler are not measured.")
        return

    def row(name: str) -> list[float]:
        tree = str(bench.tree)
        bench.run([bench.dis, "run", "--root", tree, f"{tree}/dis/limbo.dis", "-g", f"{name}.b"])
        ours, theirs = bench.seconds([[bench.dis, "run", name + ending] for ending in (".b", ".dis")],
                                     bench.checksums(name))
        return [theirs / ours]

    print_table(["Inferno's compiler / ours"], row, [0])


def long_program(functions: int) -> str:
    body = ("f{0}(a: array of int, s: string): (int, string)\n{{\n\tsum := {0};\n"
            "\tfor(i := 0; i < len a; i++){{\n\t\tif(a[i] % 2 == 0 && s != nil)\n"
            "\t\t\tsum += a[i] * s[0];\n\t\telse\n\t\t\ts += string i;\n\t}}\n"
            "\t(n, nil) := f{1}(a[1:], s);\n\treturn (sum + n, s + \"{0}\");\n}}\n")
    start = "init(nil: ref Draw->Context, nil: list of string) { f0(nil, nil); }\n"
    return PREAMBLE + start + "".join(body.format(i, (i + 1) % functions) for i in range(functions))


def small_and_large(bench: Bench) -> None:
    (bench.work / "one.b").write_text(ONE_LINE)
    ours, lua = bench.seconds([[bench.dis, "run", "one.b"], ["lua5.4", "-e", "print'hello'"]],
                              b"hello\n", rounds=300)
    print("\n| What | Measured |\n|---|---|")
    print(f"| `dis run` of a one-line program | {ours * 1000:.2f} ms, {ours / lua:.2f} times lua5.4's start |")

    texts = {"short.b": long_program(2000), "long.b": long_program(20000)}
    for name, text in texts.items():
        (bench.work / name).write_text(text)
    for text, seconds in zip(texts.values(), bench.seconds([[bench.dis, "compile", name] for name in texts])):
        lines = text.count("\n")
        print(f"| `dis compile` of {lines:,} lines | {round(lines / seconds, -3):,.0f} lines a second |")

    ring = [bench.dis, "run", str(HERE / "ring.b")]
    seconds = bench.seconds([ring], b"1000000\n")[0]
    print(f"| 100,000 threads in a ring, ten laps | {bench.megabytes(ring):.0f} MB, {seconds:.2f} s |")


def main() -> None:
    parts = {part.__name__: part for part in (peers, scale, compilers, small_and_large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="where dis is")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--inferno", type=Path, metavar="TREE", help="a tree with dis/limbo.dis")
    parser.add_argument("--only", action="append", choices=parts)
    options = parser.parse_args()
    missing = [name for name in ("lua5.4", "luajit", "time") if not shutil.which(name)]
    if missing:
        sys.exit(f"compare.py: install {', '.join(missing)} first")
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options, Path(work))
        for name in options.only or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
