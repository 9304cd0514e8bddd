"""Top up an annotator's open tickets. Nothing here waits for a model."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import places
from annotation.choosing import Chooser
from annotation.models import Annotator, Question, Study, Ticket
from annotation.vocabulary import AUDIT, FIXED

# One on screen and the rest loaded behind it. More would make active questions stale before they are seen.
HAND_SIZE = 4


@dataclass(frozen=True)
class Hand:
    state: str
    tickets: list[Ticket]
    answered: int
    of: int


def deal(annotator: Annotator) -> Hand:
    with transaction.atomic():
        study = Study.lock(annotator.study_id)
        answered = annotator.tickets.filter(state=Ticket.State.ANSWERED).count()
        limit = max(study.plan.questions_per_annotator, answered)
        if study.state == Study.State.CLOSED or annotator.excluded:
            return Hand("done", [], answered, answered)
        if study.state == Study.State.PAUSED:
            return Hand("paused", [], answered, limit)

        now = timezone.now()
        counters = (study.taken, study.taken_audit)
        tickets = _renew(study, annotator, now)
        places.expire_leases(study, now)
        previous = _tickets(annotator).order_by("position").last()
        while len(tickets) < min(HAND_SIZE, limit - answered) and _within_budget(study):
            chooser = Chooser(study, annotator, previous)
            if (question := chooser.choose()) is None:
                break
            previous = _give(chooser, question, now)
            tickets.append(previous)
        if counters != (study.taken, study.taken_audit):
            places.save_counters(study)

        if tickets:
            in_sight = answered + len(tickets)
            to_come = _to_come(study, annotator, limit - in_sight) if len(tickets) == HAND_SIZE else 0
            return Hand("open", tickets, answered, in_sight + to_come)
        if answered < limit and (_not_ready(study) or _may_come_free(study, annotator)):
            return Hand("waiting", [], answered, limit)
        return Hand("done", [], answered, answered)


def _tickets(annotator: Annotator) -> QuerySet[Ticket]:
    return annotator.tickets.select_related("question__item_a__image", "question__item_b__image")


def _renew(study: Study, annotator: Annotator, now: datetime) -> list[Ticket]:
    """The annotator is evidently still here, so their open tickets stay theirs."""
    lease = timedelta(seconds=study.plan.lease_seconds)
    tickets = list(_tickets(annotator).filter(state=Ticket.State.OPEN).order_by("position"))
    if ageing := [ticket.pk for ticket in tickets if ticket.expires_at < now + lease / 2]:
        Ticket.objects.filter(pk__in=ageing).update(expires_at=now + lease)
    return tickets


def _within_budget(study: Study) -> bool:
    return study.plan.budget is None or study.taken < study.plan.budget


def _give(chooser: Chooser, question: Question, now: datetime) -> Ticket:
    study, annotator = chooser.study, chooser.annotator
    # Someone back from a long break gets their old ticket again, with the sides they may already have seen.
    ticket = annotator.tickets.filter(question=question).first() or Ticket(
        study=study, annotator=annotator, key=question.key, left_item=random.choice(question.items)
    )
    ticket.question, ticket.state, ticket.holds_place = question, Ticket.State.OPEN, True
    ticket.block, ticket.position = chooser.block, chooser.position
    ticket.dealt_at, ticket.expires_at = now, now + timedelta(seconds=study.plan.lease_seconds)
    ticket.save()
    places.count_place(study, question, 1)
    return ticket


def _to_come(study: Study, annotator: Annotator, allowed: int) -> int:
    """How many more tickets this annotator can expect, for the progress bar."""
    if study.plan.budget is not None:
        allowed = min(allowed, study.plan.budget - study.taken)
    if allowed <= 0 or study.plan.selection != FIXED:
        return max(allowed, 0)
    chooser = Chooser(study, annotator, None)
    return min(
        allowed, sum(chooser.waiting(origin).order_by()[:allowed].count() for origin in (FIXED, AUDIT))
    )


def awaits_question_list(study: Study) -> bool:
    return study.plan.selection == FIXED and not Question.objects.of(study).filter(repeat=0).exists()


def _not_ready(study: Study) -> bool:
    """Whether the researcher has yet to import anything to ask."""
    return awaits_question_list(study) if study.plan.selection == FIXED else not study.askable


def _may_come_free(study: Study, annotator: Annotator) -> bool:
    """Whether someone else holds a place that this annotator could take if its lease ran out."""
    met = annotator.tickets.exclude(state=Ticket.State.EXPIRED).values("key")
    return Ticket.objects.filter(study=study, state=Ticket.State.OPEN).exclude(key__in=met).exists()
