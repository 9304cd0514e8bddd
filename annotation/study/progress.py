"""How far a study has come, for its dashboard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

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


def study_progress(study: Study) -> Progress:
    answers = counted_answers(study, Purpose.PROGRESS)
    groups = answers.values("annotator", "annotator__kind", "question__task", "question__origin").annotate(
        n=Count("pk"), timed=Count("seconds"), spent=Sum("seconds"), last=Max("answered_at"), newest=Max("pk")
    )
    origins, by_task, by_person = Counter[str](), defaultdict(list), defaultdict(list)
    for group in sorted(groups, key=lambda each: -each["newest"]):
        origins[group["question__origin"]] += group["n"]
        by_task[group["question__task"]].append(dict(group))
        by_person[group["annotator"]].append(dict(group))
    return Progress(
        answers=origins.total(),
        simulated=sum(each["n"] for each in groups if each["annotator__kind"] == SIMULATED),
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


def _task_progress(task: str, groups: list[dict], answers: QuerySet[Answer]) -> TaskProgress:
    timed = sum(each["timed"] for each in groups)
    times = answers.exclude(seconds=None).order_by("seconds").values_list("seconds", flat=True)
    middle = [each or 0.0 for each in times[(timed - 1) // 2 : timed // 2 + 1]] if timed else []
    return TaskProgress(
        TASK_NAMES[task],
        answers=sum(each["n"] for each in groups),
        annotators=len({each["annotator"] for each in groups}),
        median_seconds=sum(middle) / len(middle) if middle else None,
    )


def _effort(annotator: int, groups: list[dict]) -> Effort:
    timed = sum(each["timed"] for each in groups)
    return Effort(
        annotator,
        answers=sum(each["n"] for each in groups),
        mean_seconds=sum(each["spent"] or 0 for each in groups) / timed if timed else None,
        last=max(filter(None, (each["last"] for each in groups)), default=None),
    )


def latest_problems(study: Study) -> QuerySet[Ticket]:
    # Sorted by id, SQLite would walk back through every ticket. This order is the index's own.
    problems = Ticket.objects.filter(study=study, state=Ticket.State.PROBLEM).order_by("-expires_at")
    return problems.select_related("annotator", "question__item_a", "question__item_b")[:LATEST_PROBLEMS]
