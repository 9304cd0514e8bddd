"""Whether cycles overlap: 1 annotator against 16, with 5 ms added to each round trip to PostgreSQL.

    python -m benchmarks.cycles.delay [--selection fixed,random] [--runs N] [--seconds S] [--delay-ms MS]

The study has a budget, and the random one an audit share. It exits with 1 if a count is not exact afterwards.
"""

import argparse
import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.cycles import filling, jury
from benchmarks.cycles.driving import flat_out
from benchmarks.processes import Site, free_port
from benchmarks.servers import start_postgres

ANNOTATORS, ITEMS, AUDIT_SHARE, WARM_UP_SECONDS = 16, 3000, 0.1, 1.5
#: Each of these counts what is wrong.
_FAULTS = {
    "questions whose count is not their tickets'": """SELECT COUNT(*) FROM annotation_question q
        WHERE taken <> (SELECT COUNT(*) FROM annotation_ticket WHERE question_id = q.id)""",
    "places miscounted": "SELECT taken - (SELECT COUNT(*) FROM annotation_ticket) FROM annotation_study",
    "revisions without exactly one answer": """SELECT COUNT(*)
        FROM generate_series(1, (SELECT revision FROM annotation_study)) AS number
        FULL JOIN (SELECT study_revision, COUNT(*) AS answers FROM annotation_answer GROUP BY 1) AS stored
        ON study_revision = number WHERE number IS NULL OR answers IS DISTINCT FROM 1""",
}
_AUDIT = """SELECT COUNT(*) FILTER (WHERE q.origin = 'audit'), COUNT(*)
    FROM annotation_ticket t JOIN annotation_question q ON q.id = t.question_id"""


def relay(port: int, target: int, seconds: float) -> None:
    """Pass connections on to another loopback port, and hold back what each client sends for `seconds`."""

    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
        loop = asyncio.get_running_loop()
        try:
            while data := await reader.read(65536):
                loop.call_later(delay, writer.write, data)
        finally:
            loop.call_later(delay, writer.close)

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(
            copy(reader, requests, seconds), copy(replies, writer, 0), return_exceptions=True
        )

    async def serve() -> None:
        await (await asyncio.start_server(connect, "127.0.0.1", port)).serve_forever()

    asyncio.run(serve())


def start_web(site: Site, delay_ms: float) -> int:
    """Start the web server with the relay between it and the site's database. Returns its port."""
    url, relay_port, port = site.environment["DATABASE_URL"], free_port(), free_port()
    target = urlsplit(url).port
    code = f"from benchmarks.cycles.delay import relay; relay({relay_port}, {target}, {delay_ms / 1000})"
    site.start("relay", [sys.executable, "-c", code], relay_port)
    # A connection stays with the process that accepted it, so either may get all the annotators.
    web = site.command("web", "--port", port, "--threads", ANNOTATORS)
    site.start("web", web, port, DATABASE_URL=url.replace(f":{target}/", f":{relay_port}/"))
    return port


def check(site: Site, people: list[jury.Juror], audit_share: float) -> bool:
    """Print what is wrong in the database, and return whether nothing is."""
    acknowledged = Counter(ticket for person in people for ticket in person.acknowledged)
    faults = {
        "lost": (acknowledged - Counter(jury.stored(site))).total(),
        "over-dealt": jury.over_dealt(site),
    }
    with jury.database(site) as db:
        faults |= {name: db.execute(query).fetchone()[0] for name, query in _FAULTS.items()}
        audit, tickets = db.execute(_AUDIT).fetchone()
    faults["audit tickets over the share"] = max(audit - int(audit_share * tickets), 0)
    print(f"\n{acknowledged.total():,} answers; {audit:,} of {tickets:,} tickets were audit questions'.")
    print("; ".join(f"{name}: {count}" for name, count in faults.items()), end="\n\n")
    return not any(faults.values())


def measure(site: Site, selection: str, options: argparse.Namespace) -> bool:
    start_postgres(site)
    audit_share = 0 if selection == "fixed" else AUDIT_SHARE
    plan = {"tasks": ["same_image"], "selection": selection, "audit_share": audit_share, "budget": 1_000_000}
    invite = jury.create_study(site, **plan)
    filling.add_items(site, ITEMS)
    if selection == "fixed":
        filling.add_past(site, ITEMS, 0, "fixed")
    port = start_web(site, options.delay_ms)
    people = [jury.Juror(port, invite) for _ in range(ANNOTATORS)]
    flat_out(people, WARM_UP_SECONDS)
    print(
        f"| Selection | Run | Cycles a second: 1 annotator | {ANNOTATORS} | Ratio | 95th of {ANNOTATORS}, ms | Errors |"
    )
    print("|---|---|---|---|---|---|---|")
    for run in range(1, options.runs + 1):
        one, many = flat_out(people[:1], options.seconds), flat_out(people, options.seconds)
        print(
            f"| {selection} | {run} | {one.rate:.1f} | {many.rate:.1f} | {many.rate / one.rate:.1f} "
            f"| {many.ms(95):.0f} | {(one.errors + many.errors).total()} |",
            flush=True,
        )
    return check(site, people, audit_share)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--selection", default="fixed,random")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--delay-ms", type=float, default=5)
    options = parser.parse_args()
    exact = []
    for selection in options.selection.split(","):
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
            # PostgreSQL may run as another user.
            site.folder.chmod(0o755)
            exact.append(measure(site, selection, options))
    return 0 if all(exact) else 1


if __name__ == "__main__":
    sys.exit(main())
