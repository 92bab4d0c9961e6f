#!/usr/bin/env python3
"""How often `bench run OLD NEW` finds a change: between copies, and where 5% was planted."""
import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

PROGRAM = """implement Main;
include "sys.m";
include "draw.m";
Main: module { init: fn(nil: ref Draw->Context, nil: list of string); };
init(nil: ref Draw->Context, nil: list of string) { }

bench_sum(n: int)
{
	for(x := 1; n > 0; n--)
		for(i := 0; i < LENGTH; i++)
			x = (x + i) ^ 85;
}

bench_list(n: int)
{
	for(; n > 0; n--){
		l: list of string;
		for(i := 0; i < LENGTH; i++)
			l = string (1000 + i) :: l;
	}
}
"""


def compare(bench: Path, folder: Path, length: int) -> tuple[list[float], float]:
    """The significant changes, and the seconds that it took."""
    (folder / "old.b").write_text(PROGRAM.replace("LENGTH", "1000"))
    (folder / "new.b").write_text(PROGRAM.replace("LENGTH", str(length)))
    start = time.monotonic()
    done = subprocess.run([bench, "run", "-o", "-", "old.b", "new.b"], cwd=folder, check=True,
                          capture_output=True)
    rows = json.loads(done.stdout)["differences"]
    return [row["change"] for row in rows if row["significant"]], time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=Path("build/bin/bench"))
    parser.add_argument("--copies", type=int, default=40)
    parser.add_argument("--planted", type=int, default=10)
    parser.add_argument("--busy", action="store_true", help="keep another core busy")
    options = parser.parse_args()
    bench = options.bench.resolve()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.busy:
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        planted = [compare(bench, folder, 1050) for _ in range(options.planted)]
        copies = [compare(bench, folder, 1000) for _ in range(options.copies)]
    found = sum(len(changes) == 2 and min(changes) > 0 for changes, _ in planted)
    sizes = [change for changes, _ in planted for change in changes]
    print(f"planted 5%: found in both functions in {found} of {len(planted)}, "
          f"as {min(sizes, default=0):.1%} to {max(sizes, default=0):.1%}; "
          f"the longest took {max((seconds for _, seconds in planted), default=0):.1f} s")
    print(f"copies: a change in {sum(bool(changes) for changes, _ in copies)} of {len(copies)}; "
          f"the longest took {max((seconds for _, seconds in copies), default=0):.1f} s")


if __name__ == "__main__":
    main()
