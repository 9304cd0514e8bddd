"""Top up an annotator's open tickets. Nothing here waits for a model."""

import random
from dataclasses import dataclass

from annotation import models
from annotation.answering.choosing import Chooser
from annotation.answering.endings import end_run, has_earned_code, resume_run
from annotation.answering.failed_images import MOST_IN_A_ROW, failed_in_a_row
from annotation.answering.limits import allowance, tickets_to_come
from annotation.answering.tickets import Question, Ticket
from annotation.answering.visit import Visit
from annotation.answering.waiting import waiting
from annotation.models.answers import new_ticket_code
from annotation.plan.presets import LEADERBOARD
from annotation.vocabulary import ACTIVE, AUDIT, EXPIRED, FIXED, OPEN, RANDOM

# One on screen and the rest loaded behind it. More would make active questions stale before they are seen.
TICKETS_AT_ONCE = 4

_RENEW = "UPDATE annotation_ticket SET expires_at = %s WHERE annotator_id = %s AND state = %s"
# Few enough that one request never does much of others' housekeeping.
_OVERDUE = """SELECT t.id, q.id, q.origin
    FROM annotation_ticket t LEFT JOIN annotation_question q ON q.id = t.question_id
    WHERE t.study_id = %s AND t.state = %s AND t.expires_at < %s LIMIT 50"""
_FREE_PLACE = "UPDATE annotation_ticket SET holds_place = FALSE WHERE id = %s AND holds_place"
# Someone back from a long break gets their old ticket again, with the sides they may already have seen.
_GIVE = """INSERT INTO annotation_ticket (code, study_id, question_id, annotator_id, key, left_item_id,
    block, position, state, dealt_at, expires_at, holds_place, problem)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, TRUE, '')
    ON CONFLICT (annotator_id, question_id) DO UPDATE SET block = excluded.block, position = excluded.position,
    state = excluded.state, dealt_at = excluded.dealt_at, expires_at = excluded.expires_at, holds_place = TRUE
    RETURNING id, code, left_item_id"""


@dataclass(frozen=True)
class Deal:
    state: str
    tickets: list[Ticket]
    answered: int
    #: How many the annotator can expect to have answered by the end.
    of: int
    #: Once done: how their submission ended, and whether the study has closed.
    outcome: str = ""
    closed: bool = False
    #: While paused: whether they would be given the completion code if the study closed.
    earned: bool = False


def deal(visit: Visit) -> Deal:
    """Give the annotator tickets, or say why there are none: the study is paused, waiting or done for them."""
    plan, annotator = visit.plan, visit.annotator
    answered, full_run = annotator.answered, plan.questions_per_annotator + annotator.practised
    # Someone who has had their completion code has been paid for no more.
    has_had_code = annotator.finished and plan.pays_by_code
    if visit.study.state == models.Study.State.CLOSED or annotator.excluded or has_had_code:
        return _finish(visit)

    if failed_in_a_row(visit) >= MOST_IN_A_ROW:
        return _finish(visit)

    # The annotator is evidently still here, so their open tickets stay theirs.
    if any(ticket.lease_half_gone for ticket in visit.open_tickets):
        visit.sql.run(_RENEW, visit.lease_end, annotator.pk, OPEN)
    if visit.study.state == models.Study.State.PAUSED:
        earned = plan.pays_by_code and has_earned_code(visit)
        return Deal("paused", [], answered, max(full_run, answered), earned=earned)

    if visit.any_lease_overdue:
        _expire_leases(visit)
    _top_up(visit)
    if tickets := visit.open_tickets:
        if not visit.held_tickets:
            resume_run(visit)
        to_come = tickets_to_come(visit) if len(tickets) == TICKETS_AT_ONCE else 0
        return Deal("open", tickets, answered, answered + len(tickets) + to_come)
    if answered < full_run:
        if _is_worth_waiting(visit) and not _has_passed_over(visit):
            return Deal("waiting", [], answered, full_run)
        # Only with no other visit under way is it certain that nothing is left.
        visit.require_alone()
    return _finish(visit)


def _expire_leases(visit: Visit) -> None:
    visit.require_alone()
    for ticket_id, question_id, origin in visit.sql.rows(_OVERDUE, visit.study.pk, OPEN, visit.now):
        if visit.sql.run(_FREE_PLACE, ticket_id):
            visit.count_place(question_id, origin, -1)
        visit.sql.run("UPDATE annotation_ticket SET state = %s WHERE id = %s", EXPIRED, ticket_id)


def _top_up(visit: Visit) -> None:
    previous = visit.last_ticket()
    while len(visit.open_tickets) < TICKETS_AT_ONCE and allowance(visit) > 0:
        chooser = Chooser(visit, previous)
        if (question := chooser.choose()) is None:
            return
        previous = _give_ticket(visit, question, chooser.block, chooser.position)
        visit.open_tickets.append(previous)


def _give_ticket(visit: Visit, question: Question, block: int, position: int) -> Ticket:
    ids, left = (visit.study.pk, question.pk, visit.annotator.pk), random.choice(question.items).pk
    [(pk, code, left)] = visit.sql.rows(
        _GIVE, new_ticket_code(), *ids, question.key, left, block, position, OPEN, visit.now, visit.lease_end
    )
    visit.count_place(question.pk, question.origin, 1)
    return Ticket(question, pk, code, block, position, left, OPEN, holds_place=True)


def _has_passed_over(visit: Visit) -> bool:
    """Say whether a shared visit found no question only because other visits had claimed them."""
    if not visit.shared or allowance(visit) <= 0:
        return False
    return any(waiting(visit, origin, limit=1) for origin in (FIXED, ACTIVE, RANDOM, AUDIT))


def _is_worth_waiting(visit: Visit) -> bool:
    """Say whether questions may yet come: from an import, or when someone else's lease runs out."""
    # A paid worker who has done their share is not kept waiting, and a seat's questions are its own.
    if (visit.plan.pays_by_code and visit.annotator.answered) or visit.annotator.seat is not None:
        return False
    if visit.plan.preset == LEADERBOARD:
        if visit.is_stopped:
            return False
        # With no ticket dealt and none to give, the study lacks the captions that its aim needs.
        awaits_import = not visit.study.taken
    elif visit.plan.selection == FIXED:
        awaits_import = awaits_question_list(models.Study.objects.get(pk=visit.study.pk))
    else:
        awaits_import = not visit.study.askable
    met = models.Ticket.objects.filter(annotator=visit.annotator.pk).exclude(state=EXPIRED).values("key")
    held_by_others = models.Ticket.objects.filter(study=visit.study.pk, state=OPEN).exclude(key__in=met)
    for item in ("question__item_a", "question__item_b"):
        held_by_others = held_by_others.exclude(**{f"{item}__image__in": visit.failed_images})
    return awaits_import or held_by_others.exists()


def awaits_question_list(study: models.Study) -> bool:
    listed = models.Question.objects.of(study).filter(repeat=0, origin__in=(FIXED, AUDIT))
    return study.plan.selection == FIXED and not listed.exists()


def _finish(visit: Visit) -> Deal:
    answered, closed = visit.annotator.answered, visit.study.state == models.Study.State.CLOSED
    return Deal("done", [], answered, answered, outcome=end_run(visit), closed=closed)
