"""Measure a study's models on the same held-out answers."""

import numpy as np
import torch
from django.core.files.storage import default_storage

from annotation.study.purposes import Purpose
from jobs.errors import UserError
from learning.core.evaluation import held_out_accuracy
from learning.core.labels import renumbered
from learning.core.measures import HeldOut
from learning.core.scorers.files import ModelFile, read_model
from learning.models import TrainedModel
from learning.registry import has_its_vectors
from learning.results import Standing
from learning.tasks.labelling import CriterionLabels


def open_model(model: TrainedModel) -> ModelFile:
    try:
        with default_storage.open(model.path) as file:
            return read_model(file)
    except (OSError, ValueError) as error:
        raise UserError(f"The file of {model} cannot be read. {error}") from None


class Evaluator:
    def __init__(self, labels: CriterionLabels, device: torch.device) -> None:
        self.labels, self.device = labels, device
        self.audit = labels.read(Purpose.HELD_OUT)
        # A model may have learned an item by heart from the answers collected on it.
        untaught = labels.collected.per_item(len(labels.of.items)) == 0
        unseen = labels.of.reserved & labels.of.vectors.known & untaught
        self.reserved = HeldOut(labels.earlier, labels.of.images).within(unseen)

    def standing(self, model: TrainedModel, file: ModelFile) -> Standing:
        """Measure a model as `score` would use it: by an item's vectors alone."""
        study = self.labels.of
        if not file.widths:
            own = dict(zip(file.scorer.arrays["items"], file.scorer.arrays["scores"], strict=True))
            scores = np.array([own.get(item.code, 0.0) for item in study.items])
            return {"scores_new_items": False, "audit": held_out_accuracy(scores, self.audit).stored()}
        if not (has_its_vectors(model) and file.fits(study.vectors)):
            return {"scores_new_items": False, "vectors_replaced": True}
        count = len(study.items)
        asked = self.audit.per_item(count) + self.reserved.answers.per_item(count) > 0
        items, scores = np.flatnonzero(asked & study.vectors.known), np.zeros(count)
        if len(items):
            scores[items] = file.scorer.score(study.vectors.take(items), self.device)
        accuracy = held_out_accuracy(scores[items], renumbered(self.audit, items, count))
        standing: Standing = {"scores_new_items": True, "audit": accuracy.stored()}
        if len(self.reserved.answers) and model.labels != TrainedModel.EVERYTHING:
            rated_items = self.reserved.sizes["tau_c"]
            standing["reserved"] = {**self.reserved.figures(scores), "rated_items": rated_items}
        return standing
