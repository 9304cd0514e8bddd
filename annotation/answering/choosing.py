"""Choose an annotator's next question: from the queue if it has one, else at random."""

import random
import zlib
from typing import Literal

from annotation.answering import drawing
from annotation.answering.leftovers import blocks, leftovers
from annotation.answering.tickets import Asked, Card
from annotation.answering.visit import Desk
from annotation.answering.waiting import between, by_id, least_answered, waiting
from annotation.plan import seats
from annotation.plan.presets import ROTATION
from annotation.task_types import question_key
from annotation.vocabulary import ACTIVE, AUDIT, FIXED, GOLD, PRACTICE, RANDOM, RATING, SAME_IMAGE

_TWINS = """SELECT q.origin, q.repeat, EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = q.id)
    FROM annotation_question q WHERE q.study_id = %s AND q.key = %s"""
_MET = "SELECT 1 FROM annotation_ticket WHERE annotator_id = %s AND key = %s LIMIT 1"
_ADD = """INSERT INTO annotation_question
    (study_id, task, origin, item_a_id, item_b_id, key, wanted, repeat, taken, priority, feedback)
    VALUES (%s, %s, %s, %s, %s, %s, %s, 0, 0, 0, '') RETURNING id"""


class Chooser:
    """Make one for each ticket."""

    def __init__(self, desk: Desk, previous: Card | None) -> None:
        self.desk, self.plan = desk, desk.plan
        self.position = previous.position + 1 if previous else 0
        practice = desk.practised + sum(card.question.origin == PRACTICE for card in desk.hand)
        #: The position, were there no practice.
        self.number = max(self.position - practice, 0)
        self.block = self.number // self.plan.block_size
        self.block_task = previous.question.task if previous and previous.block == self.block else None
        self.last_images = previous.question.images if previous else set()
        self.practising = (
            previous is None or previous.question.origin == PRACTICE or desk.answered == desk.practised
        )

    def choose(self) -> Asked | None:
        """Nobody is given practice or gold unless there is real work to follow it."""
        real = self._in_rotation() if self.plan.preset == ROTATION else self._real()
        if real is None:
            return None
        if self.practising and (practice := waiting(self.desk, PRACTICE, limit=1)):
            return practice[0]
        return (self._gold(real.task) if self._gold_is_due() else None) or real

    def _gold_is_due(self) -> bool:
        """Once in every so many questions, at a place that differs from person to person."""
        if not self.plan.gold_share:
            return False
        length = round(1 / self.plan.gold_share)
        stretch, place = divmod(self.number, length)
        return place == zlib.crc32(f"{self.desk.annotator} {stretch} gold".encode()) % length

    def _gold(self, task: str) -> Asked | None:
        found = waiting(self.desk, GOLD, task, limit=50)
        if not found and self.plan.preset != ROTATION:
            found = waiting(self.desk, GOLD, limit=50)
        return min(random.sample(found, len(found)), key=self._repeats_image, default=None)

    def _in_rotation(self) -> Asked | None:
        desk = self.desk
        if desk.seat is None:
            desk.seat = seats.free_seat(desk.study, self.plan)
        for block, start in enumerate(() if desk.seat is None else seats.lanes(desk.seat, self.plan)):
            if found := between(desk, FIXED, start, start + seats.LANE, 1):
                self.block = block
                return found[0]
        return None

    def _real(self) -> Asked | None:
        desk = self.desk
        if listed := waiting(desk, FIXED, limit=1):
            return listed[0]
        if self.plan.selection == FIXED:
            return next(iter(waiting(desk, AUDIT, limit=1)), None)
        audit_is_due = desk.taken_audit + 1 <= self.plan.audit_share * (desk.taken + 1)
        return (
            (self._random(AUDIT) if audit_is_due else None)
            or (self._active() if self.plan.selection == ACTIVE else None)
            or self._random(RANDOM)
            or self._best(waiting(desk, AUDIT))
            or (self._reopened(RANDOM) if self.plan.selection == ACTIVE else None)
        )

    def _reopened(self, origin: str) -> Asked | None:
        """An active study has no quota a question. If it is so small that all are full, ask one once more."""
        if question := self._best(least_answered(self.desk, origin)):
            self.desk.sql.run(
                "UPDATE annotation_question SET wanted = taken + 1 WHERE id = %s AND wanted <= taken",
                question.pk,
            )
        return question

    def _repeats_image(self, question: Asked) -> bool:
        return not self.last_images.isdisjoint(question.images)

    def _best(self, questions: list[Asked]) -> Asked | None:
        """Keep the image fresh first, and the task the same within a block second."""
        return min(
            questions,
            key=lambda each: (self._repeats_image(each), each.task != self.block_task),
            default=None,
        )

    def _tasks_in_turn(self) -> tuple[str, ...]:
        # Each annotator starts on another task, so that no task always gets the unpractised answers.
        turn = (self.desk.annotator + self.block) % len(self.plan.tasks)
        return self.plan.tasks[turn:] + self.plan.tasks[:turn]

    def _active(self) -> Asked | None:
        # Everyone begins with a block of each task, so the study learns what each one costs and teaches.
        opening = self.block < len(self.plan.tasks) and waiting(self.desk, ACTIVE, self._tasks_in_turn()[0])
        return self._best(opening or waiting(self.desk, ACTIVE))

    def _random(self, origin: str) -> Asked | None:
        """Fill a random question that others began, so that people overlap; else begin one."""
        for task in self._tasks_in_turn():
            begun = self._best(waiting(self.desk, origin, task))
            if begun and not self._repeats_image(begun):
                return begun
            if question := self._new(task, origin) or begun:
                return question
        return None

    def _new(self, task: str, origin: str) -> Asked | None:
        desk, stale, left = self.desk, None, leftovers(self.desk, task, origin)
        if not (desk.paired if task == SAME_IMAGE else desk.askable):
            return None
        draws = () if left.spent else drawing.draws(desk.sql, desk.study, task, desk.askable, desk.paired)
        for pair, images in draws:
            if self._obstacle(task, origin, pair):
                continue
            if self.last_images.isdisjoint(images):
                return self._add(task, origin, pair)
            stale = pair
        if stale:
            return self._add(task, origin, stale)
        if origin == AUDIT and self.plan.selection == ACTIVE and (again := self._reopened(AUDIT)):
            return again
        pairs = left.pairs()
        for _ in range(len(pairs)):
            if not (obstacle := self._obstacle(task, origin, pairs[0])):
                return self._add(task, origin, pairs[0])
            if obstacle == "begun":
                pairs.popleft()
            else:
                pairs.rotate(-1)
        return None

    def _obstacle(self, task: str, origin: str, pair: drawing.Pair) -> Literal["begun", "met"] | None:
        desk, key = self.desk, question_key(task, *pair)
        twins = desk.sql.rows(_TWINS, desk.study, key)
        if any(blocks(task, origin, *twin) for twin in twins):
            return "begun"
        return "met" if twins and desk.sql.value(_MET, desk.annotator, key) else None

    def _add(self, task: str, origin: str, pair: drawing.Pair) -> Asked:
        desk, key = self.desk, question_key(task, *pair)
        if origin == AUDIT and task != RATING:
            desk.sql.run(
                "DELETE FROM annotation_question WHERE study_id = %s AND key = %s AND origin = %s",
                desk.study,
                key,
                ACTIVE,
            )
        wanted = self.plan.audit_answers if origin == AUDIT else self.plan.answers_per_question
        return by_id(desk, desk.sql.value(_ADD, desk.study, task, origin, *pair, key, wanted))
