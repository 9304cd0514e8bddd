"""A crowd that answers every 5 s and loads its images, while rounds run and a network trains.

The workers run as in docker-compose.yml on PostgreSQL, and as in `serve` on SQLite. Each run has a new crowd, with
empty caches, in the same study. Two shorter runs come first: the floor (crowd_floor.py), and the study with its workers
stopped. It reads Linux's /proc.

python -m benchmarks.cycles.load postgres|sqlite [--annotators N ...] [--runs N] [--seconds S] [--stall S]
    [--proxy] [--no-images]
"""

import argparse
import asyncio
import gc
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.compose import start_proxy
from benchmarks.cycles import jury, pages
from benchmarks.cycles.browsers import Browser
from benchmarks.faults.family import children
from benchmarks.flickr import FOLDER
from benchmarks.processes import Process, Site, free_port, until
from benchmarks.servers import start_postgres, start_redis

GOAL_SECONDS = 0.2
#: A run with a stall lasts this much longer than the stall, which comes after the first 10 s.
STALL_AFTER, AROUND_A_STALL = 10, 40
TIMED_IMAGES = 2000
COLUMNS = (
    *("Annotators", "Run", "Cycles", "Errors", "Median ms", "95th", "99th", "Images", "Images' 95th"),
    *("Web's processor ms a cycle", "Driver's", "Rounds", "Trainings", "Stolen"),
)


def spans(site: Site, kind: str) -> list[tuple[float, float]]:
    """When each job of this kind began and ended, or now if it is still running."""

    def seconds(moment: datetime | str | None) -> float:
        if isinstance(moment, str):
            moment = datetime.fromisoformat(moment).replace(tzinfo=UTC)
        return moment.timestamp() if moment else time.time()

    query = (
        f"SELECT started_at, finished_at FROM jobs_job WHERE kind = '{kind}' AND state IN ('running', 'done')"
    )
    with jury.database(site) as db:
        return [(seconds(began), seconds(ended)) for began, ended in db.execute(query)]


def busy(site: Site, kind: str, since: float) -> str:
    lengths = [ended - max(began, since) for began, ended in spans(site, kind) if ended > since]
    return f"{len(lengths)}, {sum(lengths) / (time.time() - since):.0%} of the time"


def stolen_seconds() -> float:
    """For how long, on average, a virtual machine's host has kept each core waiting."""
    with suppress(OSError):
        ticks = int(Path("/proc/stat").read_text().split()[8])
        return ticks / os.sysconf("SC_CLK_TCK") / (os.cpu_count() or 1)
    return 0


def keep_training(site: Site, stop: threading.Event) -> None:
    """One job runs while the next waits, so the worker never rests."""
    waiting = "SELECT 1 FROM jobs_job WHERE kind = 'train' AND state = 'queued'"
    seed, command = 0, None
    while not stop.wait(1):
        with jury.database(site) as db:
            queued = db.execute(waiting).fetchall()
        if queued:
            command = None
        elif command is None or command.process.poll() is not None:
            seed += 1
            command = site.start(
                "training", site.command("train", jury.SLUG, "--recipe=narins", f"--seed={seed}")
            )


def family(process: Process) -> list[int]:
    return [process.process.pid, *children(process.process.pid)]


def processor_seconds(process: Process) -> float:
    """Add up what the process and its living children have used."""
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family(process))
    return sum(int(each[11]) + int(each[12]) for each in stats) / os.sysconf("SC_CLK_TCK")


