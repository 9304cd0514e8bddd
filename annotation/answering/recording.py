"""Store what an annotator sent. A resend is harmless, and one bad answer spoils no other."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotation.answering.failed_images import record_failed_images
from annotation.answering.reasons import REQUIRED, read_reason, reason_asked
from annotation.answering.standing import Standing, Timing, read_standing, standing_payload, withdraw
from annotation.answering.tickets import Ticket
from annotation.answering.visit import Visit
from annotation.plan.settings import Plan
from annotation.task_types.base import BadValue, Reply
from annotation.vocabulary import ANSWERED, PROBLEM

# After this many reports the fault is the question's, and it is no longer dealt in the reporter's place.
PROBLEMS_BEFORE_GIVING_UP = 3

# Only this constraint makes a resend. Any other failure must raise, so that it is never acknowledged.
_STORE = """INSERT INTO annotation_answer (study_id, question_id, annotator_id, ticket_id, revision, a_was_left,
    answered_at, study_revision, seconds, hidden_seconds, late, reason_seconds, reason, criterion, value, marks, extra)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, '[]')
    ON CONFLICT (question_id, annotator_id, criterion, revision) DO NOTHING"""
_REASON_WAIVED = "SELECT reason_waived FROM annotation_ticket WHERE id = %s"
_REPORTS = """SELECT COUNT(*) FROM annotation_ticket t JOIN annotation_annotator p ON p.id = t.annotator_id
    WHERE t.question_id = %s AND t.state = %s AND NOT p.excluded"""

#: Counted from the left of the screen.
Side = Annotated[int, Field(ge=0, le=1)]
Milliseconds = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]


class Sent(BaseModel):
    model_config = ConfigDict(strict=True)

    ticket: str = Field(pattern=r"^[\w-]{1,64}$")
    values: dict[str, Any] | None = None
    problem: str | None = None
    failed_images: list[Side] = Field([], max_length=2)
    revision: int = Field(0, ge=0, le=1_000_000)
    ms: Milliseconds | None = None
    hidden_ms: Milliseconds | None = None
    reason: Any = None
    reason_ms: Milliseconds | None = None


@dataclass(frozen=True)
class Rejection:
    ticket: str | None
    reason: str


@dataclass
class Receipt:
    saved: list[str] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    #: By ticket: the answer that stands, where that is not what was last sent.
    superseded: dict[str, dict[str, Any]] = field(default_factory=dict)


class Rejected(Exception):
    pass


def record_answers(visit: Visit, entries: list[Any]) -> Receipt:
    """Store the answers. Send the receipt only after the visit's transaction commits."""
    receipt = Receipt()
    for entry in entries:
        try:
            _record(visit, _parse(entry), receipt)
        except (Rejected, BadValue) as reason:
            receipt.rejected.append(Rejection(_printable_code(entry), str(reason)))
    return receipt


def _printable_code(entry: Any) -> str | None:
    code = entry.get("ticket") if isinstance(entry, dict) else None
    return code if isinstance(code, str) and code.isprintable() else None


def _parse(entry: Any) -> Sent:
    if not isinstance(entry, dict):
        raise Rejected("An answer must be an object with a ticket.")
    try:
        return Sent.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Rejected(f"{problem['loc'][0]}: {problem['msg']}.") from None


def _record(visit: Visit, sent: Sent, receipt: Receipt) -> None:
    if (ticket := visit.find_ticket(sent.ticket)) is None:
        raise Rejected("This ticket was not dealt to you.")
    standing = read_standing(visit, ticket)
    replies, reason = None, ""
    if sent.values is not None:
        replies, reason = _read_values(visit.plan, ticket, sent.values), _read_reason(visit, ticket, sent)
        _store_values(visit, ticket, sent, replies, reason, standing)
    elif sent.problem and sent.failed_images:
        record_failed_images(visit, ticket, sent.failed_images)
        # The page sends this unasked, so it must not withdraw an answer that was given elsewhere.
        if ticket.state != ANSWERED:
            _store_problem(visit, ticket, sent.problem, sent.revision, standing)
    elif sent.problem:
        _store_problem(visit, ticket, sent.problem, sent.revision, standing)
    else:
        raise Rejected("An answer needs either values or a problem.")
    receipt.saved.append(ticket.code)
    receipt.superseded.pop(ticket.code, None)
    if standing and not standing.yields_to(sent.revision) and not standing.says(replies, reason):
        receipt.superseded[ticket.code] = standing_payload(ticket, standing)


def _read_values(plan: Plan, ticket: Ticket, values: dict[str, Any]) -> dict[str, Reply]:
    task, caption = ticket.question.task_type, ticket.question.items[0].caption
    criteria = task.criteria(plan.criterion_names)
    if set(values) != set(criteria):
        raise Rejected(f"values must have exactly these keys: {', '.join(criteria)}.")
    return {name: task.read_reply(values[name], plan, ticket.a_is_left, caption) for name in criteria}


def _read_reason(visit: Visit, ticket: Ticket, sent: Sent) -> str:
    """Check the reason. One that was not asked for is kept, as it may have been when the answer was given."""
    reason = read_reason(sent.reason)
    is_lacking = not reason and reason_asked(visit.plan, ticket.code) == REQUIRED
    if is_lacking and not visit.sql.value(_REASON_WAIVED, ticket.pk):
        raise Rejected("This question needs a reason.")
    return reason


def _store_values(
    visit: Visit,
    ticket: Ticket,
    sent: Sent,
    replies: dict[str, Reply],
    reason: str,
    standing: Standing | None,
) -> None:
    ids = (visit.study.pk, ticket.question.pk, visit.annotator.pk, ticket.pk)
    a_was_left = ticket.a_is_left if ticket.question.task_type.compares else None
    row = (
        *ids,
        sent.revision,
        a_was_left,
        visit.now,
        visit.study.revision + 1,
        *_timing(ticket, sent, standing),
        reason,
    )
    stored = [
        visit.sql.run(_STORE, *row, criterion, value, marks and json.dumps(marks))
        for criterion, (value, marks) in replies.items()
    ]
    if any(stored):
        visit.count_answer(ticket)
    if standing is None or standing.yields_to(sent.revision):
        visit.close_ticket(ticket, ANSWERED, holds_place=True)


def _timing(ticket: Ticket, sent: Sent, standing: Standing | None) -> Timing:
    # Changing an answer says nothing of how long the question needs, so the first timing stays.
    if sent.revision and standing:
        timing = standing.first_timing
        return timing._replace(reason_seconds=timing.reason_seconds or _seconds(sent.reason_ms))
    return Timing(_seconds(sent.ms), _seconds(sent.hidden_ms), bool(ticket.late), _seconds(sent.reason_ms))


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


def _store_problem(visit: Visit, ticket: Ticket, text: str, revision: int, standing: Standing | None) -> None:
    """Store a report. One with a higher revision than the ticket's answer withdraws that answer."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:2000])
    visit.sql.run("UPDATE annotation_ticket SET problem = %s WHERE id = %s", text, ticket.pk)
    is_answered = ticket.state == ANSWERED
    if standing and standing.yields_to(revision):
        withdraw(visit, ticket, standing, revision)
        is_answered = False
    if not is_answered and ticket.state != PROBLEM:
        reports = 1 + visit.sql.value(_REPORTS, ticket.question.pk, PROBLEM)
        gives_up = reports >= PROBLEMS_BEFORE_GIVING_UP
        visit.close_ticket(ticket, PROBLEM, holds_place=ticket.holds_place and gives_up)
