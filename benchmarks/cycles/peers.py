"""The cycle in Caption Jury, Potato and Label Studio, one at a time, on the same 5,000 pairs.

python -m benchmarks.cycles.peers ENVIRONMENTS [--runs N] [--seconds S] [--annotators N] [--tools T ...]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.cycles.driving import Tally, flat_out
from benchmarks.cycles.tools import TOOLS, Tool, expert_pairs
from benchmarks.processes import Site

PACKAGES = {"potato": "potato-annotation==2.12.1", "label-studio": "label-studio==1.23.2"}
WARM_UP_SECONDS = 5


class Outcome(NamedTuple):
    tally: Tally
    acknowledged: int
    lost: int
    over_dealt: int | None


def install(folder: Path, package: str) -> None:
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", package], check=True)


def race(tool: Tool, annotators: int, seconds: float) -> Outcome:
    tool.start()
    people = [tool.join() for _ in range(annotators)]
    flat_out(people, WARM_UP_SECONDS)
    tally = flat_out(people, seconds)
    # Killed, a tool has no chance to write out what it had only in memory.
    for process in tool.site.started:
        process.kill()
    acknowledged = Counter(each for person in people for each in person.acknowledged)
    lost = acknowledged - Counter(tool.stored())
    return Outcome(tally, acknowledged.total(), lost.total(), tool.over_dealt())


def row(name: str, runs: list[Outcome]) -> str:
    rates, over = [each.tally.rate for each in runs], [each.over_dealt for each in runs]
    cells = (
        name,
        f"{median(rates):.1f} ({min(rates):.1f}–{max(rates):.1f})",
        *(f"{median(each.tally.ms(at) for each in runs):,.0f}" for at in (50, 95)),
        sum(each.tally.errors.total() for each in runs),
        f"{sum(each.lost for each in runs)} of {sum(each.acknowledged for each in runs):,}",
        "–" if None in over else sum(filter(None, over)),
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", type=Path, help="a folder in which the peers are installed, once")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--annotators", type=int, default=8)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    options = parser.parse_args()
    environments = options.environments.resolve()
    for name in PACKAGES.keys() & options.tools:
        install(environments / name, PACKAGES[name])
    pairs = expert_pairs()[:5000]
    outcomes: dict[str, list[Outcome]] = {name: [] for name in options.tools}
    # The tools take turns, so that a slow spell of the machine falls on all alike.
    for _, name in itertools.product(range(options.runs), options.tools):
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
            outcome = race(TOOLS[name](site, pairs, environments), options.annotators, options.seconds)
        outcomes[name].append(outcome)
        print(row(name, [outcome]), dict(outcome.tally.errors), file=sys.stderr, flush=True)
    print("| Tool | Cycles a second (range) | Median ms | 95th percentile | Errors | Lost | Over-dealt |")
    print("|---|---|---|---|---|---|---|")
    for name, runs in outcomes.items():
        print(row(TOOLS[name].name, runs))


if __name__ == "__main__":
    main()
