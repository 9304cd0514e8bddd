"""Store what an annotator sent. A resend is harmless, and one bad answer spoils no other."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotation.answering.tickets import Card
from annotation.answering.visit import Desk
from annotation.plan.settings import Plan
from annotation.task_types import TASK_TYPES
from annotation.task_types.base import BadValue
from annotation.vocabulary import ANSWERED, PROBLEM

# After this many reports the fault is the question's, and it is no longer dealt in the reporter's place.
PROBLEMS_BEFORE_GIVING_UP = 3

# Only this constraint makes a resend. Any other failure must raise, so that it is never acknowledged.
_STORE = """INSERT INTO annotation_answer (study_id, question_id, annotator_id, ticket_id, revision, a_was_left,
    answered_at, study_revision, seconds, hidden_seconds, late, criterion, value, extra)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, '[]')
    ON CONFLICT (question_id, annotator_id, criterion, revision) DO NOTHING"""
_FIRST_TIMING = """SELECT seconds, hidden_seconds, late FROM annotation_answer
    WHERE ticket_id = %s ORDER BY revision LIMIT 1"""
_REPORTS = """SELECT COUNT(*) FROM annotation_ticket t JOIN annotation_annotator p ON p.id = t.annotator_id
    WHERE t.question_id = %s AND t.state = %s AND NOT p.excluded"""

Milliseconds = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]


class Sent(BaseModel):
    model_config = ConfigDict(strict=True)

    ticket: str = Field(pattern=r"^[\w-]{1,64}$")
    values: dict[str, Any] | None = None
    problem: str | None = None
    revision: int = Field(0, ge=0, le=1_000_000)
    ms: Milliseconds | None = None
    hidden_ms: Milliseconds | None = None


@dataclass
class Receipt:
    saved: list[str] = field(default_factory=list)
    rejected: list[dict[str, str | None]] = field(default_factory=list)


class Rejected(Exception):
    pass


def record_answers(desk: Desk, entries: list[Any]) -> Receipt:
    """The receipt may be sent only once the desk has closed."""
    receipt = Receipt()
    for entry in entries:
        try:
            receipt.saved.append(_record(desk, _parse(entry)))
        except Rejected as reason:
            code = entry.get("ticket") if isinstance(entry, dict) else None
            code = code if isinstance(code, str) and code.isprintable() else None
            receipt.rejected.append({"ticket": code, "reason": str(reason)})
    return receipt


def _parse(entry: Any) -> Sent:
    if not isinstance(entry, dict):
        raise Rejected("An answer must be an object with a ticket.")
    try:
        return Sent.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Rejected(f"{problem['loc'][0]}: {problem['msg']}.") from None


def _record(desk: Desk, sent: Sent) -> str:
    if (card := desk.card(sent.ticket)) is None:
        raise Rejected("This ticket was not dealt to you.")
    if sent.values is not None:
        _store_values(desk, card, sent, _read_values(desk.plan, card, sent.values))
    elif sent.problem:
        _store_problem(desk, card, sent.problem)
    else:
        raise Rejected("An answer needs either values or a problem.")
    return card.code


def _read_values(plan: Plan, card: Card, values: dict[str, Any]) -> dict[str, float]:
    if set(values) != set(plan.criterion_names):
        raise Rejected(f"values must have exactly these keys: {', '.join(plan.criterion_names)}.")
    task = TASK_TYPES[card.question.task]
    try:
        return {name: task.from_page(values[name], plan, card.a_is_left) for name in plan.criterion_names}
    except BadValue as cause:
        raise Rejected(str(cause)) from None


def _store_values(desk: Desk, card: Card, sent: Sent, values: dict[str, float]) -> None:
    timing = (*(None if each is None else each / 1000 for each in (sent.ms, sent.hidden_ms)), bool(card.late))
    # Second thoughts take no measure of how long the question needs.
    if sent.revision and (first := desk.sql.rows(_FIRST_TIMING, card.pk)):
        timing = first[0]
    a_was_left = card.a_is_left if TASK_TYPES[card.question.task].compares else None
    common = (
        desk.study,
        card.question.pk,
        desk.annotator,
        card.pk,
        sent.revision,
        a_was_left,
        desk.now,
        desk.revision + 1,
        *timing,
    )
    if sum(desk.sql.run(_STORE, *common, criterion, value) for criterion, value in values.items()):
        desk.revision += 1
        desk.settle(card, ANSWERED, holds_place=True)


def _store_problem(desk: Desk, card: Card, text: str) -> None:
    text = "".join(letter if letter.isprintable() else " " for letter in text[:2000])
    desk.sql.run("UPDATE annotation_ticket SET problem = %s WHERE id = %s", text, card.pk)
    if card.state not in (ANSWERED, PROBLEM):
        earlier = desk.sql.value(_REPORTS, card.question.pk, PROBLEM)
        desk.settle(card, PROBLEM, holds_place=card.holds_place and earlier + 1 >= PROBLEMS_BEFORE_GIVING_UP)
