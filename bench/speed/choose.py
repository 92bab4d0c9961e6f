#!/usr/bin/env python3
"""Print vm/exec/chosen.tab: the handlers that save the corpus's training half most, within a budget.

Each program runs twice, as Inferno's compiler built it and as ours does. The search is greedy, over
the same costs by which vm/exec/variant.c picks a handler.
"""
import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product, takewhile
from pathlib import Path

import corpus

TOP = Path(__file__).resolve().parents[2]
BUDGET = 3500  # Members of all handlers, with those of handlers.tab. The build's time follows it.
LONGEST = 5
PICKS_A_ROUND = 25
MOST_ROUNDS = 60
DISPATCH_COST = 10
MODE_COSTS = {"G": 10, "X": 4, "Y": 4, "Z": 3, "F": 2, "M": 2, "P": 2, "I": 1, "B": 1}
# A site weighs this power of its share of a run, so that a shape found in many places beats one hot loop.
FLATTENING = 0.5
LEAST_SHARE = 2e-6
# How much of a group's saving counts in the program where it saves most. The others show that it is general.
FAVOURITE_SHARE = 0.02
# These may block the thread, or take so long that a dispatch is nothing beside them.
NEVER_FUSED = re.compile(r"send|recv|alt|nbalt|m?spawn|load|exit|raise|self|newc.*|case[cl]|ret")

Member = tuple[str, str]  # A form, and a letter for the mode of each operand.
Handler = tuple[Member, ...]


@dataclass
class Option:
    """A handler that fits at a site."""
    handler: Handler
    cost: float
    reach: float  # The share of its runs that get to its end and go on.
    covered: list["Site"]
    after: "Site | None"


@dataclass(eq=False)
class Site:
    program: str
    count: int
    flow: str
    goes_on: float
    group: list[list[str]]
    weight: float = 0  # Of one execution.
    arrivals: float = 0  # Executions that do not follow the instruction before.
    options: list[Option] = field(default_factory=list)
    best: Option | None = None
    cost: float = 0  # To the end of the straight code.
    entries: float = 0


def written_handlers() -> set[Handler]:
    text = subprocess.run(["awk", "-v", "part=variants", "-f", "vm/exec/generate.awk", "vm/module/opcodes.def",
                           "vm/exec/forms.def", "vm/exec/code.h", "vm/exec/handlers.tab"],
                          cwd=TOP, capture_output=True, text=True, check=True).stdout
    return {tuple((form, s + m + d) for form, s, m, d in re.findall(r"MEMBER\(\d, (\w+), (.), (.), (.)", body))
            for body in text.split("BEGIN_VARIANT")[1:]}


def read_sites(path: Path, program: str) -> dict[str, Site]:
    sites = {}
    for row in path.read_text().splitlines():
        address, count, taken, flow, *group = row.split()
        goes_on = {"next": 1, "branch": max(0, 1 - int(taken) / int(count))}.get(flow, 0)
        sites[address] = Site(program, int(count), flow, goes_on, [member.split(":") for member in group])
    total = sum(site.count for site in sites.values())
    sites = {address: site for address, site in sites.items() if site.count >= total * LEAST_SHARE}
    flattened = sum(site.count ** FLATTENING for site in sites.values())
    for address, site in sites.items():
        before = sites.get(str(int(address) - 1))
        site.arrivals = max(0, site.count - (before.count * before.goes_on if before else 0))
        site.weight = site.count ** (FLATTENING - 1) / flattened
    return sites


def cheapest(modes: list[str]) -> str:
    """D is for updating through a pointer. Elsewhere it gains little, and fits fewer places."""
    source, middle, destination = modes
    if destination[0] not in "XYZPEBCO":
        middle = middle.replace("D", "")
    return source[0] + middle[0] + destination[0]


def candidates(site: Site) -> set[Handler]:
    """The group's beginnings, also with a first member that takes nothing from the handler before."""
    group = list(takewhile(lambda member: not NEVER_FUSED.fullmatch(member[1]), site.group[:LONGEST]))
    found: set[Handler] = set()
    for end, afresh, storing in product(range(1, len(group) + 1), (False, True), (False, True)):
        members: list[Member] = []
        for i, (_, form, *modes) in enumerate(group[:end]):
            unwanted = "ARPE" * (afresh and i == 0) + "T" * (storing or i == end - 1)
            members.append((form, cheapest([letters.lstrip(unwanted) for letters in modes])))
        found.add(tuple(members))
    return found


