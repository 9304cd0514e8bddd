"""One request by an annotator: a single transaction.

A question wants so many answers, and a ticket holds one of those places. A visit keeps the counts of both.
It runs alone, with the study locked, or shared: beside other visits. docs/development.md gives the rule.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from django.db import IntegrityError
from django.utils import timezone

from annotation.answering.sql import RunAlone, Sql
from annotation.answering.tickets import QUESTION_COLUMNS, QUESTION_JOINS, Ticket
from annotation.plan.settings import Plan
from annotation.vocabulary import ACTIVE, ANSWERED, AUDIT, CHECKS, EXPIRED, FIXED, OPEN, PRACTICE

T = TypeVar("T")

_ANY_WAITING = """(SELECT 1 FROM annotation_question q WHERE q.study_id = p.study_id AND q.origin = '{}'
    AND q.taken < q.wanted ORDER BY q.priority, q.id LIMIT 1)"""
_STUDY, _ANNOTATOR = slice(9), slice(9, None)
# The last three columns are about the study. Reading them here saves three round trips.
_BEGIN = f"""SELECT s.id, s.state, s.settings, s.items_revision, s.askable, s.paired, s.revision, s.taken,
    s.taken_audit, p.failed_images, p.id, p.excluded, p.answered, p.practised, p.seat, p.finished_at IS NOT NULL,
    (SELECT MAX(position) FROM annotation_ticket WHERE annotator_id = p.id),
    (SELECT 1 FROM annotation_ticket WHERE study_id = p.study_id AND state = '{OPEN}' AND expires_at < %s
        ORDER BY expires_at LIMIT 1),
    {_ANY_WAITING.format(FIXED)}, {_ANY_WAITING.format(ACTIVE)}
    FROM annotation_annotator p JOIN annotation_study s ON s.id = p.study_id WHERE p.id = %s"""
_TICKETS = f"""SELECT {QUESTION_COLUMNS}, t.id, t.code, t.block, t.position, t.left_item_id, t.state, t.holds_place,
    t.expires_at < %s, t.expires_at < %s
    FROM annotation_ticket t LEFT JOIN annotation_question q ON q.id = t.question_id {QUESTION_JOINS}
    WHERE t.annotator_id = %s AND """
_STOPPED = "SELECT stopped FROM annotation_pairing WHERE study_id = %s AND items_revision = %s"
_MOVE_TICKET = "UPDATE annotation_ticket SET state = %s, holds_place = %s WHERE id = %s"
_COUNT_PLACE = "UPDATE annotation_question SET taken = taken + %s WHERE id = %s"
_SAVE_STUDY = "UPDATE annotation_study SET revision = %s, taken = %s, taken_audit = %s WHERE id = %s"
# Others have raised the counts since a shared visit read them, so its answers move up to the next revisions.
# A count that would pass its limit is set to NULL, which fails the transaction before its commit.
_ADD_TO_STUDY = """WITH own (revision, taken, taken_audit, budget, audit_share, first_revision) AS (
        VALUES (%s, %s, %s, %s::bigint, %s::float8, %s)
    ), study AS (
        UPDATE annotation_study s SET revision = s.revision + own.revision,
        taken = CASE WHEN s.taken + own.taken > own.budget THEN NULL ELSE s.taken + own.taken END,
        taken_audit = CASE WHEN s.taken_audit + own.taken_audit > own.audit_share * (s.taken + own.taken)
            THEN NULL ELSE s.taken_audit + own.taken_audit END
        FROM own WHERE s.id = %s RETURNING own.first_revision, s.revision - own.revision - own.first_revision AS shift
    )
    UPDATE annotation_answer a SET study_revision = a.study_revision + shift FROM study
    WHERE shift > 0 AND a.ticket_id = ANY(%s::bigint[]) AND a.study_revision > first_revision"""
_NOT_NULL_VIOLATION = "23502"
_SAVE_ANNOTATOR = "UPDATE annotation_annotator SET answered = %s, practised = %s, seat = %s WHERE id = %s"

_plan = lru_cache(maxsize=64)(Plan.model_validate_json)


class AnnotatorErased(Exception):
    """The annotator has been erased since their token was checked."""


@dataclass(slots=True)
class StudyRow:
    pk: int
    state: str
    #: The plan, as JSON text.
    settings: str
    items_revision: int
    askable: int
    paired: int
    revision: int
    taken: int
    taken_audit: int

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.revision, self.taken, self.taken_audit


@dataclass(slots=True)
class AnnotatorRow:
    pk: int
    excluded: bool
    answered: int
    practised: int
    seat: int | None
    finished: bool
    #: Of their latest ticket, when the visit began.
    last_position: int | None

    @property
    def worked(self) -> int:
        """How many questions they have answered, less practice."""
        return self.answered - self.practised

    @property
    def counts(self) -> tuple[int | None, ...]:
        return self.answered, self.practised, self.seat


class Visit:
    def __init__(self, sql: Sql, annotator_id: int, *, shared: bool) -> None:
        """Read the study and the annotator, whose locks must have been taken by an earlier statement."""
        self.sql, self.shared = sql, shared
        now = timezone.now()
        self.now = sql.time(now)
        if not (rows := sql.rows(_BEGIN, self.now, annotator_id)):
            raise AnnotatorErased
        self.study = StudyRow(*rows[0][_STUDY])
        self.plan: Plan = _plan(self.study.settings)
        lease = timedelta(seconds=self.plan.lease_seconds)
        self._half_lease, self.lease_end = sql.time(now + lease / 2), sql.time(now + lease)
        failed_images, *annotator, self.any_lease_overdue, any_fixed, any_active = rows[0][_ANNOTATOR]
        self.annotator = AnnotatorRow(*annotator)
        #: Images that did not load for the annotator, each with how many tickets they had answered by then.
        self.failed_images = {int(image): answered for image, answered in json.loads(failed_images).items()}
        #: Origins known to have no place free, so that nobody need look.
        self.empty_origins = {
            origin for origin, found in ((FIXED, any_fixed), (ACTIVE, any_active)) if not found
        }
        self._study_counts, self._annotator_counts = self.study.counts, self.annotator.counts
        self._open_at_first = self._read_tickets("t.state = %s", OPEN)
        #: Oldest first.
        self.open_tickets = sorted(self._open_at_first, key=lambda ticket: ticket.position)
        self.held_tickets = bool(self.open_tickets)
        self.holds_lease = not all(ticket.late for ticket in self.open_tickets)
        #: Whether a question has been answered or reported for the first time.
        self.brought_answers = False
        #: The platform's id of the run, as in their link, and whether they have only now opened that link.
        self.session, self.link_opened = "", False
        #: Whether an audit question has been chosen because the study was short of its share.
        self.fills_audit_share = False
        self._revised_tickets: list[int] = []

    def require_alone(self) -> None:
        """Go on only with the study locked. A shared visit ends here, and is run again."""
        if self.shared:
            raise RunAlone

    def count_answer(self, ticket: Ticket) -> None:
        """Raise the study's revision, for rows on this ticket that were stored with the next one."""
        self.study.revision += 1
        self._revised_tickets.append(ticket.pk)

    @property
    def added(self) -> tuple[int, ...]:
        """What this visit has added to each of the study's `counts`."""
        return tuple(now - first for now, first in zip(self.study.counts, self._study_counts, strict=True))

    @cached_property
    def is_stopped(self) -> bool:
        """Whether the last round of a leaderboard study found nothing more to ask."""
        return bool(self.sql.value(_STOPPED, self.study.pk, self.study.items_revision))

    def _read_tickets(self, condition: str, value: Any) -> list[Ticket]:
        rows = self.sql.rows(_TICKETS + condition, self.now, self._half_lease, self.annotator.pk, value)
        return [Ticket.from_row(row) for row in rows]

    def find_ticket(self, code: str) -> Ticket | None:
        found = [ticket for ticket in self.open_tickets if ticket.code == code]
        return next(iter(found or self._read_tickets("t.code = %s", code)), None)

    def last_ticket(self) -> Ticket | None:
        """Return the latest ticket that the annotator had been dealt when the visit began."""
        if (position := self.annotator.last_position) is None:
            return None
        found = [ticket for ticket in self._open_at_first if ticket.position == position]
        return (found or self._read_tickets("t.position = %s", position))[0]

    def count_place(self, question_id: int, origin: str, change: int) -> None:
        """Count a place on a question as taken (1) or freed (-1). Gold and practice have no places."""
        if origin in CHECKS:
            return
        self.sql.run_soon(_COUNT_PLACE, change, question_id)
        self.empty_origins.discard(origin)
        self.study.taken += change
        if origin == AUDIT:
            self.study.taken_audit += change

    def close_ticket(self, ticket: Ticket, state: str, *, holds_place: bool) -> None:
        """Mark one of the annotator's tickets answered, expired or reported, and keep the counts in step."""
        holds_place = holds_place and not self.annotator.excluded
        if holds_place != ticket.holds_place:
            self.require_alone()
            self.count_place(ticket.question.pk, ticket.question.origin, 1 if holds_place else -1)
        change = (state == ANSWERED) - (ticket.state == ANSWERED)
        self.annotator.answered += change
        if ticket.question.origin == PRACTICE:
            self.annotator.practised += change
        self.brought_answers |= state != EXPIRED and ticket.state in (OPEN, EXPIRED)
        self.sql.run(_MOVE_TICKET, state, holds_place, ticket.pk)
        ticket.state, ticket.holds_place = state, holds_place
        self.open_tickets = [each for each in self.open_tickets if each.pk != ticket.pk]

    def save_counts(self) -> None:
        if self.annotator.counts != self._annotator_counts:
            self.sql.run_soon(_SAVE_ANNOTATOR, *self.annotator.counts, self.annotator.pk)
        if self.study.counts == self._study_counts:
            return
        if self.shared:
            self._add_to_study()
        else:
            self.sql.run_soon(_SAVE_STUDY, *self.study.counts, self.study.pk)

    def _add_to_study(self) -> None:
        """Add to the study's counts and commit, unless others have used up the budget or the audit share."""
        revisions, places, audit_places = self.added
        budget = self.plan.budget if places else None
        audit_share = self.plan.audit_share if self.fills_audit_share and audit_places else None
        own = (revisions, places, audit_places, budget, audit_share, self.study.revision - revisions)
        try:
            self.sql.run_last(_ADD_TO_STUDY, *own, self.study.pk, self._revised_tickets)
        except IntegrityError as error:
            if getattr(error.__cause__, "sqlstate", None) == _NOT_NULL_VIOLATION:
                raise RunAlone from error
            raise


@contextmanager
def begin_visit(sql: Sql, study_id: int, annotator_id: int, *, shared: bool = False) -> Iterator[Visit]:
    """Run a visit in one transaction, which is on disk once the block has ended. A shared one may raise `RunAlone`."""
    with sql.transaction():
        if shared:
            sql.share(study_id, annotator_id)
        else:
            sql.lock(study_id)
        visit = Visit(sql, annotator_id, shared=shared)
        yield visit
        visit.save_counts()


def run_visit(sql: Sql, study_id: int, annotator_id: int, work: Callable[[Visit], T]) -> T:
    """Do `work` in a shared visit if it can be, or else again in one that runs alone. Return what it returns."""
    if not sql.sqlite:
        with suppress(RunAlone), begin_visit(sql, study_id, annotator_id, shared=True) as visit:
            return work(visit)
    with begin_visit(sql, study_id, annotator_id) as visit:
        return work(visit)
