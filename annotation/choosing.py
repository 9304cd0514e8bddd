"""Choose an annotator's next question: from the queue if it has one, else at random."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Greatest

from annotation import drawing
from annotation.models import Annotator, Question, Study, Ticket
from annotation.vocabulary import ACTIVE, AUDIT, FIXED, RANDOM, RATING, SAME_IMAGE, question_key

# How far down the queue to look for a question that follows the last one well.
LOOK_AHEAD = 12


class Chooser:
    """Make one for each ticket, with the study locked."""

    def __init__(self, study: Study, annotator: Annotator, previous: Ticket | None) -> None:
        self.study, self.plan, self.annotator = study, study.plan, annotator
        self.position = previous.position + 1 if previous else 0
        self.block = self.position // self.plan.block_size
        self.block_task = previous.question.task if previous and previous.block == self.block else None
        self.last_images = {item.image_id for item in previous.question.items} if previous else set()

    def choose(self) -> Question | None:
        if question := self.waiting(FIXED).first():
            return question
        if self.plan.selection == FIXED:
            return self.waiting(AUDIT).first()
        audit_is_due = self.study.taken_audit + 1 <= self.plan.audit_share * (self.study.taken + 1)
        return (
            (self._random(AUDIT) if audit_is_due else None)
            or (self._active() if self.plan.selection == ACTIVE else None)
            or self._random(RANDOM)
            or self._best(self.waiting(AUDIT))
            or (self._reopened(RANDOM) if self.plan.selection == ACTIVE else None)
        )

    def waiting(self, origin: str) -> QuerySet[Question]:
        """Questions with a place free that this annotator has not met, in dealing order."""
        return self._unmet(origin).filter(taken__lt=F("wanted")).order_by("priority", "pk")

    def _unmet(self, origin: str) -> QuerySet[Question]:
        # An expired ticket may be dealt again. It may yet be answered, so it bars the question's twins.
        same = self._met().filter(key=OuterRef("key"))
        met = same.filter(~Q(state=Ticket.State.EXPIRED) | ~Q(question=OuterRef("pk")))
        return (
            Question.objects.of(self.study)
            .filter(~Exists(met), origin=origin)
            .select_related("item_a", "item_b")
        )

    def _met(self) -> QuerySet[Ticket]:
        return Ticket.objects.filter(annotator=self.annotator)

    def _reopened(self, origin: str) -> Question | None:
        """An active study has no quota a question. If it is so small that all are full, ask one once more."""
        unmet = self._unmet(origin).filter(repeat=0).exclude(tickets__state=Ticket.State.PROBLEM)
        if question := self._best(unmet.order_by("taken", "pk")):
            Question.objects.filter(pk=question.pk).update(wanted=Greatest("wanted", F("taken") + 1))
        return question

    def _repeats_image(self, question: Question) -> bool:
        return any(item.image_id in self.last_images for item in question.items)

    def _best(self, questions: QuerySet[Question]) -> Question | None:
        """Keep the image fresh first, and the task the same within a block second."""
        return min(
            questions[:LOOK_AHEAD],
            key=lambda question: (self._repeats_image(question), question.task != self.block_task),
            default=None,
        )

    def _tasks_in_turn(self) -> tuple[str, ...]:
        # Each annotator starts on another task, so that no task always gets the unpractised answers.
        turn = (self.annotator.pk + self.block) % len(self.plan.tasks)
        return self.plan.tasks[turn:] + self.plan.tasks[:turn]

    def _active(self) -> Question | None:
        queue = self.waiting(ACTIVE)
        if self.block < len(self.plan.tasks):
            # Everyone begins with a block of each task, so the study learns what each one costs and teaches.
            return self._best(queue.filter(task=self._tasks_in_turn()[0])) or self._best(queue)
        return self._best(queue)

    def _random(self, origin: str) -> Question | None:
        """Fill a random question that others began, so that people overlap; else begin one."""
        for task in self._tasks_in_turn():
            begun = self._best(self.waiting(origin).filter(task=task))
            if begun and not self._repeats_image(begun):
                return begun
            if question := self._new(task, origin) or begun:
                return question
        return None

    def _new(self, task: str, origin: str) -> Question | None:
        if not (self.study.paired if task == SAME_IMAGE else self.study.askable):
            return None
        blockers = Question.objects.filter(study=self.study)
        if task == RATING:
            # An audit rating must not bar its item from being scored, so origins do not block each other.
            blockers = blockers.filter(origin=origin, repeat=0)
        elif origin == RANDOM:
            blockers = blockers.filter(origin__in=(RANDOM, AUDIT))
        else:
            # A pair that is only queued has taught the ranker nothing. `_saved` withdraws it.
            blockers = blockers.exclude(origin=ACTIVE, tickets=None)
        stale = None
        for pair in drawing.draws(self.study, task):
            question = self._unsaved(task, origin, pair)
            if blockers.filter(key=question.key).exists() or self._met().filter(key=question.key).exists():
                continue
            if not self._repeats_image(question):
                return _saved(question)
            stale = question
        if stale:
            return _saved(stale)
        if origin == AUDIT and self.plan.selection == ACTIVE and (again := self._reopened(AUDIT)):
            return again
        asked = {*blockers.values_list("key", flat=True), *self._met().values_list("key", flat=True)}
        found = drawing.unasked(self.study, task, asked)
        return _saved(self._unsaved(task, origin, found)) if found else None

    def _unsaved(self, task: str, origin: str, pair: drawing.Pair) -> Question:
        return Question(
            study=self.study,
            task=task,
            origin=origin,
            item_a_id=pair[0],
            item_b_id=pair[1],
            key=question_key(task, *pair),
            wanted=self.plan.audit_answers if origin == AUDIT else self.plan.answers_per_question,
        )


def _saved(question: Question) -> Question:
    if question.origin == AUDIT and question.task != RATING:
        Question.objects.filter(study=question.study, key=question.key, origin=ACTIVE).delete()
    question.save()
    return question
