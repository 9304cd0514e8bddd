"""How far a study has come, for its dashboard."""

from dataclasses import dataclass

from django.db.models import Avg, Count, Max, Q, QuerySet

from annotation.counting import Purpose, counted_answers
from annotation.models import Annotator, Answer, Item, Study, Ticket
from annotation.vocabulary import ORIGINS, SIMULATED, TASK_NAMES, TASKS


@dataclass(frozen=True)
class TaskProgress:
    name: str
    answers: int
    annotators: int
    median_seconds: float | None


@dataclass(frozen=True)
class Progress:
    items: int
    answers: int
    simulated: int
    tasks: list[TaskProgress]
    origins: list[tuple[str, int]]
    annotator_count: int
    annotators: list[tuple[Annotator, dict]]
    problems: list[Ticket]


def study_progress(study: Study) -> Progress:
    answers = counted_answers(study, Purpose.PROGRESS)
    by_origin = dict(answers.values_list("question__origin").annotate(Count("pk")))
    totals = answers.aggregate(
        people=Count("annotator", distinct=True), simulated=Count("pk", filter=Q(annotator__kind=SIMULATED))
    )
    latest = answers.values("annotator").annotate(
        answers=Count("pk"), mean_seconds=Avg("seconds"), last=Max("answered_at"), newest=Max("pk")
    )
    recent = list(latest.order_by("-newest")[:20])
    people = Annotator.objects.in_bulk([row["annotator"] for row in recent])
    tasks = {task: _task_progress(task, answers.filter(question__task=task)) for task in TASKS}
    problems = Ticket.objects.filter(study=study, state=Ticket.State.PROBLEM).order_by("-pk")
    return Progress(
        items=Item.objects.of(study).count(),
        answers=sum(by_origin.values()),
        simulated=totals["simulated"],
        tasks=[row for task, row in tasks.items() if row.answers or task in study.plan.tasks],
        origins=[(origin, by_origin[origin]) for origin in ORIGINS if origin in by_origin],
        annotator_count=totals["people"],
        annotators=[(people[row["annotator"]], dict(row)) for row in recent],
        problems=list(problems.select_related("annotator", "question__item_a", "question__item_b")[:10]),
    )


def median_seconds(answers: QuerySet[Answer]) -> float | None:
    times = answers.exclude(seconds=None).order_by("seconds").values_list("seconds", flat=True)
    count = times.count()
    middle = [each or 0.0 for each in times[(count - 1) // 2 : count // 2 + 1]] if count else []
    return sum(middle) / len(middle) if middle else None


def _task_progress(task: str, answers: QuerySet[Answer]) -> TaskProgress:
    totals = answers.aggregate(answers=Count("pk"), people=Count("annotator", distinct=True))
    return TaskProgress(TASK_NAMES[task], totals["answers"], totals["people"], median_seconds(answers))