def signal_all(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def ms(seconds: list[float], percentile: float) -> str:
    return f"{1000 * np.percentile(seconds, percentile):.0f}" if seconds else "-"


@dataclass
class Target:
    """A web server to put under load."""

    site: Site
    web: Process
    port: int
    invite: str
    images: bool
    #: What a stall pauses beside the web server.
    database: Process | None = None

    async def run(self, name: str, size: int, seconds: float, stall: float = 0) -> pages.Record:
        """Print a row of the table. Images and errors include those of joining."""
        record, resumed = pages.Record(), list[float]()

        async def stall_once() -> None:
            if stall:
                await asyncio.sleep(STALL_AFTER)
                resumed.append(await self.pause(stall))

        crowd = await pages.gather_crowd(self.port, self.invite, size, record, images=self.images)
        since, stolen = time.time(), stolen_seconds()
        web, driver = processor_seconds(self.web), time.process_time()
        await pages.answer_for(crowd, seconds, record, stall_once)
        web, driver = processor_seconds(self.web) - web, time.process_time() - driver
        waits = [cycle.acknowledged - cycle.due for cycle in record.cycles]
        if missing := record.due - len(waits):
            record.errors["never acknowledged"] = missing
            waits += [seconds + pages.PATIENCE] * missing
        if stall:
            drained = pages.drained_at(record.cycles, resumed[0], GOAL_SECONDS)
            later = [cycle.acknowledged - cycle.due for cycle in record.cycles if cycle.due > drained]
            name += f": drained in {drained - resumed[0]:.1f} s, then 95th {ms(later, 95)}"
        cells = [
            *(size, name, f"{len(record.cycles):,}", dict(record.errors) or 0),
            *(ms(waits, percentile) for percentile in (50, 95, 99)),
            *(f"{len(record.image_seconds):,}", ms(record.image_seconds, 95)),
            *(f"{1000 * used / record.due:.1f}" for used in (web, driver)),
            *(busy(self.site, kind, since) for kind in ("round", "train")),
            f"{(stolen_seconds() - stolen) / (time.time() - since):.0%}",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        return record

    async def pause(self, seconds: float) -> float:
        """Stop the web server and the database for a while, and return when they went on."""
        pids = [pid for process in (self.web, self.database) if process for pid in family(process)]
        signal_all(pids, signal.SIGSTOP)
        try:
            await asyncio.sleep(seconds)
        finally:
            signal_all(pids, signal.SIGCONT)
        return time.monotonic()

    async def image_ms(self, addresses: set[str]) -> float:
        """Measure the web server's processor time for one image."""
        browser, before, listed = Browser(self.port), processor_seconds(self.web), sorted(addresses)
        for number in range(TIMED_IMAGES):
            await browser.request(f"GET {listed[number % len(listed)]}", pages.IMAGE_LIMIT)
        browser.close()
        return 1000 * (processor_seconds(self.web) - before) / TIMED_IMAGES


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=("postgres", "sqlite"))
    parser.add_argument("--annotators", type=int, nargs="+", help="default: 500 on PostgreSQL, 100 on SQLite")
    parser.add_argument("--runs", type=int, default=1, help="for each number of annotators")
    parser.add_argument("--seconds", type=float, default=120, help="of each run")
    parser.add_argument(
        "--stall", type=float, help="add a run in which the servers pause for so many seconds"
    )
    parser.add_argument("--proxy", action="store_true", help="go through the compose file's nginx, less TLS")
    parser.add_argument("--no-images", action="store_true", help="as when they are served from elsewhere")
    options = parser.parse_args()
    if options.seconds < pages.ANSWER_EVERY:
        parser.error(f"--seconds must be at least {pages.ANSWER_EVERY}.")
    options.annotators = options.annotators or [500 if options.database == "postgres" else 100]
    return options


def start_servers(site: Site, *, postgres: bool, images: bool, proxy: bool) -> tuple[Target, Target]:
    """Set up the study, and start the floor and the web server."""
    database = None
    if postgres:
        database, _ = start_postgres(site, "max_connections=200")
        start_redis(site)
    invite = jury.create_study(site, selection="active", scale=[1, 4])
    site.run("import_items", jury.SLUG, FOLDER / "expert.csv")
    site.run("import_vectors", jury.SLUG, FOLDER / "siglip2-base.npz")

    def start(name: str, command: list[str], **variables: str) -> Target:
        port = free_port()
        web = site.start(name, [*command, port], port, None, **variables)
        return Target(site, web, start_proxy(site, port) if proxy else port, invite, images, database)

    floor = [sys.executable, "-m", "benchmarks.cycles.crowd_floor"]
    web = site.command("web", "--port") if postgres else site.command("serve", "--no-workers", "--port")
    return start("floor", floor, CAPTIONJURY_LOG_FORMAT="json"), start("web", web)


def has_training_worker(site: Site) -> bool:
    with jury.database(site) as db:
        return bool(db.execute("SELECT 1 FROM jobs_worker WHERE queue = 'train'").fetchall())


@contextmanager
def workers(site: Site, *, postgres: bool) -> Iterator[None]:
    """Begin the block once a round has begun and a network trains, and keep one training until it ends."""
    for queue in ("select", "train", "general"):
        flags = ["--nice=19"] if postgres and queue != "general" else []
        site.start(queue, site.command("worker", queue, *flags), OMP_WAIT_POLICY="PASSIVE")
    until(lambda: spans(site, "round"), "the first round")
    # With no worker signed in, the `train` command would do the job itself, at full priority.
    until(lambda: has_training_worker(site), "the training worker")
    trainer = threading.Thread(target=keep_training, args=(site, stop := threading.Event()))
    trainer.start()
    try:
        until(lambda: spans(site, "train"), "the first training")
        yield
    finally:
        stop.set()
        trainer.join()


def main() -> None:
    options = read_options()
    postgres, images = options.database == "postgres", not options.no_images
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # The driver's pauses to collect garbage would count as the server's.
    gc.set_threshold(200_000)
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        site.environment.pop("OMP_NUM_THREADS", None)  # The compose file leaves it to the workers.
        site.folder.chmod(0o755)
        floor, study = start_servers(site, postgres=postgres, images=images, proxy=options.proxy)
        print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        brief = max(options.seconds / 4, pages.ANSWER_EVERY)
        bare = [asyncio.run(floor.run("floor", size, brief)) for size in options.annotators]
        records = [asyncio.run(study.run("workers stopped", size, brief)) for size in options.annotators]
        if images:
            floor_ms = asyncio.run(floor.image_ms(bare[0].image_addresses))
            study_ms = asyncio.run(study.image_ms(records[0].image_addresses))
        floor.web.stop()
        with workers(site, postgres=postgres):
            for size in options.annotators:
                for number in range(1, options.runs + 1):
                    records.append(asyncio.run(study.run(str(number), size, options.seconds)))
                if stall := options.stall:
                    stalled = study.run(f"{stall:g} s stall", size, stall + AROUND_A_STALL, stall)
                    records.append(asyncio.run(stalled))
        acknowledged = Counter(ticket for record in records for ticket in record.tickets)
        same = acknowledged == Counter(jury.stored(site))
        print(f"\n{acknowledged.total():,} acknowledged; stored exactly: {same}")
        print(f"Over-dealt: {jury.over_dealt(site)}")
        if images:
            print(
                f"The web server's processor time for an image: {study_ms:.2f} ms; the floor's: {floor_ms:.2f}"
            )


if __name__ == "__main__":
    main()
