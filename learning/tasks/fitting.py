"""Read a study into arrays, fit the ranker to each criterion, and publish the scores."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import torch
from django.db.models import BigIntegerField, Case, QuerySet, When
from django.db.models.functions import Coalesce

from analysis.scores import Scores, publish_scores
from annotation.models import Answer, Question, Study
from annotation.study.purposes import Purpose
from learning import vectors
from learning.answers import scored_answers
from learning.core.answers import SCORED_TASKS, Answers, Questions
from learning.core.evaluation import held_out_accuracy
from learning.core.features import Features, make_features
from learning.core.ranker import Fit, fit_ranker
from learning.results import StoredAccuracy
from learning.scheduling import vectors_revision


@dataclass(frozen=True)
class Numbering:
    """Reads rows into arrays, in which an item's number is its place among the ascending `pks`."""

    pks: np.ndarray

    def questions(self, questions: QuerySet[Question]) -> Questions:
        return Questions.of(self._numbered(questions.filter(task__in=SCORED_TASKS), ""))

    def answers(self, answers: QuerySet[Answer]) -> Answers:
        """Read answers that come from `scored_answers`."""
        return Answers.of(self._numbered(answers.order_by("pk"), "question__", "value", "annotator"))

    def _numbered(self, rows: QuerySet[Any], question: str, *more: str) -> np.ndarray:
        """Read rows into a table. The database makes every column a number, since there may be a million rows."""
        task = Case(*(When(**{f"{question}task": name}, then=at) for at, name in enumerate(SCORED_TASKS)))
        second = Coalesce(f"{question}item_b", -1, output_field=BigIntegerField())
        columns = rows.values_list(task, f"{question}item_a", second, *more)
        cells = chain.from_iterable(columns.iterator(10_000))
        table = np.fromiter(cells, np.float64).reshape(-1, 3 + len(more))
        # An import may have added items since these were read. The next round will have them.
        table = table[(np.isin(table[:, 1:3], self.pks) | (table[:, 1:3] < 0)).all(1)]
        table[:, 1:3] = np.where(table[:, 1:3] < 0, -1, np.searchsorted(self.pks, table[:, 1:3]))
        return table


@dataclass(frozen=True)
class ItemArrays(Numbering):
    """A study's items as arrays."""

    #: -1 for an item that cannot be shown.
    images: np.ndarray
    features: Features
    vectors_revision: int


@dataclass(frozen=True)
class Fitted:
    criterion: str
    fit: Fit
    training: Answers
    held_out: Answers

    def accuracy(self) -> StoredAccuracy:
        return held_out_accuracy(self.fit.scores, self.held_out).stored()


def item_arrays(study: Study, device: torch.device) -> ItemArrays:
    return _item_arrays(study, (study.created_at, study.items_revision), vectors_revision(study), device)


@lru_cache(maxsize=4)
def _item_arrays(study: Study, _version: object, vectors_revision: int, device: torch.device) -> ItemArrays:
    items = vectors.entries(study)
    return ItemArrays(
        pks=np.array([item.pk for item in items]),
        images=np.array([-1 if item.askable_number is None else item.image_id for item in items]),
        features=make_features(vectors.load_vectors(study, items), device),
        vectors_revision=vectors_revision,
    )


def fit_study(study: Study, arrays: ItemArrays) -> list[Fitted]:
    """Fit and publish every criterion, the plan's first and then any that only imported answers have."""
    training = scored_answers(study, Purpose.TRAINING, cutoff=study.revision)
    held_out = scored_answers(study, Purpose.HELD_OUT, cutoff=study.revision)
    answered = training.order_by("criterion").values_list("criterion", flat=True).distinct()
    results = []
    for criterion in dict.fromkeys([*study.plan.criterion_names, *answered]):
        answers = arrays.answers(training.filter(criterion=criterion))
        fit = fit_ranker(arrays.features, answers, scale=study.plan.scale, ties=study.plan.ties)
        audit = arrays.answers(held_out.filter(criterion=criterion))
        results.append(Fitted(criterion, fit, answers, audit))
        scores = Scores(arrays.pks, fit.scores, fit.sd, answers.per_item(len(arrays.pks)))
        publish_scores(study, criterion, scores, vectors_revision=arrays.vectors_revision)
    return results
