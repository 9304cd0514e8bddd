"""What a study will take: answers, people, hours and money."""

import math
from dataclasses import dataclass

from django.db.models import Count, F, QuerySet, Sum

from annotation.models import Item, Question, Study, Ticket
from annotation.plan.presets import ROTATION
from annotation.plan.seats import seat_count
from annotation.task_types import TASK_TYPES
from annotation.vocabulary import ACTIVE, AUDIT, FIXED, GOLD, OPEN, PRACTICE

INSTRUCTION_SECONDS, ANSWERS_AN_ITEM = 90, 5


@dataclass(frozen=True)
class Estimate:
    #: Questions put to people, less gold and practice. Each is answered on every criterion.
    answers: int
    checks: int
    annotators: int
    minutes_each: float
    hours: float
    pay_each: float
    cost: float
    #: Whether the study would go on past this, for want of a budget.
    endless: bool


@dataclass(frozen=True)
class Quota:
    wanted: int
    filled: int

    @property
    def lacking(self) -> int:
        return self.wanted - self.filled


def _listed(study: Study) -> QuerySet[Question]:
    origins = (FIXED, AUDIT) if study.plan.selection == FIXED else (FIXED,)
    questions = Question.objects.of(study).filter(repeat=0)
    # Everyone meets the practice first, and nobody meets a question twice.
    practice = questions.filter(origin=PRACTICE).values("key")
    return questions.filter(origin__in=origins).exclude(key__in=practice)


def estimate(study: Study) -> Estimate | None:
    plan = study.plan
    listed = _listed(study).aggregate(wanted=Sum("wanted", default=0))["wanted"]
    possible = listed + (
        0 if plan.selection == FIXED else _possible_questions(study) * plan.answers_per_question
    )
    usual = max(ANSWERS_AN_ITEM * study.askable, listed)
    endless = (
        plan.budget is None
        and plan.selection != FIXED
        and (plan.selection == ACTIVE or possible > 20 * usual)
    )
    answers = (
        usual
        if endless
        else plan.budget
        if plan.selection == ACTIVE and plan.budget
        else min(possible, plan.budget or possible)
    )
    if not (answers and possible):
        return None
    checks = dict(
        Question.objects.of(study)
        .filter(origin__in=(GOLD, PRACTICE))
        .values_list("origin")
        .annotate(Count("pk"))
    )
    share = 1 / round(1 / plan.gold_share) if plan.gold_share and GOLD in checks else 0
    if plan.preset == ROTATION:
        annotators = math.ceil(seat_count(study.pk, plan) * answers / possible)
    else:
        gold_each = min(share * plan.questions_per_annotator, checks.get(GOLD, 0))
        least = min(plan.answers_per_question if plan.selection != ACTIVE else 1, answers)
        annotators = max(math.ceil(answers / (plan.questions_per_annotator - gold_each) - 1e-9), least)
    extra = round(
        min(answers * share / (1 - share), annotators * checks.get(GOLD, 0))
    ) + annotators * checks.get(PRACTICE, 0)
    hours = ((answers + extra) * plan.seconds_per_question + annotators * INSTRUCTION_SECONDS) / 3600
    bonus = plan.bonus_per_answer * (answers + extra - annotators * checks.get(PRACTICE, 0))
    cost = (hours * plan.hourly_pay + bonus) * (1 + plan.platform_fee)
    return Estimate(
        answers,
        extra,
        annotators,
        60 * hours / annotators,
        hours,
        hours * plan.hourly_pay / annotators,
        cost,
        endless,
    )


def _possible_questions(study: Study) -> int:
    captions = Item.objects.askable(study).values("image").annotate(n=Count("pk")).values_list("n", flat=True)
    return sum(TASK_TYPES[task].count_questions([*captions]) for task in study.plan.tasks)


def quota(study: Study) -> Quota | None:
    """Of the study's list of questions. A place is filled by an answer that counts, not by a lease."""
    listed = _listed(study)
    if not (wanted := listed.aggregate(wanted=Sum("wanted", default=0))["wanted"]):
        return None
    free = listed.filter(taken__lt=F("wanted")).aggregate(free=Sum(F("wanted") - F("taken"), default=0))[
        "free"
    ]
    leased = Ticket.objects.filter(study=study, state=OPEN, question__in=listed).values("question")
    # Only a lease that the quota depends on leaves a place unfilled.
    counts = leased.annotate(n=Count("pk")).values_list("n", "question__taken", "question__wanted")
    return Quota(wanted, wanted - free - sum(max(n - max(taken - most, 0), 0) for n, taken, most in counts))
