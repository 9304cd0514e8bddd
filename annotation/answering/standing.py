"""The answer that stands on a ticket: its highest revision, which may be a withdrawal."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.answering.tickets import Ticket
from annotation.answering.visit import Visit
from annotation.task_types.base import Reply
from annotation.vocabulary import ANSWERED, PROBLEM

_REVISIONS = """SELECT revision, withdrawn, reason, criterion, value, marks,
    seconds, hidden_seconds, late, reason_seconds FROM annotation_answer WHERE ticket_id = %s ORDER BY revision, id"""
_TIMING = slice(6, None)
_COPIED = """study_id, question_id, annotator_id, ticket_id, a_was_left, seconds, hidden_seconds, late,
    reason_seconds, reason, criterion, value, marks, extra"""
_WITHDRAW = f"""INSERT INTO annotation_answer ({_COPIED}, withdrawn, revision, answered_at, study_revision)
    SELECT {_COPIED}, TRUE, %s, %s, %s FROM annotation_answer WHERE ticket_id = %s AND revision = %s"""


class Timing(NamedTuple):
    seconds: float | None
    hidden_seconds: float | None
    late: bool
    reason_seconds: float | None


@dataclass(frozen=True)
class Standing:
    revision: int
    #: By criterion. None if the answer is withdrawn.
    replies: dict[str, Reply] | None
    reason: str
    first_timing: Timing

    def yields_to(self, revision: int) -> bool:
        return revision > self.revision

    def says(self, replies: dict[str, Reply] | None, reason: str) -> bool:
        return (self.replies, self.reason) == (replies, reason)


def read_standing(visit: Visit, ticket: Ticket) -> Standing | None:
    """Read what is stored on a ticket. A first answer finds its ticket open or expired, and costs no query."""
    if ticket.state not in (ANSWERED, PROBLEM) or not (rows := visit.sql.rows(_REVISIONS, ticket.pk)):
        return None
    latest, withdrawn, reason, *_ = rows[-1]
    first_timing = Timing(*rows[0][_TIMING])
    if withdrawn:
        return Standing(latest, None, "", first_timing)
    replies = {
        criterion: Reply(value, marks and json.loads(marks))
        for revision, _, _, criterion, value, marks, *_ in rows
        if revision == latest
    }
    return Standing(latest, replies, reason, first_timing)


def withdraw(visit: Visit, ticket: Ticket, standing: Standing, revision: int) -> None:
    """Add a revision that marks the answer withdrawn. Reports with an earlier cut-off still count it."""
    visit.count_answer(ticket)
    visit.sql.run(_WITHDRAW, revision, visit.now, visit.study.revision, ticket.pk, standing.revision)


def standing_payload(ticket: Ticket, standing: Standing) -> dict[str, Any]:
    """Describe the answer as the page would have sent it."""
    payload: dict[str, Any] = {"ticket": ticket.code, "revision": standing.revision}
    if standing.replies is not None:
        to_page = ticket.question.task_type.to_page
        payload["values"] = {
            criterion: marks or to_page(int(value), ticket.a_is_left)
            for criterion, (value, marks) in standing.replies.items()
        }
        payload["reason"] = standing.reason
    return payload
