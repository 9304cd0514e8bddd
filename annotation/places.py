"""A question wants so many answers, and a ticket holds one of those places.

Call these with the study locked (`Study.lock`), and `save_counters` before the transaction ends.
"""

from datetime import datetime

from django.db.models import F

from annotation.models import Question, Study, Ticket
from annotation.vocabulary import AUDIT

# Few enough that one request never does much of others' housekeeping.
EXPIRED_PER_REQUEST = 50


def count_place(study: Study, question: Question, change: int) -> None:
    Question.objects.filter(pk=question.pk).update(taken=F("taken") + change)
    study.taken += change
    if question.origin == AUDIT:
        study.taken_audit += change


def set_state(study: Study, ticket: Ticket, state: str, *, holds_place: bool) -> None:
    if holds_place != ticket.holds_place:
        count_place(study, ticket.question, 1 if holds_place else -1)
    ticket.state, ticket.holds_place = state, holds_place
    ticket.save(update_fields=["state", "holds_place", "problem"])


def expire_leases(study: Study, now: datetime) -> None:
    overdue = Ticket.objects.filter(study=study, state=Ticket.State.OPEN, expires_at__lt=now)
    for ticket in overdue.select_related("question")[:EXPIRED_PER_REQUEST]:
        set_state(study, ticket, Ticket.State.EXPIRED, holds_place=False)


def save_counters(study: Study) -> None:
    study.save(update_fields=["revision", "taken", "taken_audit"])
