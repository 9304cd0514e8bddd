"""What People and Examples need from all of a study's answers. For a large study a job works it out and keeps it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, TypeVar

import pandas as pd
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from analysis import roster
from analysis.examples import totals
from analysis.kinds import SUMMARY
from analysis.models import Summary
from analysis.tallies import due_for_a_count, may_count_again
from annotation.models import Study
from annotation.study.unfinished import whole_studies
from jobs.models import Job
from jobs.queueing import enqueue_unless_failed
from jobs.running import Run

#: Up to this many answers, a page reads them all while the researcher waits.
SMALL = 20_000
#: A running server counts a study that has changed sooner than this.
RECENT = timedelta(minutes=15)

T = TypeVar("T")
_works = TypeAdapter(dict[int, roster.Work])


@dataclass(frozen=True)
class Counted(Generic[T]):
    #: None until a large study's first count ends.
    value: T | None
    #: The study's revision when it was counted.
    cutoff: int | None
    #: Set only if the study has moved on since.
    stale_since: datetime | None = None
    #: The count that is under way, if any.
    job: Job | None = None


def is_large(study: Study) -> bool:
    return study.revision > SMALL


def current_work(study: Study) -> Counted[dict[int, roster.Work]]:
    return _current(study, "people", roster.work_by_person, _works.validate_json)


def exact_work(study: Study) -> dict[int, roster.Work]:
    """Return people's work as it is now.

    If a large study had a `RECENT` count and no import since, the flags that compare people are that count's.
    """
    summary = _summary(study, "people") if is_large(study) else None
    if summary is None:
        return roster.work_by_person(study)
    counted = _works.validate_json(bytes(summary.people))
    if summary.stamp == _stamp(study):
        return counted
    same_items = summary.stamp.split("/")[2] == str(study.items_revision)
    if same_items and timezone.now() - summary.counted_at < RECENT:
        return roster.brought_up_to_date(study, counted)
    return roster.work_by_person(study)


def current_totals(study: Study) -> Counted[pd.DataFrame]:
    return _current(study, "totals", totals.count, totals.from_bytes)


def _current(
    study: Study, column: str, count: Callable[[Study], T], read: Callable[[bytes], T]
) -> Counted[T]:
    if not is_large(study):
        return Counted(count(study), study.revision)
    if (summary := _summary(study, column)) is None:
        return Counted(None, None, job=_queue(study))
    value = read(bytes(getattr(summary, column)))
    if summary.stamp == _stamp(study):
        return Counted(value, summary.cutoff)
    job = _queue(study) if may_count_again(summary) else None
    return Counted(value, summary.cutoff, summary.counted_at, job)


def queue_due_summaries() -> None:
    for study in due_for_a_count(whole_studies().filter(revision__gt=SMALL), "summary", _stamp):
        _queue(study)


def run_summary(run: Run, study_id: int) -> str:
    study, began, now = Study.objects.get(pk=study_id), time.monotonic(), timezone.now()
    work = roster.work_by_person(study)
    run.progress(0.6, "Adding up the answers to each question")
    fields = {"stamp": _stamp(study), "cutoff": study.revision, "counted_at": now}
    fields["totals"] = totals.to_bytes(totals.count(study))
    run.check()
    with transaction.atomic():
        Study.lock(study_id)
        if work.keys() - study.annotators.values_list("pk", flat=True):
            return "Someone was erased during the count, so it is not kept."
        fields |= {"people": _works.dump_json(work), "seconds": time.monotonic() - began}
        Summary.objects.update_or_create(study=study, defaults=fields)
    return f"Summed up the answers of {len(work):,} annotators."


def _summary(study: Study, *columns: str) -> Summary | None:
    """Find this release's summary. Another release's may have another layout."""
    ours = Summary.objects.filter(study=study, stamp__startswith=f"{settings.VERSION}/")
    return ours.only("stamp", "cutoff", "counted_at", "seconds", *columns).first()


def _queue(study: Study) -> Job:
    title, key = f"Sum up the answers of {study.slug}", f"summary:{study.pk}"
    return enqueue_unless_failed(SUMMARY, title, subject=study.subject, key=key, study_id=study.pk)


def _stamp(study: Study) -> str:
    return f"{settings.VERSION}/{study.revision}/{study.items_revision}/{study.plan.gold_accuracy}"
