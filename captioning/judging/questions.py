"""Which questions a judge is asked, in which order, and which caption it sees first."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass

from django.utils import translation

from annotation import vocabulary as words
from annotation.answering.wording import prompts
from annotation.images import storage
from annotation.models import Item, Question, Reference, Study
from annotation.plan.settings import Criterion
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES
from captioning.core.verdicts import Candidate, Prompt, write_prompt
from captioning.judging.options import IMAGE, LISTED

_FIELDS = ("pk", "key", "task", "origin", "item_a", "item_b")


@dataclass(frozen=True)
class Case:
    #: None for a listed question that nobody has answered.
    question: int | None
    key: str
    task: str
    origin: str
    a: Item
    b: Item | None
    criterion: str
    a_first: bool

    @property
    def shown(self) -> list[Item]:
        return [self.a] if self.b is None else [self.a, self.b] if self.a_first else [self.b, self.a]


class JudgeQuestions:
    def __init__(self, study: Study, source: str, questions: str) -> None:
        self.study, self.source = study, source
        self._references = defaultdict[int | None, list[str]](list)
        for image, text in Reference.objects.of(study).order_by("pk").values_list("image", "text"):
            self._references[image].append(text)
        every = self._cases(questions)
        ratings = counted_answers(study, Purpose.EVIDENCE).filter(question__task=words.RATING)
        rated = set(ratings.values_list("question__key", flat=True))
        #: Shuffled, so that a run that stops early has a random sample. Those that the report would leave out come
        #: last: active questions, and earlier ratings once annotators have rated.
        self.cases = sorted(
            filter(self._can_be_asked, every),
            key=lambda case: (
                case.origin == words.ACTIVE or bool(rated and case.b is None and case.key not in rated),
                self._draw("order", case.a, case.b),
                case.criterion,
            ),
        )
        self.unaskable = len(every) - len(self.cases)

    def _cases(self, questions: str) -> list[Case]:
        answered = counted_answers(self.study, Purpose.FOR_A_JUDGE)
        rows = sorted(answered.values_list(*(f"question__{x}" for x in _FIELDS), "criterion").distinct())
        # A question is asked once, however many origins it has.
        rows.sort(key=lambda row: row[3] == words.ACTIVE)
        if questions == LISTED:
            listed = Question.objects.of(self.study).filter(origin=words.FIXED, wanted__gt=0).order_by("pk")
            names = self.study.plan.criterion_names
            rows += [(None, *row, name) for row in listed.values_list(*_FIELDS[1:]) for name in names]
        items = {item.pk: item for item in Item.objects.of(self.study).select_related("image")}
        cases: dict[tuple[str, str], Case] = {}
        for pk, key, task, origin, a, b, criterion in rows:
            first, second = items[a], items.get(b)
            a_first = self._draw(f"side {criterion}", first, second)[0] < 128
            cases.setdefault((key, criterion), Case(pk, key, task, origin, first, second, criterion, a_first))
        return [*cases.values()]

    def _draw(self, purpose: str, a: Item, b: Item | None) -> bytes:
        """A draw that is the same in every run, whatever has been answered since."""
        return hashlib.sha256(
            json.dumps([self.study.plan.seed, purpose, a.code, b and b.code]).encode()
        ).digest()

    def _can_be_asked(self, case: Case) -> bool:
        return all(
            item.caption
            and item.image
            and (item.image.digest if self.source == IMAGE else self._of(item, case))
            for item in case.shown
        )

    def _of(self, item: Item, case: Case) -> tuple[str, ...]:
        """The image's references, less any that is a candidate for it, which would vouch for itself."""
        own = {_bare(each.caption) for each in case.shown if each.image_id == item.image_id}
        return tuple(text for text in self._references[item.image_id] if _bare(text) not in own)

    def prompt(self, case: Case) -> Prompt:
        candidates = [
            Candidate(
                item.caption,
                storage.load(item.image.digest)
                if item.image and self.source == IMAGE
                else self._of(item, case),
                item.context,
            )
            for item in case.shown
        ]
        planned = {each.name: each for each in self.study.plan.criteria}
        with translation.override("en"):
            asked = prompts(planned.get(case.criterion) or Criterion.model_construct(name=case.criterion))
        question = asked[TASK_TYPES[case.task].prompt]
        return write_prompt(candidates, question, one_scene=TASK_TYPES[case.task].one_image)


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
