"""Time imports and exports at two sizes a factor of ten apart, beside Python's csv and sqlite3 alone.

    python -m benchmarks.transfer [--answers 1000000] [--postgres] [--format jsonl] [--bundle]

Every figure is of a child process. Its start-up, timed with the same command on ten items, is taken off
before the ratio. Items are a tenth of the answers. Their images are addresses, so no image is decoded.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import psycopg

from benchmarks.processes import Site
from benchmarks.servers import start_postgres

SYSTEMS, ANSWERS_EACH, TINY = 5, 200, 100
FLOORS = {"import_answers": "csv into sqlite3", "export answers": "csv out of sqlite3"}
PLAIN_IN = """
import csv, sqlite3, sys
rows, database = csv.reader(open(sys.argv[1], newline="")), sqlite3.connect("plain.sqlite3")
names = next(rows)
database.execute(f"CREATE TABLE plain ({','.join(names)})")
database.executemany(f"INSERT INTO plain VALUES ({','.join('?' * len(names))})", rows)
database.commit()
"""
PLAIN_OUT = """
import csv, sqlite3, sys
csv.writer(sys.stdout).writerows(sqlite3.connect("plain.sqlite3").execute("SELECT * FROM plain"))
"""


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float


def item_rows(count: int) -> Iterator[dict[str, object]]:
    for at in range(count):
        yield {
            "id": f"i{at}",
            "image": f"https://images.invalid/{at // SYSTEMS}.jpg",
            "caption": f"A dog runs along the beach with a ball, for time number {at}.",
            "system": f"system-{at % SYSTEMS}",
            "source": "made up",
        }


def answer_rows(count: int, items: int) -> Iterator[dict[str, object]]:
    """A third of each task, on items drawn at random, from people who work a hundred at a time."""
    rng, began = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    for at in range(count):
        first = rng.randrange(items)
        sibling = first - first % SYSTEMS + (first + rng.randrange(1, SYSTEMS)) % SYSTEMS
        second = (None, sibling, (first + rng.randrange(1, items)) % items)[at % 3]
        yield {
            "annotator": f"p{at // (100 * ANSWERS_EACH) * 100 + rng.randrange(100)}",
            "item_a": f"i{first}",
            "item_b": "" if second is None else f"i{second}",
            "answer": rng.randint(1, 5) if second is None else rng.choice(("a", "b", "tie")),
            "left_item": "" if second is None else f"i{rng.choice((first, second))}",
            "seconds": round(rng.lognormvariate(1.5, 0.5), 3),
            "answered_at": (began + timedelta(seconds=at / 20)).isoformat(),
            "site": rng.choice(("lab", "home")),
        }


def write(path: Path, rows: Iterable[dict[str, object]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for at, row in enumerate(rows):
            if path.suffix == ".jsonl":
                file.write(json.dumps(row) + "\n")
            else:
                writer.writerows([row.values()] if at else [row, row.values()])
    return path


def measure(site: Site, command: Sequence[object], output: str = "output") -> Cost:
    with (site.folder / output).open("w") as out, (site.folder / "errors").open("w") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            [*map(str, command)], env=site.environment, cwd=site.folder, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise RuntimeError((site.folder / "errors").read_text())
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cost = Cost(wall, usage.ru_utime + usage.ru_stime, peak)
    print(site.folder.name, *command[3:6], cost, file=sys.stderr)
    return cost


def check_rows(path: Path, count: int) -> None:
    with path.open() as file:
        if (found := sum(1 for _ in file) - (path.suffix == ".csv")) != count:
            raise RuntimeError(f"{path.name} has {found:,} rows, not {count:,}.")


def costs(site: Site, answers: int, form: str, bundle: bool) -> dict[str, Cost]:
    items = answers // 10
    site.run("create_study", "big", "--tasks", "rating,cross_pair,same_image", "--selection", "random")
    files = {"items": item_rows(items), "answers": answer_rows(answers, items)}
    found = {
        f"import_{table}": measure(
            site, site.command(f"import_{table}", "big", write(site.folder / f"in.{form}", rows))
        )
        for table, rows in files.items()
    }
    for table, count in (("items", items), ("answers", answers)):
        command = site.command("export", "big", table, "--format", form)
        found[f"export {table}"] = measure(site, command, f"{table}.{form}")
        check_rows(site.folder / f"{table}.{form}", count)
    if bundle:
        found["export_bundle"] = measure(
            site, site.command("export_bundle", "big", "big.zip", "--no-reports")
        )
        found["import_bundle"] = measure(site, site.command("import_bundle", "big.zip", "--slug", "copy"))
    plain = write(site.folder / "plain.csv", answer_rows(answers, items))
    found["csv into sqlite3"] = measure(site, [sys.executable, "-c", PLAIN_IN, plain])
    found["csv out of sqlite3"] = measure(site, [sys.executable, "-c", PLAIN_OUT])
    return found


def _ratio(start: float, small: float, large: float) -> str:
    """Start-up varies by more than a short run takes."""
    return f"{large / small:.1f}" if small > start / 4 else "too short"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=1_000_000, help="the larger size, a multiple of 500")
    parser.add_argument("--format", choices=("csv", "jsonl"), default="csv")
    parser.add_argument("--postgres", action="store_true", help="its processor time and memory are left out")
    parser.add_argument(
        "--bundle", action="store_true", help="also write a bundle without reports, and import it"
    )
    options = parser.parse_args()
    sizes, runs = (TINY, options.answers // 10, options.answers), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        url = start_postgres(stack.enter_context(Site(folder / "server")))[1] if options.postgres else ""
        for at, size in enumerate(sizes):
            if url:
                with psycopg.connect(url, autocommit=True) as server:
                    server.execute(f"CREATE DATABASE run{at}")
            own = url and f"{url.rpartition('/')[0]}/run{at}"
            runs.append(
                costs(
                    Site(folder / f"{size}-answers", DATABASE_URL=own), size, options.format, options.bundle
                )
            )

    print(f"| Command | Start-up | {sizes[1]:,} answers | {sizes[2]:,} answers | Ratio | Peak MB |")
    print("|---|---|---|---|---|---|")
    for name in runs[0]:
        start, small, large = (run[name] for run in runs)
        net = [(each.wall - start.wall, each.processor - start.processor) for each in (small, large)]
        ratio = [_ratio(start[at], net[0][at], net[1][at]) for at in (0, 1)]
        times = [f"{wall:.2f} ({processor:.2f})" for wall, processor in (start[:2], *net)]
        memory = ", ".join(f"{each.megabytes:.0f}" for each in (start, small, large))
        print(f"| {name} | {' | '.join(times)} | {ratio[0]} ({ratio[1]}) | {memory} |")
    print(f"\n| {sizes[2]:,} answers | Floor | Times the floor | With start-up |")
    print("|---|---|---|---|")
    for name, floor in FLOORS.items():
        cost, bare = runs[2][name], runs[2][floor]
        work = [(cost[at] - runs[0][name][at]) / (bare[at] - runs[0][floor][at]) for at in (0, 1)]
        whole = [cost[at] / bare[at] for at in (0, 1)]
        print(f"| {name} | {floor} | {work[0]:.1f} ({work[1]:.1f}) | {whole[0]:.1f} ({whole[1]:.1f}) |")
    print(f"Seconds on the clock, and (on the processor). Load average {os.getloadavg()[1]:.1f}.")


if __name__ == "__main__":
    main()