def option_at(site: Site, handler: Handler, sites: dict[str, Site]) -> Option | None:
    if len(handler) > len(site.group):
        return None
    cost, reach = float(DISPATCH_COST), 1.0
    covered: list[Site] = []
    for (form, modes), (address, true_form, *possible) in zip(handler, site.group):
        if form != true_form or address not in sites or any(m not in p for m, p in zip(modes, possible)):
            return None
        here = sites[address]
        # What lies past a jump is paid for at the target, so there a member only saves a dispatch.
        jumped = any(earlier.flow == "jump" for earlier in covered)
        cost += reach * (-DISPATCH_COST * 0.7 if jumped else sum(MODE_COSTS.get(mode, 0) for mode in modes))
        reach *= 1 if here.flow == "jump" else here.goes_on
        covered.append(here)
    jumps = any(member.flow == "jump" for member in covered)
    return Option(handler, cost, reach, covered, None if jumps else sites.get(str(int(address) + 1)))


def find_options(runs: list[dict[str, Site]], written: set[Handler]) -> None:
    by_forms = defaultdict(list)
    for handler in sorted(written.union(*(candidates(site) for run in runs for site in run.values()))):
        by_forms[tuple(form for form, _ in handler)].append(handler)
    for run in runs:
        for site in run.values():
            forms = tuple(member[1] for member in site.group)
            found = (option_at(site, handler, run)
                     for end in range(1, len(forms) + 1) for handler in by_forms.get(forms[:end], ()))
            site.options = [option for option in found if option]


def whole_cost(option: Option) -> float:
    return option.cost + (option.reach * option.after.cost if option.after else 0)


def assign(sites: list[Site], table: set[Handler]) -> None:
    """Gives each site its cheapest handler, and counts how often that is entered."""
    for site in reversed(sites):
        site.best = min((option for option in site.options if option.handler in table), key=whole_cost)
        site.cost = whole_cost(site.best)
        site.entries = site.arrivals
    for site in sites:
        if site.best and site.best.after:
            site.best.after.entries += site.entries * site.best.reach


def worth(handler: Handler, places: list[tuple[float, Option]]) -> float:
    by_program: dict[str, float] = defaultdict(float)
    for saving, option in places:
        by_program[option.covered[0].program] += saving
    doubted = max(by_program.values(), default=0) * (1 - FAVOURITE_SHARE) if len(handler) > 1 else 0
    return (sum(by_program.values()) - doubted) / (len(handler) + 0.5)


def pick(sites: list[Site], table: set[Handler], room: int) -> list[Handler]:
    """The best few for their size. Two that save at the same places are not taken in one round."""
    savings = defaultdict(list)
    for site in sites:
        for option in site.options if site.entries else ():
            saving = (site.cost - whole_cost(option)) * site.entries * site.weight
            if saving > 0 and option.handler not in table:
                savings[option.handler].append((saving, option))
    worths = {handler: worth(handler, places) for handler, places in savings.items()}
    picked: list[Handler] = []
    claimed: set[Site] = set()
    for handler in sorted(worths, key=worths.__getitem__, reverse=True)[:PICKS_A_ROUND * 3]:
        free = [place for place in savings[handler] if claimed.isdisjoint(place[1].covered)]
        if len(picked) < PICKS_A_ROUND and len(handler) <= room and worth(handler, free) > 0.8 * worths[handler]:
            picked.append(handler)
            room -= len(handler)
            claimed.update(site for _, option in savings[handler] for site in option.covered)
    return picked


def choose(sites: list[Site], written: set[Handler]) -> set[Handler]:
    table = set(written)
    for _ in range(MOST_ROUNDS):
        assign(sites, table)
        # A later choice can leave an earlier one with nothing to do.
        table = written | {site.best.handler for site in sites if site.best and site.entries}
        picked = pick(sites, table, BUDGET - sum(map(len, table)))
        if not picked:
            break
        table.update(picked)
    return table - written


def profile(tool: Path, tree: Path, work: Path) -> list[dict[str, Site]]:
    runs = []
    for name in corpus.HALVES["training"]:
        for launcher in ([str(tool), "--prebuilt"], [str(tool)]):
            corpus.run(launcher, name, tree, work, [str(work / "sites")])
            runs.append(read_sites(work / "sites", name))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"), help="holds bin/dis and bench/speed/sites")
    options = parser.parse_args()
    tree, build = options.tree.resolve(), options.build.resolve()
    with tempfile.TemporaryDirectory() as work:
        corpus.prepare(build / "bin/dis", tree, Path(work))
        runs = profile(build / "bench/speed/sites", tree, Path(work))
    written = written_handlers()
    find_options(runs, written)
    chosen = choose([site for run in runs for site in run.values()], written)
    print("# Made by bench/speed/choose.py. handlers.tab explains the notation.")
    for handler in sorted(chosen):
        print(" ; ".join(f"{form} {' '.join(modes)}" for form, modes in handler))


if __name__ == "__main__":
    main()
