"""Free the places that a drop-out or an excluded person held. Call these with the study locked."""

from django.db.models import F

from annotation.answering.visit import Desk
from annotation.models import Annotator, Question, Study
from annotation.vocabulary import ANSWERED, AUDIT, CHECKS, EXPIRED, OPEN

# Few enough that one request never does much of others' housekeeping.
_OVERDUE = """SELECT t.id, q.id, q.origin
    FROM annotation_ticket t LEFT JOIN annotation_question q ON q.id = t.question_id
    WHERE t.study_id = %s AND t.state = %s AND t.expires_at < %s LIMIT 50"""


def expire_leases(desk: Desk) -> None:
    for ticket, question, origin in desk.sql.rows(_OVERDUE, desk.study, OPEN, desk.now):
        held = "UPDATE annotation_ticket SET holds_place = FALSE WHERE id = %s AND holds_place"
        if desk.sql.run(held, ticket):
            desk.count_place(question, origin, -1)
        desk.sql.run("UPDATE annotation_ticket SET state = %s WHERE id = %s", EXPIRED, ticket)


def hold_places(annotator: Annotator, holds: bool) -> None:
    """Give up all of the annotator's places, or take back those of their answers."""
    tickets = annotator.tickets.filter(holds_place=not holds)
    tickets, change = (tickets.filter(state=ANSWERED), 1) if holds else (tickets, -1)
    questions = Question.objects.filter(pk__in=tickets.values("question")).exclude(origin__in=CHECKS)
    audit = questions.filter(origin=AUDIT).count()
    Study.objects.filter(pk=annotator.study_id).update(
        taken=F("taken") + change * questions.update(taken=F("taken") + change),
        taken_audit=F("taken_audit") + change * audit,
        # Other answers count now, so the scores are due again.
        revision=F("revision") + 1,
    )
    tickets.update(holds_place=holds)
    if not holds:
        annotator.tickets.filter(state=OPEN).update(state=EXPIRED)
