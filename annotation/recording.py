"""Store what an annotator sent. A resend is harmless, and one bad answer spoils no other."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotation import places
from annotation.models import Annotator, Answer, Study, Ticket
from annotation.plan import Plan
from annotation.vocabulary import A_WINS, B_WINS, RATING, TIE

# After this many reports the fault is the question's, and it is no longer dealt in the reporter's place.
PROBLEMS_BEFORE_GIVING_UP = 3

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


def record_answers(annotator: Annotator, entries: list[Any]) -> Receipt:
    """Everything in the receipt's `saved` is committed by the time this returns."""
    receipt = Receipt()
    if not entries:
        return receipt
    with transaction.atomic():
        study = Study.lock(annotator.study_id)
        for entry in entries:
            try:
                receipt.saved.append(_record(study, annotator, _parse(entry)))
            except Rejected as reason:
                code = entry.get("ticket") if isinstance(entry, dict) else None
                code = code if isinstance(code, str) and code.isprintable() else None
                receipt.rejected.append({"ticket": code, "reason": str(reason)})
        places.save_counters(study)
    return receipt


def _parse(entry: Any) -> Sent:
    if not isinstance(entry, dict):
        raise Rejected("An answer must be an object with a ticket.")
    try:
        return Sent.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Rejected(f"{problem['loc'][0]}: {problem['msg']}.") from None


def _record(study: Study, annotator: Annotator, sent: Sent) -> str:
    ticket = Ticket.objects.select_related("question").filter(code=sent.ticket, annotator=annotator).first()
    if ticket is None:
        raise Rejected("This ticket was not dealt to you.")
    if sent.values is not None:
        _store_values(study, ticket, sent, _read_values(study.plan, ticket, sent.values))
    elif sent.problem:
        _store_problem(study, ticket, sent.problem)
    else:
        raise Rejected("An answer needs either values or a problem.")
    return ticket.code


def _read_values(plan: Plan, ticket: Ticket, values: dict[str, Any]) -> dict[str, float]:
    if set(values) != set(plan.criterion_names):
        raise Rejected(f"values must have exactly these keys: {', '.join(plan.criterion_names)}.")
    values = {name: values[name] for name in plan.criterion_names}
    if ticket.question.task == RATING:
        if any(isinstance(value, bool) or value not in plan.points for value in values.values()):
            raise Rejected(f"A rating must be a whole number from {plan.scale[0]} to {plan.scale[1]}.")
        return values
    left = A_WINS if ticket.left_item_id == ticket.question.item_a_id else B_WINS
    outcomes = {"left": left, "right": A_WINS + B_WINS - left, **({"tie": TIE} if plan.ties else {})}
    if any(not isinstance(value, str) or value not in outcomes for value in values.values()):
        raise Rejected(f"A comparison in this study must be one of: {', '.join(outcomes)}.")
    return {criterion: outcomes[value] for criterion, value in values.items()}


def _store_values(study: Study, ticket: Ticket, sent: Sent, values: dict[str, float]) -> None:
    now, question = timezone.now(), ticket.question
    timing: dict[str, Any] = {
        "seconds": None if sent.ms is None else sent.ms / 1000,
        "hidden_seconds": None if sent.hidden_ms is None else sent.hidden_ms / 1000,
        "late": ticket.expires_at < now,
    }
    # Second thoughts take no measure of how long the question needs.
    if sent.revision and (first := ticket.answers.order_by("revision").first()):
        timing = {name: getattr(first, name) for name in timing}
    answers = [
        Answer(
            study=study,
            question=question,
            annotator_id=ticket.annotator_id,
            ticket=ticket,
            criterion=criterion,
            revision=sent.revision,
            value=value,
            a_was_left=None if question.task == RATING else ticket.left_item_id == question.item_a_id,
            answered_at=now,
            study_revision=study.revision + 1,
            **timing,
        )
        for criterion, value in values.items()
    ]
    try:
        with transaction.atomic():
            Answer.objects.bulk_create(answers)
    except IntegrityError:
        # A resend, unless some other constraint failed; that must never be acknowledged.
        if not ticket.answers.filter(revision=sent.revision).exists():
            raise
        return
    study.revision += 1
    places.set_state(study, ticket, Ticket.State.ANSWERED, holds_place=True)


def _store_problem(study: Study, ticket: Ticket, text: str) -> None:
    ticket.problem = "".join(letter if letter.isprintable() else " " for letter in text[:2000])
    if ticket.state in (Ticket.State.ANSWERED, Ticket.State.PROBLEM):
        ticket.save(update_fields=["problem"])
        return
    reports = ticket.question.tickets.filter(state=Ticket.State.PROBLEM).count() + 1
    keep = ticket.holds_place and reports >= PROBLEMS_BEFORE_GIVING_UP
    places.set_state(study, ticket, Ticket.State.PROBLEM, holds_place=keep)
