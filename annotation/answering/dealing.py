"""Top up an annotator's open tickets. Nothing here waits for a model."""

import random
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Count, Sum

from annotation.answering.choosing import Chooser
from annotation.answering.tickets import Asked, Card
from annotation.answering.visit import Desk
from annotation.answering.waiting import between, count_waiting
from annotation.models import Question, Study, Ticket
from annotation.models.answers import new_ticket_code
from annotation.plan import seats
from annotation.plan.presets import ROTATION
from annotation.study import places
from annotation.vocabulary import AUDIT, EXPIRED, FIXED, GOLD, OPEN, PRACTICE

# One on screen and the rest loaded behind it. More would make active questions stale before they are seen.
HAND_SIZE = 4
# The progress bar counts this many of a list's questions one by one, and estimates beyond that.
_COUNTED = 60

# Someone back from a long break gets their old ticket again, with the sides they may already have seen.
_GIVE = """INSERT INTO annotation_ticket (code, study_id, question_id, annotator_id, key, left_item_id,
    block, position, state, dealt_at, expires_at, holds_place, problem)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, TRUE, '')
    ON CONFLICT (annotator_id, question_id) DO UPDATE SET block = excluded.block, position = excluded.position,
    state = excluded.state, dealt_at = excluded.dealt_at, expires_at = excluded.expires_at, holds_place = TRUE
    RETURNING id, code, left_item_id"""


@dataclass(frozen=True)
class Hand:
    state: str
    tickets: list[Card]
    answered: int
    of: int


def deal(desk: Desk) -> Hand:
    plan, answered = desk.plan, desk.answered
    # Someone who has had their completion code has been paid for no more.
    if desk.state == Study.State.CLOSED or desk.excluded or (desk.finished and plan.pays_by_code):
        return _done(desk)

    # The annotator is evidently still here, so their open tickets stay theirs.
    if any(card.ageing for card in desk.hand):
        desk.sql.run(
            "UPDATE annotation_ticket SET expires_at = %s WHERE annotator_id = %s AND state = %s",
            desk.lease_end,
            desk.annotator,
            OPEN,
        )
    if desk.state == Study.State.PAUSED:
        return Hand("paused", [], answered, max(plan.questions_per_annotator + desk.practised, answered))

    if desk.any_overdue:
        places.expire_leases(desk)
    previous = desk.last_card()
    while len(desk.hand) < HAND_SIZE and _allowance(desk) > 0:
        chooser = Chooser(desk, previous)
        if (question := chooser.choose()) is None:
            break
        previous = _give(desk, chooser, question)
        desk.hand.append(previous)

    if desk.hand:
        to_come = _to_come(desk) if len(desk.hand) == HAND_SIZE else 0
        return Hand("open", desk.hand, answered, answered + len(desk.hand) + to_come)
    # A paid worker who has done their share is not kept waiting for someone else's lease to run out.
    may_wait = not (plan.pays_by_code and answered) and desk.seat is None
    if (
        may_wait
        and answered - desk.practised < plan.questions_per_annotator
        and (_not_ready(desk) or _may_come_free(desk))
    ):
        return Hand("waiting", [], answered, plan.questions_per_annotator + desk.practised)
    return _done(desk)


def _done(desk: Desk) -> Hand:
    for card in desk.hand:
        desk.settle(card, EXPIRED, holds_place=False)
    if desk.answered and not desk.finished:
        desk.sql.run(
            "UPDATE annotation_annotator SET finished_at = %s WHERE id = %s", desk.now, desk.annotator
        )
    return Hand("done", [], desk.answered, desk.answered)


def _allowance(desk: Desk) -> int:
    """How many more tickets the annotator's limit and the budget allow. Practice counts towards neither."""
    plan, held = desk.plan, sum(card.question.origin != PRACTICE for card in desk.hand)
    # A seat's run has a length of its own.
    own = (
        seats.LANE
        if plan.preset == ROTATION
        else plan.questions_per_annotator - (desk.answered - desk.practised) - held
    )
    return own if plan.budget is None else min(own, plan.budget - desk.taken)


def _give(desk: Desk, chooser: Chooser, question: Asked) -> Card:
    left, place = random.choice(question.sides).item, (chooser.block, chooser.position)
    ticket = (new_ticket_code(), desk.study, question.pk, desk.annotator, question.key, left)
    [(pk, code, left)] = desk.sql.rows(_GIVE, *ticket, *place, OPEN, desk.now, desk.lease_end)
    desk.count_place(question.pk, question.origin, 1)
    return Card(question, pk, code, *place, left, OPEN, holds_place=True)


def _to_come(desk: Desk) -> int:
    """How many more tickets this annotator can expect, for the progress bar."""
    allowed, plan = max(_allowance(desk), 0), desk.plan
    practice = count_waiting(desk, PRACTICE, _COUNTED) if desk.hand[-1].question.origin == PRACTICE else 0
    if not allowed or plan.selection != FIXED:
        return practice + allowed
    questions, wanted, gold = _listed(desk.study, desk.items_revision, desk.settings)
    if desk.seat is not None:
        real = sum(
            len(between(desk, FIXED, start, start + seats.LANE, seats.LANE))
            for start in seats.lanes(desk.seat, plan)
        )
    elif (real := count_waiting(desk, FIXED, _COUNTED)) == _COUNTED:
        real = max(real, min(questions - desk.answered - HAND_SIZE, wanted - desk.taken))
    else:
        real += count_waiting(desk, AUDIT, _COUNTED)
    return practice + min(allowed, real + min(gold, int(real * plan.gold_share / (1 - plan.gold_share))))


@lru_cache(maxsize=64)
def _listed(study: int, _items_revision: int, _settings: str) -> tuple[int, int, int]:
    """The questions on the study's list, the answers that they want, and its gold questions."""
    asked = Question.objects.filter(study=study, repeat=0, wanted__gt=0)
    totals = asked.filter(origin__in=(FIXED, AUDIT)).aggregate(
        questions=Count("pk"), wanted=Sum("wanted", default=0)
    )
    return totals["questions"], totals["wanted"], asked.filter(origin=GOLD).count()


def awaits_question_list(study: Study) -> bool:
    listed = Question.objects.of(study).filter(repeat=0, origin__in=(FIXED, AUDIT))
    return study.plan.selection == FIXED and not listed.exists()


def _not_ready(desk: Desk) -> bool:
    """Whether the researcher has yet to import anything to ask."""
    return (
        awaits_question_list(Study.objects.get(pk=desk.study))
        if desk.plan.selection == FIXED
        else not desk.askable
    )


def _may_come_free(desk: Desk) -> bool:
    """Whether someone else holds a place that this annotator could take if its lease ran out."""
    met = Ticket.objects.filter(annotator=desk.annotator).exclude(state=EXPIRED).values("key")
    return Ticket.objects.filter(study=desk.study, state=OPEN).exclude(key__in=met).exists()
