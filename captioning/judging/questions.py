"""Which questions a judge is asked, in which order, and which caption it sees first."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

from django.utils import translation

from annotation import vocabulary as words
from annotation.answering.wording import has_default_instructions, instructions, labelled_points, prompts
from annotation.images import storage
from annotation.models import Item, Question, Reference, Study
from annotation.plan.designs.question_list import listed_origins
from annotation.plan.presets import SYSTEMS
from annotation.plan.settings import Criterion, Plan, make_plan
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES
from captioning.core.verdicts import Candidate, Prompt, write_prompt, write_span_prompt
from captioning.judging.options import IMAGE, LISTED
from learning.core.answers import SCORED_TASKS

_TASKS = (*SCORED_TASKS, words.SPANS)
_FIELDS = ("pk", "key", "task", "origin", "item_a", "item_b")


@dataclass(frozen=True)
class Case:
    """One question on one criterion."""

    #: None for a listed question that nobody has answered.
    question: int | None
    key: str
    task: str
    origin: str
    a: Item
    b: Item | None
    criterion: str
    a_first: bool
    #: Whether this is the second of both orders.
    swapped: bool = False

    def in_other_order(self) -> Self:
        return replace(self, a_first=not self.a_first, swapped=not self.swapped)

    @property
    def shown(self) -> list[Item]:
        if self.b is None:
            return [self.a]
        return [self.a, self.b] if self.a_first else [self.b, self.a]


class JudgeQuestions:
    def __init__(self, study: Study, source: str, questions: str) -> None:
        self.study, self.source = study, source
        self._references = defaultdict[int | None, list[str]](list)
        for image, text in Reference.objects.of(study).order_by("pk").values_list("image", "text"):
            self._references[image].append(text)
        every = self._cases(questions)
        ratings = counted_answers(study, Purpose.EVIDENCE).filter(question__task=words.RATING)
        rated = set(ratings.values_list("question__key", flat=True))

        def place(case: Case) -> tuple[bool, bytes, str]:
            """Put last what the report would leave out: active questions, and earlier ratings once there are new."""
            is_superseded = bool(rated) and case.task == words.RATING and case.key not in rated
            is_last = case.origin == words.ACTIVE or is_superseded
            return is_last, self._draw("order", case.a, case.b), case.criterion

        #: Shuffled, so that a run that stops early has a random sample.
        self.cases = sorted(filter(self._can_be_asked, every), key=place)
        self.unaskable = len(every) - len(self.cases)

    def _cases(self, questions: str) -> list[Case]:
        answered = counted_answers(self.study, Purpose.FOR_A_JUDGE).filter(question__task__in=_TASKS)
        rows = sorted(answered.values_list(*(f"question__{x}" for x in _FIELDS), "criterion").distinct())
        # A question is asked once, however many origins it has.
        rows.sort(key=lambda row: row[3] == words.ACTIVE)
        if questions == LISTED:
            known = Question.objects.of(self.study).filter(task__in=_TASKS)
            listed = known.filter(origin__in=listed_origins(self.study.plan), wanted__gt=0).order_by("pk")
            names = self.study.plan.criterion_names
            rows += [
                (None, key, task, *rest, name)
                for key, task, *rest in listed.values_list(*_FIELDS[1:])
                for name in TASK_TYPES[task].criteria(names)
            ]
        items = {item.pk: item for item in Item.objects.of(self.study).select_related("image")}
        cases: dict[tuple[str, str], Case] = {}
        for pk, key, task, origin, a, b, criterion in rows:
            first, second = items[a], items.get(b)
            a_first = self._draw(f"side {criterion}", first, second)[0] < 128
            cases.setdefault((key, criterion), Case(pk, key, task, origin, first, second, criterion, a_first))
        return [*cases.values()]

    def _draw(self, purpose: str, a: Item, b: Item | None) -> bytes:
        """Draw bytes that are the same in every run, whatever has been answered since."""
        seed = json.dumps([self.study.plan.seed, purpose, a.code, b and b.code])
        return hashlib.sha256(seed.encode()).digest()

    def _can_be_asked(self, case: Case) -> bool:
        return all(item.caption and self._scene(item, case) for item in case.shown)

    def _scene(self, item: Item, case: Case) -> str | tuple[str, ...]:
        """Return the image's digest, or its references less any candidate, which would vouch for itself."""
        if self.source == IMAGE:
            return item.image.digest if item.image else ""
        own = {_bare(each.caption) for each in case.shown if each.image_id == item.image_id}
        return tuple(text for text in self._references[item.image_id] if _bare(text) not in own)

    def _candidate(self, item: Item, case: Case) -> Candidate:
        scene = self._scene(item, case)
        return Candidate(item.caption, storage.load(scene) if isinstance(scene, str) else scene, item.context)

    def _criterion(self, name: str) -> Criterion:
        planned = {each.name: each for each in self.study.plan.criteria}
        return planned.get(name) or Criterion.model_construct(name=name)

    def wording(self, criterion: str) -> str:
        """Digest the study's own texts that enter the prompts on a criterion."""
        plan = self.study.plan
        own = "" if has_default_instructions(plan) else plan.instructions.split()
        with translation.override("en"):
            texts = [own, prompts(self._criterion(criterion)), labelled_points(plan), plan.span_labels]
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]

    def prompt(self, case: Case) -> Prompt:
        candidates = [self._candidate(item, case) for item in case.shown]
        plan, task = self.study.plan, TASK_TYPES[case.task]
        criterion = self._criterion(case.criterion)
        with translation.override("en"):
            told = _instructions(plan, case.task, criterion)
            if case.task == words.SPANS:
                return write_span_prompt(candidates[0], plan.span_labels, instructions=told)
            question = prompts(criterion)[task.prompt]
            points = [] if task.compares else labelled_points(plan)
        return write_prompt(candidates, question, one_scene=task.one_image, instructions=told, points=points)


def _instructions(plan: Plan, task: str, criterion: Criterion) -> str:
    """Return what annotators are told. A text that we compose for them covers only this task and criterion."""
    if has_default_instructions(plan) and plan.criteria != make_plan({"preset": SYSTEMS}).criteria:
        plan = plan.model_copy(update={"tasks": (task,), "criteria": (criterion,)})
    return instructions(plan)


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
