"""One visit by an annotator: a single transaction, with the study locked.

A question wants so many answers, and a ticket holds one of those places. The desk keeps the counts of both.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.utils import timezone

from annotation.answering.sql import Sql
from annotation.answering.tickets import ASKED, ASKED_WIDTH, SIDES, Asked, Card
from annotation.plan.settings import Plan
from annotation.vocabulary import ACTIVE, ANSWERED, AUDIT, CHECKS, FIXED, OPEN, PRACTICE

_STUDY = "state, settings, items_revision, askable, paired, revision, taken, taken_audit"
_STOCKED = """(SELECT 1 FROM annotation_question q WHERE q.study_id = p.study_id AND q.origin = '{}'
    AND q.taken < q.wanted ORDER BY q.priority, q.id LIMIT 1)"""
_ANNOTATOR = f"""SELECT excluded, answered, practised, seat, finished_at IS NOT NULL,
    (SELECT MAX(position) FROM annotation_ticket WHERE annotator_id = p.id),
    (SELECT 1 FROM annotation_ticket WHERE study_id = p.study_id AND state = '{OPEN}' AND expires_at < %s
        ORDER BY expires_at LIMIT 1),
    {_STOCKED.format(FIXED)}, {_STOCKED.format(ACTIVE)}
    FROM annotation_annotator p WHERE id = %s"""
_CARDS = f"""SELECT {ASKED}, t.id, t.code, t.block, t.position, t.left_item_id, t.state, t.holds_place,
    t.expires_at < %s, t.expires_at < %s
    FROM annotation_ticket t LEFT JOIN annotation_question q ON q.id = t.question_id {SIDES}
    WHERE t.annotator_id = %s AND """

_plan = lru_cache(maxsize=64)(Plan.model_validate_json)


class Gone(Exception):
    """The annotator has been erased since their token was checked."""


class Desk:
    def __init__(self, sql: Sql, study: int, annotator: int) -> None:
        self.sql, self.study, self.annotator = sql, study, annotator
        row = sql.lock(study, _STUDY)
        self.state, self.settings, self.items_revision, self.askable, self.paired, *counts = row
        self.revision, self.taken, self.taken_audit = counts
        self.plan: Plan = _plan(self.settings)
        now, lease = timezone.now(), timedelta(seconds=self.plan.lease_seconds)
        self.now, self._half_lease, self.lease_end = map(sql.time, (now, now + lease / 2, now + lease))
        if not (rows := sql.rows(_ANNOTATOR, self.now, annotator)):
            raise Gone
        self.excluded, self.answered, self.practised, self.seat, self.finished, *rest = rows[0]
        self._last_position, self.any_overdue, *stocked = rest
        #: Origins known to have no place free, so that nobody need look.
        self.dry = {origin for origin, found in zip((FIXED, ACTIVE), stocked, strict=True) if not found}
        self._stored = self._counts()

        self._read = self.cards("t.state = %s", OPEN)
        #: The open tickets, oldest first.
        self.hand = sorted(self._read, key=lambda card: card.position)

    def cards(self, condition: str, *values: Any) -> list[Card]:
        rows = self.sql.rows(_CARDS + condition, self.now, self._half_lease, self.annotator, *values)
        return [Card(Asked.of(row), *row[ASKED_WIDTH:]) for row in rows]

    def card(self, code: str) -> Card | None:
        return next((card for card in self.hand if card.code == code), None) or next(
            iter(self.cards("t.code = %s", code)), None
        )

    def last_card(self) -> Card | None:
        """As it stood when the desk was opened."""
        if self._last_position is None:
            return None
        known = [card for card in self._read if card.position == self._last_position]
        return (known or self.cards("t.position = %s", self._last_position))[0]

    def count_place(self, question: int, origin: str, change: int) -> None:
        if origin not in CHECKS:
            self.sql.soon("UPDATE annotation_question SET taken = taken + %s WHERE id = %s", change, question)
            self.dry.discard(origin)
            self.taken += change
            self.taken_audit += change * (origin == AUDIT)

    def settle(self, card: Card, state: str, *, holds_place: bool) -> None:
        """Move one of the annotator's tickets on from where it is."""
        holds_place = holds_place and not self.excluded
        if holds_place != card.holds_place:
            self.count_place(card.question.pk, card.question.origin, 1 if holds_place else -1)
        if state == ANSWERED and card.state != ANSWERED:
            self.answered += 1
            self.practised += card.question.origin == PRACTICE
        self.sql.run(
            "UPDATE annotation_ticket SET state = %s, holds_place = %s WHERE id = %s",
            state,
            holds_place,
            card.pk,
        )
        card.state, card.holds_place = state, holds_place
        self.hand = [each for each in self.hand if each.pk != card.pk]

    def _counts(self) -> tuple[tuple[int, ...], tuple[int | None, ...]]:
        return (self.revision, self.taken, self.taken_audit), (self.answered, self.practised, self.seat)

    def save(self) -> None:
        study, annotator = self._counts()
        if study != self._stored[0]:
            self.sql.soon(
                "UPDATE annotation_study SET revision = %s, taken = %s, taken_audit = %s WHERE id = %s",
                *study,
                self.study,
            )
        if annotator != self._stored[1]:
            self.sql.soon(
                "UPDATE annotation_annotator SET answered = %s, practised = %s, seat = %s WHERE id = %s",
                *annotator,
                self.annotator,
            )


@contextmanager
def open_desk(sql: Sql, study: int, annotator: int) -> Iterator[Desk]:
    """What is done at the desk is on disk once the block has ended."""
    with sql.transaction(study):
        desk = Desk(sql, study, annotator)
        yield desk
        desk.save()
