"""Choose an annotator's next question: from the queue if it has one, else at random."""

import random
import zlib

from annotation.answering.claims import claim_audit_place, claim_first, claim_question
from annotation.answering.drawing import RandomQuestions
from annotation.answering.tickets import Question, Ticket
from annotation.answering.visit import Visit
from annotation.answering.waiting import claim_listed, claim_next, in_lane, least_answered, waiting
from annotation.leaderboard.queue import refill_queue
from annotation.plan import seats
from annotation.plan.presets import LEADERBOARD, ROTATION, SYSTEMS
from annotation.vocabulary import ACTIVE, AUDIT, FIXED, GOLD, PRACTICE, RANDOM, SPANS

_ONE_MORE_PLACE = "UPDATE annotation_question SET wanted = taken + 1 WHERE id = %s AND wanted <= taken"


class Chooser:
    """Chooses the question of the one ticket that follows `previous`."""

    def __init__(self, visit: Visit, previous: Ticket | None) -> None:
        self.visit, self.plan, self.previous = visit, visit.plan, previous
        self.position = previous.position + 1 if previous else 0
        open_practice = sum(ticket.question.origin == PRACTICE for ticket in visit.open_tickets)
        #: The position, were there no practice.
        self.number = max(self.position - visit.annotator.practised - open_practice, 0)
        self.block = self.number // self.plan.block_size
        self.block_task = previous.question.task if previous and previous.block == self.block else None
        self.last_images = previous.question.images if previous else set()

    def choose(self) -> Question | None:
        """Choose practice, then gold when it is due, else real work. Without real work to follow, choose none."""
        by_preset = {ROTATION: self._from_seat, LEADERBOARD: self._from_leaderboard}
        if (real := by_preset.get(self.plan.preset, self._from_study)()) is None:
            return None
        return self._practice() or self._gold(real.task) or real

    def _practice(self) -> Question | None:
        annotator = self.visit.annotator
        follows_practice = self.previous is None or self.previous.question.origin == PRACTICE
        if follows_practice or annotator.answered == annotator.practised:
            return _first(waiting(self.visit, PRACTICE, limit=1))
        return None

    def _gold(self, task: str) -> Question | None:
        """Choose gold once in every so many questions, at a place that differs from person to person."""
        if not self.plan.gold_share:
            return None
        length = round(1 / self.plan.gold_share)
        stretch, place = divmod(self.number, length)
        if place != zlib.crc32(f"{self.visit.annotator.pk} {stretch} gold".encode()) % length:
            return None
        found = waiting(self.visit, GOLD, task, limit=50)
        if not found and self.plan.preset != ROTATION:
            found = waiting(self.visit, GOLD, limit=50)
        return min(random.sample(found, len(found)), key=self._repeats_image, default=None)

    def _from_seat(self) -> Question | None:
        annotator = self.visit.annotator
        if annotator.seat is None:
            self.visit.require_alone()
            annotator.seat = seats.free_seat(self.visit.study.pk, self.plan)
        if annotator.seat is None:
            return None
        for block, start in enumerate(seats.lanes(annotator.seat, self.plan)):
            if found := in_lane(self.visit, start, 1):
                self.block = block
                claim_question(self.visit, found[0])
                return found[0]
        return None

    def _from_leaderboard(self) -> Question | None:
        """Try the list, the last round's queue, and then questions drawn on the spot."""
        if self.visit.is_stopped:
            return None
        if question := claim_next(self.visit, FIXED) or self._next_drawn():
            return question
        self.visit.require_alone()
        return self._next_drawn() if refill_queue(self.visit.study.pk) else None

    def _next_drawn(self) -> Question | None:
        queued = waiting(self.visit, RANDOM, limit=4) + waiting(self.visit, AUDIT, limit=4)
        ranked = sorted(queued, key=lambda each: (self._repeats_image(each), each.pk))
        return claim_first(self.visit, ranked) or (claim_next(self.visit, RANDOM) if queued else None)

    def _from_study(self) -> Question | None:
        """Try the list, an audit question if one is due, the last round's queue, and then anything at all."""
        visit, is_active = self.visit, self.plan.selection == ACTIVE
        if self.plan.preset == SYSTEMS and self.plan.audit_share:
            return claim_listed(visit)
        if listed := claim_next(visit, FIXED):
            return listed
        if self.plan.selection == FIXED:
            return claim_next(visit, AUDIT)
        # No round queues spans, since the ranker learns nothing from them. They get their share of the blocks.
        if is_active and self._tasks_in_turn()[0] == SPANS and (question := self._random_of(SPANS, RANDOM)):
            return question
        if claim_audit_place(visit) and (question := self._random(AUDIT)):
            return question
        if is_active and (question := self._active()):
            return question
        return self._random(RANDOM) or self._best_waiting(AUDIT) or self._reopened(RANDOM)

    def _active(self) -> Question | None:
        # Everyone begins with a block of each task, so the study learns what each one costs and teaches.
        is_opening = self.block < len(self.plan.tasks)
        opening = self._best_waiting(ACTIVE, self._tasks_in_turn()[0]) if is_opening else None
        return opening or self._best_waiting(ACTIVE)

    def _random(self, origin: str) -> Question | None:
        """Try each task in turn. Spans train no model, so none is held out as an audit question."""
        for task in self._tasks_in_turn():
            if (task, origin) != (SPANS, AUDIT) and (question := self._random_of(task, origin)):
                return question
        return None

    def _random_of(self, task: str, origin: str) -> Question | None:
        """Fill a random question that others began, so that people overlap; else begin one."""
        begun = self._best_waiting(origin, task)
        if begun and not self._repeats_image(begun):
            return begun
        return self._new(task, origin) or begun

    def _new(self, task: str, origin: str) -> Question | None:
        questions = RandomQuestions(self.visit, task, origin)
        if not questions.are_possible:
            return None
        if drawn := questions.draw(avoiding=self.last_images):
            return drawn
        if origin == AUDIT and (again := self._reopened(AUDIT)):
            return again
        return questions.search()

    def _reopened(self, origin: str) -> Question | None:
        """Ask a full question once more. Only an active study may, as it has no quota a question."""
        if self.plan.selection != ACTIVE:
            return None
        if question := _first(self._ranked(least_answered(self.visit, origin))):
            self.visit.require_alone()
            self.visit.sql.run(_ONE_MORE_PLACE, question.pk)
        return question

    def _best_waiting(self, origin: str, task: str = "") -> Question | None:
        """Claim the best of the next few. If other visits have claimed them all, claim the one that follows."""
        if not (found := waiting(self.visit, origin, task)):
            return None
        return claim_first(self.visit, self._ranked(found)) or claim_next(self.visit, origin, task)

    def _ranked(self, questions: list[Question]) -> list[Question]:
        """Prefer those that keep the image fresh first, and the task the same within a block second."""
        return sorted(questions, key=lambda each: (self._repeats_image(each), each.task != self.block_task))

    def _repeats_image(self, question: Question) -> bool:
        return not self.last_images.isdisjoint(question.images)

    def _tasks_in_turn(self) -> tuple[str, ...]:
        # Each annotator starts on another task, so that no task always gets the unpractised answers.
        turn = (self.visit.annotator.pk + self.block) % len(self.plan.tasks)
        return self.plan.tasks[turn:] + self.plan.tasks[:turn]


def _first(questions: list[Question]) -> Question | None:
    return questions[0] if questions else None
