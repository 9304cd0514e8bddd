"""Read what a recipe may learn from, and what it may be tested against."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from django.db.models import QuerySet

from annotation.models import Answer, Item, Study
from annotation.study.purposes import Purpose
from annotation.vocabulary import SIMULATED
from jobs.errors import UserError
from learning import vectors
from learning.answers import scored_answers
from learning.core.answers import RATING, Answers, Questions
from learning.core.labels import Labelled
from learning.recipes import ANSWERS, AUTO, BOTH, EARLIER
from learning.tasks.fitting import Numbering


class StudyLabels:
    """A study's items and answers, as they stood at its revision."""

    def __init__(self, study: Study) -> None:
        self.study, self.items = study, vectors.entries(study)
        self.vectors = vectors.load_vectors(study, self.items)
        self.numbering = Numbering(np.array([item.pk for item in self.items]))
        # One file under two names is one image.
        self.image_keys = [item.image_digest or item.image_name or f"item {item.code}" for item in self.items]
        self.images = np.unique(self.image_keys, return_inverse=True)[1]

    def require_vectors(self, needer: str) -> None:
        if not self.vectors.known.any():
            raise UserError(
                f"{needer} needs vectors, and {self.study.slug} has none (its encoder is {self.study.encoder}). "
                "Give it some with import_vectors, or use a study whose encoder can be loaded."
            )

    @cached_property
    def reserved(self) -> np.ndarray:
        """A fifth of the images, the same for ever, whose earlier ratings no kept model learns from."""
        hashes = [int(hashlib.sha256(key.encode()).hexdigest(), 16) for key in self.image_keys]
        return np.array([each % 5 == 0 for each in hashes])

    def column(self, name: str) -> list:
        values = dict(Item.objects.of(self.study).values_list("pk", name))
        return [values[item.pk] for item in self.items]

    def labelled(self, answers: Answers, *, by_row: bool = False) -> Labelled:
        plan = self.study.plan
        return Labelled(self.vectors, self.images, answers, plan.scale, plan.ties, by_row)


@dataclass(frozen=True)
class CriterionLabels:
    of: StudyLabels
    criterion: str

    def _rows(self, purpose: Purpose) -> QuerySet[Answer]:
        answers = scored_answers(self.of.study, purpose, cutoff=self.of.study.revision, earlier=False)
        return answers.filter(criterion=self.criterion)

    def read(self, purpose: Purpose) -> Answers:
        return self.of.numbering.answers(self._rows(purpose))

    @cached_property
    def collected(self) -> Answers:
        return self.read(Purpose.TRAINING)

    @cached_property
    def earlier(self) -> Answers:
        """The `rating_n` columns. In a study that has none, each `truth` stands for one rating."""
        ratings, plan = self.read(Purpose.RATING_COLUMNS), self.of.study.plan
        if len(ratings) or self.criterion != plan.criterion_names[0]:
            return ratings
        truth = np.array(self.of.column("truth"), dtype=float)
        items = np.flatnonzero(np.isfinite(truth))
        values = truth[items]
        if len(items) and not plan.scale[0] <= values.min() <= values.max() <= plan.scale[1]:
            values = np.interp(values, (values.min(), values.max()), plan.scale)
        return Answers(Questions.ratings(items), values, np.zeros(len(items), dtype=np.int64))

    def choose_source(self, asked: str, *, ratings_only: bool = False) -> str:
        if asked != AUTO:
            return asked
        if self.of.study.plan.use_earlier_ratings:
            return BOTH
        usable = (self.collected.questions.task == RATING).sum() if ratings_only else len(self.collected)
        return EARLIER if len(self.earlier) > usable else ANSWERS

    def combine(self, source: str, collected: Answers, earlier: Answers) -> Answers:
        if source != BOTH:
            return collected if source == ANSWERS else earlier
        others = earlier.annotator + collected.annotator.max(initial=-1) + 1
        return Answers.join(collected, replace(earlier, annotator=others))

    def simulated(self, source: str) -> int:
        simulated = self._rows(Purpose.PROGRESS).filter(annotator__kind=SIMULATED)
        return 0 if source == EARLIER else simulated.count()
