"""How long Examples and People take to open, at 100,000 items and a million simulated answers.

python -m benchmarks.case_pages [--folder FOLDER]

The baseline is the same page when it reads every answer itself, as it does in a small study. A folder keeps the
database for the next run.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import django

from benchmarks.cycles.filling import CAPTIONS_AN_IMAGE, add_items, add_past
from benchmarks.cycles.jury import SLUG, create_study, database
from benchmarks.processes import Site

ITEMS, ANSWERS, RUNS = 100_000, 1_000_000, 3
PAGES = {
    "Examples": "examples/",
    "its last page": "examples/?page=1000",
    "where a system lost": "examples/?show=lost&system=system-1",
    "where people disagree": "examples/?show=disagreement",
    "where the metric differs": "examples/?show=metric",
    "a search": "examples/?search=number+4242",
    "a search that every caption matches": "examples/?search=caption",
    "a search outside ASCII": "examples/?search=éclair",
    "People": "people/",
    "one person": "people/77/",
}
MAIN_PAGES = ("Examples", "People")


def fill(site: Site) -> None:
    create_study(site, tasks=["same_image"], selection="random")
    add_items(site, ITEMS)
    with database(site) as db:
        db.execute(f"UPDATE annotation_item SET system = 'system-' || (id % {CAPTIONS_AN_IMAGE})")
    add_past(site, ITEMS, ANSWERS, "random")


def add_metric() -> None:
    """Store a run of one made-up metric, since only reading it is timed."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage

    from annotation.models import Study
    from captioning.metrics.stored import MetricFigures, MetricsResult
    from jobs.models import Job

    study = Study.objects.get()
    items = study.items.values_list("pk", "code", "caption")
    rows = "".join(f"{code},{caption},{pk * 37 % 1009}\n" for pk, code, caption in items)
    file = default_storage.save(
        "results/simulated.csv", ContentFile(f"id,caption,simulated\n{rows}".encode())
    )
    figures = MetricsResult(
        study=study.slug,
        criterion="",
        encoder="",
        cutoff=study.revision,
        items_revision=study.items_revision,
        items=len(items),
        references=0,
        answers={},
        metrics=[MetricFigures(name="simulated", variant="", details={})],
        systems=[],
        notes=[],
    ).model_dump()
    result = {"file": file, "metrics": figures}
    Job.objects.create(kind="metrics", subject=study.subject, state=Job.State.DONE, result=result)


def measure(baseline: bool) -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from analysis import summaries
    from analysis.models import Summary
    from annotation.models import Membership, Study
    from jobs.models import Job
    from jobs.running import run_job

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])

    def timed(path: str) -> tuple[float, float]:
        began, cpu = time.perf_counter(), time.process_time()
        response = client.get(f"/studies/{SLUG}/{path}")
        assert response.status_code == 200 and b'role="alert"' not in response.content, path
        return time.perf_counter() - began, time.process_time() - cpu

    def print_row(name: str, path: str) -> None:
        wall, cpu = map(statistics.median, zip(*(timed(path) for _ in range(RUNS)), strict=True))
        print(f"| {name} | {wall:.2f} s | {cpu:.2f} s |", flush=True)

    add_metric()
    Summary.objects.all().delete()
    print("| Page | Median | CPU |\n|---|---|---|")
    for name in MAIN_PAGES:
        print_row(f"{name}, before the first count", PAGES[name])
    began = time.process_time()
    run_job(Job.objects.get(kind="summary", state=Job.State.QUEUED).pk)
    counting = time.process_time() - began
    for name, path in PAGES.items():
        print_row(name, path)
    viewer = User.objects.get_or_create(username="viewer")[0]
    Membership.objects.get_or_create(study=Study.objects.get(), user=viewer, role=Membership.Role.VIEWER)
    client.force_login(viewer)
    for name in MAIN_PAGES:
        print_row(f"{name}, for a viewer", PAGES[name])
    summaries.SMALL = 2 * ANSWERS
    for name in MAIN_PAGES if baseline else ():
        print_row(f"{name}, baseline", PAGES[name])
    print(f"The worker's count took {counting:.0f} s of CPU.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Site(options.folder or Path(scratch)) as site:
        if (site.folder / "home").exists():
            site.run("migrate")
        else:
            fill(site)
        os.environ.update(site.environment)
        django.setup()
        measure(not options.no_baseline)


if __name__ == "__main__":
    main()
