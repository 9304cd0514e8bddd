"""Train a model, keep it, and put it in use if it is no worse than the one that is."""

import secrets
import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from analysis.drawing import svg_address
from annotation.models import Study
from annotation.study.counting import choose_criterion, study_criteria
from annotation.study.purposes import Purpose
from jobs.errors import UserError
from jobs.models import HEARTBEAT_SECONDS
from jobs.running import Run
from learning.charts import loss_chart
from learning.core.answers import Answers
from learning.core.devices import describe_device
from learning.core.evaluation import held_out_accuracy
from learning.core.features import make_features
from learning.core.labels import TooFewLabels
from learning.core.ranker import fit_ranker
from learning.core.scorers.base import Epoch, Trained, Watcher
from learning.core.scorers.files import write_model
from learning.core.scorers.linear import Linear
from learning.core.scorers.training import train
from learning.models import NO_ENCODER, Encoding, TrainedModel
from learning.recipes import ANSWERS, AUTO, LABELS, NEED_RATINGS, RANKER
from learning.registry import challenge, put_in_use
from learning.results import Standing
from learning.tasks.device import job_device
from learning.tasks.encoding import encode_if_due
from learning.tasks.evaluating import Evaluator, open_model
from learning.tasks.fitting import fit_study, item_arrays
from learning.tasks.labelling import CriterionLabels, StudyLabels

#: Each training measures again the model in use and this many of the latest.
MODELS_REMEASURED = 10


def run_training(
    run: Run, study_id: int, recipe: str, seed: int | None = None, labels: str = AUTO, criterion: str = ""
) -> str:
    study = Study.objects.get(pk=study_id)
    run.result = {"url": reverse("models", args=[study.slug]), "link": "See the models"}
    device = job_device(run)
    encode_if_due(run, study, device)
    study_labels = StudyLabels(study)
    if recipe == RANKER:
        run.progress(0.5, "Fitting the ranker")
        fit_study(study, item_arrays(study, device))
        # Unasked, the ranker sees no earlier rating: its agreement with them would be circular.
        labels = ANSWERS if labels == AUTO and not study.plan.use_earlier_ratings else labels
    else:
        study_labels.require_vectors(f"The recipe {recipe}")
    seed = study.plan.seed if seed is None else seed
    criteria = [choose_criterion(study, criterion)] if criterion else study_criteria(study)
    trainings = [
        _Training(run, CriterionLabels(study_labels, name), recipe, seed, labels, device) for name in criteria
    ]
    summaries, failures = [], []
    for training in [each for each in trainings if len(each.answers)] or trainings[:1]:
        try:
            summaries.append(training.run_and_keep())
        except TooFewLabels as reason:
            source = f"the {LABELS[training.source]} for “{training.labels.criterion}”"
            failures.append(f"From {source}, the recipe {recipe} {reason}.")
    if not summaries:
        raise UserError(" ".join(failures))
    return "\n".join(summaries + failures)


