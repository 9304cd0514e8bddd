"""The answers that score items, and how long they take."""

from typing import Any

from django.db.models import Avg, Count, QuerySet, Value
from django.db.models.functions import Least

from annotation.models import Answer, Study
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from learning.core.answers import SCORED_TASKS

# Longer than two minutes is a break, not the cost of a question.
MEAN_SECONDS = Avg(Least("seconds", Value(120.0)))
# Each task starts with this many answers' worth of the study's overall mean, so a few odd times move it little.
_PRIOR_COUNT = 10
_LATEST = 5000


def scored_answers(study: Study, purpose: Purpose, **options: Any) -> QuerySet[Answer]:
    """Narrow `counted_answers` to the tasks that the ranker, the metrics and the judge know."""
    return counted_answers(study, purpose, **options).filter(question__task__in=SCORED_TASKS)


def seconds_by_task(study: Study) -> dict[int, float]:
    """Estimate the seconds that an answer takes, by its task's number. All are equal until answers are timed."""
    recent = scored_answers(study, Purpose.PROGRESS).filter(study_revision__gt=study.revision - _LATEST)
    timed = recent.filter(seconds__gt=0).values_list("question__task")
    found = {task: (count, mean) for task, count, mean in timed.annotate(Count("pk"), mean=MEAN_SECONDS)}
    total = sum(count for count, _ in found.values())
    overall = sum(count * mean for count, mean in found.values()) / total if total else 1.0
    planned = {task: found.get(task, (0, 0.0)) for task in study.plan.tasks if task in SCORED_TASKS}
    return {
        SCORED_TASKS.index(task): (count * mean + _PRIOR_COUNT * overall) / (count + _PRIOR_COUNT)
        for task, (count, mean) in planned.items()
    }
