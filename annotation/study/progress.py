"""How far a study has come, for its dashboard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet, Sum

from annotation.models import Annotator, Answer, Study, Ticket
from annotation.plan.estimating import Quota, quota
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_NAMES, TASKS
from annotation.vocabulary import ORIGINS, SIMULATED

LATEST_ANNOTATORS, LATEST_PROBLEMS = 20, 10


@dataclass(frozen=True)
class TaskProgress:
    name: str
    answers: int
    annotators: int
    median_seconds: float | None


@dataclass(frozen=True)
class Effort:
    annotator: int
    answers: int
    mean_seconds: float | None
    last: datetime | None


@dataclass(frozen=True)
class Progress:
    """Counting it reads every answer. It names nobody, so it can be stored."""

    answers: int
    simulated: int
    tasks: list[TaskProgress]
    origins: list[tuple[str, int]]
    annotator_count: int
    latest: list[Effort]
    quota: Quota | None

    def annotators(self) -> list[tuple[Annotator, Effort]]:
        people = Annotator.objects.in_bulk([each.annotator for each in self.latest])
        return [(people[each.annotator], each) for each in self.latest if each.annotator in people]


class _Group(NamedTuple):
    """One annotator's answers of one task and origin."""

    annotator: int
    kind: str
    task: str
    origin: str
    answers: int
    timed: int
    seconds: float
    last: datetime | None
    newest: int


def study_progress(study: Study) -> Progress:
    answers = counted_answers(study, Purpose.PROGRESS)
    counts = answers.values_list(
        "annotator", "annotator__kind", "question__task", "question__origin"
    ).annotate(Count("pk"), Count("seconds"), Sum("seconds", default=0), Max("answered_at"), Max("pk"))
    groups = sorted(map(_Group._make, counts), key=lambda each: -each.newest)
    origins, by_task, by_person = Counter[str](), defaultdict(list), defaultdict(list)
    for group in groups:
        origins[group.origin] += group.answers
        by_task[group.task].append(group)
        by_person[group.annotator].append(group)
    return Progress(
        answers=origins.total(),
        simulated=sum(each.answers for each in groups if each.kind == SIMULATED),
        tasks=[
            _task_progress(task, by_task[task], answers.filter(question__task=task))
            for task in TASKS
            if by_task[task] or task in study.plan.tasks
        ],
        origins=[(origin, origins[origin]) for origin in ORIGINS if origin in origins],
        annotator_count=len(by_person),
        latest=[_effort(*each) for each in list(by_person.items())[:LATEST_ANNOTATORS]],
        quota=quota(study),
    )


def _task_progress(task: str, groups: list[_Group], answers: QuerySet[Answer]) -> TaskProgress:
    timed = sum(each.timed for each in groups)
    times = answers.exclude(seconds=None).order_by("seconds").values_list("seconds", flat=True)
    middle = [each or 0.0 for each in times[(timed - 1) // 2 : timed // 2 + 1]] if timed else []
    return TaskProgress(
        TASK_NAMES[task],
        answers=sum(each.answers for each in groups),
        annotators=len({each.annotator for each in groups}),
        median_seconds=sum(middle) / len(middle) if middle else None,
    )


def _effort(annotator: int, groups: list[_Group]) -> Effort:
    timed = sum(each.timed for each in groups)
    return Effort(
        annotator,
        answers=sum(each.answers for each in groups),
        mean_seconds=sum(each.seconds for each in groups) / timed if timed else None,
        last=max(filter(None, (each.last for each in groups)), default=None),
    )


def latest_problems(study: Study) -> QuerySet[Ticket]:
    # Sorted by id, SQLite would walk back through every ticket. This order is the index's own.
    problems = Ticket.objects.filter(study=study, state=Ticket.State.PROBLEM).order_by("-expires_at")
    return problems.select_related("annotator", "question__item_a", "question__item_b")[:LATEST_PROBLEMS]
