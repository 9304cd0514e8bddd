"""What each task costs in a study."""

from django.db.models import Avg, Count, Value
from django.db.models.functions import Least

from annotation.models import Study
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.task_types import TASKS

# Longer than two minutes is a break, not the cost of a question.
MEAN_SECONDS = Avg(Least("seconds", Value(120.0)))
# Each task starts with this many answers' worth of the study's overall mean, so a few odd times move it little.
_PRIOR_COUNT = 10
_LATEST = 5000


def seconds_by_task(study: Study) -> dict[int, float]:
    """Mean seconds an answer, by the task's number in `learning.core`. All equal until answers are timed."""
    recent = counted_answers(study, Purpose.PROGRESS).filter(study_revision__gt=study.revision - _LATEST)
    timed = recent.filter(seconds__gt=0).values_list("question__task")
    found = {task: (count, mean) for task, count, mean in timed.annotate(Count("pk"), mean=MEAN_SECONDS)}
    total = sum(count for count, _ in found.values())
    overall = sum(count * mean for count, mean in found.values()) / total if total else 1.0
    return {
        TASKS.index(task): (count * mean + _PRIOR_COUNT * overall) / (count + _PRIOR_COUNT)
        for task in study.plan.tasks
        for count, mean in [found.get(task, (0, 0.0))]
    }
