"""The cycle on SQLite under `serve`: today's code, an earlier commit and the floor, by turns.

    python -m benchmarks.cycles.commits [--against COMMIT] [--runs N] [--seconds S] [--annotators N]

Both versions start from copies of one study. After each run the workers finish what it gave them, so that they
slow no other server. Processor time is given for the web process, and apart for its workers.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

from benchmarks.cycles.driving import flat_out
from benchmarks.cycles.tools import BatchedFloor, CaptionJury, Floor, Tool, expert_pairs
from benchmarks.processes import ROOT, Site, until

WARM_UP_SECONDS = 1
#: A server is idle once it has used less than this share of a core for this long.
IDLE_SHARE, IDLE_SECONDS = 0.1, 1.5
LONGEST_WAIT_SECONDS = 30


def check_out(commit: str, folder: Path) -> Path:
    archive = folder / "code.tar"
    subprocess.run(["git", "-C", ROOT, "archive", "--output", archive, commit], check=True)
    shutil.unpack_archive(archive, folder / "code")
    return folder / "code"


def processor_seconds(site: Site) -> tuple[float, float]:
    """Read the time of the site's web process, and that of its workers, as Linux gives them."""
    server, web, workers = str(site.started[-1].process.pid), 0.0, 0.0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            parent, user, system = fields[1], fields[11], fields[12]
            seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
            if path.parent.name == server:
                web = seconds
            elif parent == server:
                workers += seconds
    return web, workers


def wait_until_idle(site: Site) -> None:
    def is_idle() -> bool:
        before = sum(processor_seconds(site))
        time.sleep(IDLE_SECONDS)
        return sum(processor_seconds(site)) - before < IDLE_SHARE * IDLE_SECONDS

    try:
        until(is_idle, "the workers to be idle", LONGEST_WAIT_SECONDS)
    except TimeoutError as error:
        print(error, "Going on beside them.", file=sys.stderr)


class Entrant:
    """A running server, its annotators, and the figures of each run."""

    def __init__(self, name: str, tool: Tool, annotators: int) -> None:
        self.name, self.tool, self.rates = name, tool, list[float]()
        self.people = [tool.join() for _ in range(annotators)]
        flat_out(self.people, WARM_UP_SECONDS)
        wait_until_idle(tool.site)

    def run(self, seconds: float) -> str:
        before = processor_seconds(self.tool.site)
        tally = flat_out(self.people, seconds)
        wait_until_idle(self.tool.site)
        spent = [now - then for now, then in zip(processor_seconds(self.tool.site), before, strict=True)]
        ms_a_cycle = " | ".join(f"{1000 * each / len(tally.seconds):.2f}" for each in spent)
        self.rates.append(tally.rate)
        return (
            f"| {len(self.rates)} | {self.name} | {tally.rate:,.0f} | {ms_a_cycle} "
            f"| {tally.ms(50):.1f} | {tally.ms(95):.1f} | {tally.errors.total()} |"
        )

    def kill_and_check(self) -> str:
        self.tool.site.started[-1].kill()
        acknowledged = Counter(each for person in self.people for each in person.acknowledged)
        lost = acknowledged - Counter(self.tool.stored())
        return f"lost {lost.total()} of {acknowledged.total():,}, over-dealt {self.tool.over_dealt() or 0}"


def start_servers(folder: Path, against: str, stack: ExitStack) -> dict[str, Tool]:
    earlier_site = Site(folder / "earlier", PYTHONPATH=str(check_out(against, folder)))
    earlier = CaptionJury(stack.enter_context(earlier_site), expert_pairs(), folder)
    earlier.fill()
    shutil.copytree(earlier_site.folder, folder / "today")
    today = CaptionJury(stack.enter_context(Site(folder / "today")), earlier.pairs, folder)
    today.invite = earlier.invite
    for tool in (today, earlier):
        tool.port = tool.site.serve()
    floor = Floor(stack.enter_context(Site(folder / "floor")), [], folder)
    batched = BatchedFloor(stack.enter_context(Site(folder / "batched")), [], folder)
    floor.start()
    batched.start()
    return {"today": today, against: earlier, "floor": floor, "floor with shared commits": batched}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--against", default="9df8a27", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--annotators", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        tools = start_servers(Path(folder), options.against, stack)
        entrants = [Entrant(name, tool, options.annotators) for name, tool in tools.items()]
        print(
            "| Run | Server | Cycles a second | Processor ms a cycle | Workers' | Median ms | 95th | Errors |"
        )
        print("|---|---|---|---|---|---|---|---|")
        for _ in range(options.runs):
            for entrant in entrants:
                print(entrant.run(options.seconds), flush=True)
        print()
        for entrant in entrants:
            print(f"{entrant.name}: median {median(entrant.rates):,.0f} a second; {entrant.kill_and_check()}")
        for entrant in entrants[1:]:
            ratios = [ours / theirs for ours, theirs in zip(entrants[0].rates, entrant.rates, strict=True)]
            print(f"today / {entrant.name}: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
