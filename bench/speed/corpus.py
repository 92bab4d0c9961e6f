#!/usr/bin/env python3
"""Time real programs from a tree of Inferno under two or more builds of dis, side by side.

The programs are in two halves. choose.py sees only the training half, so the other one tells how
the machine does on programs that it has never met. Times are the least of interleaved runs.
"""
import argparse
import gzip
import resource
import shlex
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Sequence

# Each is a command under dis/, with its arguments. Neighbours are of a kind, and go to different halves.
PROGRAMS = {
    "limbo": "limbo -o out /appl/cmd/limbo/limbo.b",
    "asm": "asm listing.s",
    "sh": "sh -c 'load std expr; n=0; while {ntest ${expr $n 20000 lt}} {n=${expr $n 1 +}}; echo $n'",
    "mash": "mash loops.mash",
    "calc": "calc loops.calc",
    "m4": "m4 loops.m4",
    "yacc": "yacc -o out /appl/cmd/limbo/limbo.y",
    "disdump": "disdump" + " /dis/limbo.dis" * 3,
    "grep": "grep '[a-z]+ := .*(nil|len)' short",
    "sed": "sed 's/([a-z]+) := ([a-z]+)/\\2 =: \\1/g' short",
    "sort": "sort text",
    "diff": "diff short edited",
    "gzip": "gzip <text",
    "gunzip": "gunzip <long.gz",
    "man2html": "man2html manual",
    "man2txt": "man2txt manual",
    "fmt": "fmt text",
    "tr": "tr a-z A-Z <long",
    "wc": "wc long",
    "uniq": "uniq long",
    "xd": "xd short",
    "uuencode": "uuencode long x",
    "ed": "ed short <edits",
    "strings": "strings long",
    "primes": "math/primes 2 3000000",
    "factor": "math/factor 9007199254740881",
    "pi": "math/pi 4000",
    "crackerbarrel": "math/crackerbarrel 60",
    "tarfs": "sh -c 'tarfs files.tar m; cat m/*/* m/*/* m/*/*'",
    "memfs": "sh -c 'memfs m && cp /man/2/* m && cat m/* m/* m/*'",
}
HALVES = {"training": list(PROGRAMS)[0::2], "set aside": list(PROGRAMS)[1::2]}


def make_inputs(tree: Path, work: Path) -> None:
    def joined(pattern: str) -> bytes:
        return b"".join(path.read_bytes() for path in sorted(tree.glob(pattern)))

    text = joined("appl/lib/*.b")
    lines = text.splitlines(keepends=True)
    files = {
        "text": text,
        "short": b"".join(lines[:15000]),
        "long": text * 4,
        "long.gz": gzip.compress(text * 4),
        "edited": b"".join(line for i, line in enumerate(lines[:15000]) if i % 97),
        "manual": joined("man/2/*"),
        "edits": b"g/return/s/n/N/g\n1,2000p\nQ\n",
        "loops.calc": b"s = 0; for(i = 1; i < 150000; i++) s += sqrt(i) * sin(i) / (i + 1); s\n",
        "loops.m4": b"define(f,`ifelse($1,0,0,`eval($1+f(eval($1-1)))')')" + b"f(100)\n" * 150,
        "loops.mash": ("".join(f"for ({name} in 0 1 2 3 4 5 6 7 8 9) {{ " for name in "abcde") +
                       "x = $a^$b^$c^$d^$e; " + "}; " * 5 + "echo $x;\n").encode(),
    }
    for name, content in files.items():
        (work / name).write_bytes(content)
    (work / "m").mkdir()
    with tarfile.open(work / "files.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        archive.add(tree / "man/2", "man")


def run(launcher: list[str], name: str, tree: Path, work: Path,
        operands: Sequence[str] = ()) -> tuple[float, bytes]:
    """Gives the processor's seconds, and the output."""
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command, *arguments = shlex.split(PROGRAMS[name])
    source = work / arguments.pop()[1:] if arguments and arguments[-1][0] == "<" else Path("/dev/null")
    before = used()
    with source.open("rb") as stdin, (work / "printed").open("wb") as stdout:
        subprocess.run([*launcher, "--root", str(tree), *operands, f"{tree}/dis/{command}.dis", *arguments],
                       cwd=work, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL,
                       check=name != "diff", timeout=120)
    return used() - before, (work / "printed").read_bytes()


def prepare(dis: Path, tree: Path, work: Path) -> None:
    make_inputs(tree, work)
    subprocess.run([dis, "run", "--root", tree, tree / "dis/limbo.dis", "-S", "-o", "listing.s",
                    "/appl/cmd/limbo/limbo.b"], cwd=work, check=True, timeout=120)


def compare(name: str, builds: list[Path], tree: Path, work: Path, rounds: int) -> list[float]:
    runs = [[run([str(dis), "run"], name, tree, work) for dis in builds] for _ in range(rounds)]
    prints_times = name == "crackerbarrel"
    if not prints_times and len({output for turn in runs for _, output in turn}) > 1:
        sys.exit(f"{name}: the outputs differ")
    return [min(seconds for seconds, _ in column) for column in zip(*runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("baseline", type=Path, help="the dis to compare with")
    parser.add_argument("builds", type=Path, nargs="+", metavar="dis")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    tree = options.tree.resolve()
    builds = [dis.resolve() for dis in (options.baseline, *options.builds)]
    with tempfile.TemporaryDirectory() as work:
        prepare(builds[0], tree, Path(work))
        for half, names in HALVES.items():
            rows = []
            for name in names:
                try:
                    base, *others = compare(name, builds, tree, Path(work), options.rounds)
                except subprocess.CalledProcessError as error:
                    print(f"{name:14} left out: it fails under {error.cmd[0]}")
                    continue
                rows.append([seconds / base for seconds in others])
                print(f"{name:14} {base * 1000:6.0f} ms", *(f"{ratio:.2f}" for ratio in rows[-1]), flush=True)
            print(f"{half}, geometric mean:", *(f"{statistics.geometric_mean(c):.3f}" for c in zip(*rows)))


if __name__ == "__main__":
    main()