class _Training:
    def __init__(
        self, run: Run, labels: CriterionLabels, recipe: str, seed: int, source: str, device: torch.device
    ) -> None:
        self.run, self.labels, self.recipe, self.seed, self.device = run, labels, recipe, seed, device
        self.study = labels.of.study
        self.source = labels.choose_source(source, ratings_only=recipe in NEED_RATINGS)
        earlier = labels.earlier[~labels.of.reserved[labels.earlier.questions.first]]
        self.answers: Answers = labels.combine(self.source, labels.collected, earlier)
        self._drawn_at = 0.0

    def run_and_keep(self) -> str:
        # An earlier attempt at this job may have got as far as keeping it.
        if kept := TrainedModel.objects.filter(job=self.run.job, criterion=self.labels.criterion).first():
            return _summary(kept)
        self.run.log(
            f"Training {self.recipe} on {len(self.answers):,} {LABELS[self.source]}, with seed {self.seed}"
        )
        model = self._store(*(self._ranker() if self.recipe == RANKER else self._other()))
        evaluator = Evaluator(self.labels, self.device)
        model.standing = evaluator.standing(model, open_model(model))
        model.figures.setdefault("accuracy", model.standing.get("audit"))
        rivals = self.study.trained_models.filter(criterion=model.criterion)
        standings: dict[int, Standing] = {}
        for rival in rivals.order_by("-in_use", "-number")[: MODELS_REMEASURED + 1]:
            self.run.progress(0.95, f"Comparing it with model {rival.number}")
            try:
                standings[rival.pk] = evaluator.standing(rival, open_model(rival))
            except UserError as error:
                self.run.log(str(error))
                standings[rival.pk] = {"scores_new_items": False, "vectors_replaced": True}
        self.run.check()
        with transaction.atomic():
            Study.lock(self.study.pk)
            model.number = self.study.trained_models.count() + 1
            model.save()
            for pk, standing in standings.items():
                rivals.filter(pk=pk).update(standing=standing)
            return f"{_summary(model)} {_promote(model, rivals.filter(in_use=True).first(), standings)}"

    def _ranker(self) -> tuple[Trained, dict[str, object]]:
        """Fit the ranker. Its file also scores each of the study's items, with that item's own answers in the score."""
        plan, features = self.study.plan, make_features(self.labels.of.vectors, self.device)
        fit = fit_ranker(features, self.answers, scale=plan.scale, ties=plan.ties)
        codes = np.array([item.code for item in self.labels.of.items])
        own = {"items": codes, "scores": fit.scores, "sd": fit.sd}
        accuracy = held_out_accuracy(fit.scores, self.labels.read(Purpose.HELD_OUT))
        return Trained(Linear(Linear.of(fit).arrays | own), len(self.answers)), {
            "accuracy": accuracy.stored()
        }

    def _other(self) -> tuple[Trained, dict[str, object]]:
        watcher = Watcher(self._watch, self.run.log)
        trained = train(self.recipe, self.labels.of.labelled(self.answers), self.seed, self.device, watcher)
        if trained.curve:
            self._draw(trained.curve)
        return trained, {"labels": trained.labels, "curve": trained.curve}

    def _watch(self, fraction: float, curve: list[Epoch]) -> None:
        latest = f"Epoch {len(curve)}: validation loss {curve[-1].validation_loss:.4f}" if curve else ""
        self.run.progress(0.9 * fraction, latest or "Training")
        if curve and time.monotonic() > self._drawn_at + HEARTBEAT_SECONDS:
            self._draw(curve)

    def _draw(self, curve: list[Epoch]) -> None:
        chart = svg_address(partial(loss_chart, [*curve]))
        self.run.show(chart=chart, chart_text="Chart of the training loss and the validation loss, by epoch.")
        self._drawn_at = time.monotonic()

    def _store(self, trained: Trained, figures: dict[str, object]) -> TrainedModel:
        """Write the model's file, and return its unsaved row. The file is whole before any row names it."""
        vectors = self.labels.of.vectors
        if isinstance(trained.scorer, Linear) and not len(trained.scorer.arrays["weights"]):
            vectors = replace(vectors, parts={}, shared_space=False)
        details = {
            "recipe": self.recipe,
            "criterion": self.labels.criterion,
            "seed": self.seed,
            "encoder": self.study.encoder if vectors.parts else NO_ENCODER,
            "cutoff": self.study.revision,
            "labels": self.source,
        }
        simulated = {"simulated_answers": self.labels.simulated(self.source)}
        content = ContentFile(write_model(trained.scorer, vectors, details | simulated))
        self.run.check()
        return TrainedModel(
            **details,
            study=self.study,
            job=self.run.job,
            answers=len(self.answers),
            figures=figures | simulated,
            space_number=Encoding.objects.filter(study=self.study).values_list("space", flat=True).first(),
            device=describe_device(self.device),
            path=default_storage.save(f"models/{self.study.pk}/{secrets.token_hex(8)}.npz", content),
        )


def _promote(model: TrainedModel, held: TrainedModel | None, standings: dict[int, Standing]) -> str:
    if held is None:
        put_in_use(model)
        return "It is now in use."
    if held.pk not in standings:
        return f"Model {held.number}, which was put in use meanwhile, stays in use."
    replaces, reason, nothing_held_out = challenge(model.standing, standings[held.pk])
    if nothing_held_out and model.answers and not held.answers:
        replaces, reason = True, "that one was trained on no answers"
    if not replaces:
        return f"Model {held.number} stays in use: {reason}."
    put_in_use(model)
    return f"It replaces model {held.number}: {reason}."


def _summary(model: TrainedModel) -> str:
    accuracy, reserved = model.standing.get("audit"), model.standing.get("reserved", {})
    source = "answers" if model.labels == ANSWERS else LABELS[model.labels]
    sentences = [
        f"Model {model.number} ({model.recipe}, {model.criterion}, encoder {model.encoder}) was trained on "
        f"{model.answers:,} {source}."
    ]
    if simulated := model.figures["simulated_answers"]:
        sentences.append(f"The study's answers include {simulated:,} simulated ones.")
    if accuracy and accuracy["value"] is not None:
        sentences.append(
            f"Held-out accuracy: {accuracy['value']:.3f} on {accuracy['preferences']:,} audit preferences."
        )
    else:
        sentences.append("No audit answer states a preference yet, so it has no held-out accuracy.")
    if reserved.get("tau_c_flat") is not None:
        sentences.append(
            f"Flat τc: {reserved['tau_c_flat']:.3f} on {reserved['rated_items']:,} reserved items' ratings."
        )
    return " ".join(sentences)
