"""Annotators answer every 5 s on SQLite under `serve`, while a command imports answers into their study.

    python -m benchmarks.cycles.importing [--answers 100000] [--annotators 100] [--runs 3]

Each run has a fresh copy of the study. Its baseline is the same annotators just before the import. A cycle is timed
from when it was due, and counts for the import if that was between the command's first write and its end.
"""

import argparse
import random
import shutil
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.cycles import jury
from benchmarks.cycles.commits import wait_until_idle
from benchmarks.cycles.driving import Tally
from benchmarks.processes import Site, until
from benchmarks.transfer import answer_rows, item_rows, write

EVERY, PATIENCE = 5, 60


class Crowd:
    """Annotators who add each cycle to whichever tally is current when it falls due."""

    def __init__(self, port: int, invite: str, size: int) -> None:
        self.people = [jury.Juror(port, invite) for _ in range(size)]
        self.tally, self.stop = Tally(), threading.Event()

    def answer(self, person: jury.Juror) -> None:
        due = time.perf_counter() + random.uniform(0, EVERY)
        while not self.stop.wait(max(due - time.perf_counter(), 0)):
            self.tally.time(person, due, due + PATIENCE)
            due += EVERY


def count(site: Site, rows: str) -> int:
    with jury.database(site) as db:
        return db.execute(f"SELECT COUNT(*) FROM {rows}").fetchone()[0]


def cells(tally: Tally) -> str:
    times = " | ".join(f"{tally.ms(at):.0f}" for at in (50, 95, 100))
    return f"{len(tally.seconds)} | {times} | {tally.errors.total()}"


def run(site: Site, invite: str, answers: Path, annotators: int) -> None:
    port = site.serve()
    wait_until_idle(site)
    crowd, batches = Crowd(port, invite, annotators), count(site, "annotation_batch")
    with ThreadPoolExecutor(annotators) as pool:
        answering = pool.map(crowd.answer, crowd.people)
        try:
            time.sleep(EVERY)
            before, crowd.tally = crowd.tally, Tally()
            command = site.start("import", site.command("import_answers", jury.SLUG, answers))
            until(lambda: count(site, "annotation_batch") > batches, f"the import; see {command.log}")
            crowd.tally, began = Tally(), time.perf_counter()
            if command.process.wait():
                raise RuntimeError(command.log.read_text())
            seconds = time.perf_counter() - began
        finally:
            crowd.stop.set()
        list(answering)
    acknowledged = Counter(each for person in crowd.people for each in person.acknowledged)
    lost = acknowledged - Counter(jury.stored(site))
    imported = count(site, "annotation_answer WHERE batch_id IS NOT NULL")
    print(f"| none | {cells(before)} | |")
    print(f"| {imported:,} in {seconds:.1f} s | {cells(crowd.tally)} | {lost.total()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--answers", type=int, default=100_000)
    parser.add_argument("--annotators", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    items = options.answers // 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        original = Site(folder / "original")
        invite = jury.create_study(original, selection="random", scale=[1, 5])
        original.run("import_items", jury.SLUG, write(folder / "items.csv", item_rows(items)))
        answers = write(folder / "answers.csv", answer_rows(options.answers, items))
        print("| Import | Cycles | Median ms | 95th | Slowest | Errors | Lost |")
        print("|---|---|---|---|---|---|---|")
        for number in range(options.runs):
            with Site(shutil.copytree(original.folder, folder / f"run-{number}")) as site:
                run(site, invite, answers, options.annotators)


if __name__ == "__main__":
    main()
