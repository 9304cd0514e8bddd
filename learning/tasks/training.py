"""Train a model and keep it, with its held-out accuracy."""

import io
import json
import secrets

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from annotation.models import Study
from jobs.running import Run
from learning.core.devices import describe_device
from learning.models import NO_ENCODER, TrainedModel
from learning.tasks.device import job_device
from learning.tasks.encoding import encode_if_due
from learning.tasks.fitting import Fitted, Material, fit_study, study_material

MODEL_FORMAT = 1


def run_training(run: Run, study_id: int, recipe: str) -> str:
    study = Study.objects.get(pk=study_id)
    run.result = {"url": study.get_absolute_url(), "link": "See the study"}
    device = job_device(run)
    encode_if_due(run, study, device)
    run.progress(0.9, "Fitting the ranker")
    material = study_material(study, device)
    results = fit_study(study, material)
    encoder = study.encoder if material.features.groups else NO_ENCODER
    summaries = []
    for result in [result for result in results if len(result.training)] or results[:1]:
        run.check()
        details = {"recipe": recipe, "seed": study.plan.seed, "encoder": encoder, "cutoff": study.revision}
        # The file is whole before any row names it.
        path = default_storage.save(
            f"models/{study.pk}/{secrets.token_hex(8)}.npz",
            ContentFile(_model_file(result, material, details)),
        )
        with transaction.atomic():
            Study.lock(study.pk)
            model, _ = TrainedModel.objects.get_or_create(
                job=run.job,
                criterion=result.criterion,
                defaults={
                    **details,
                    "study": study,
                    "number": study.trained_models.count() + 1,
                    "answers": len(result.training),
                    "figures": result.figures,
                    "device": describe_device(device),
                    "path": path,
                },
            )
        summaries.append(_summary(model))
    return " ".join(summaries)


def _model_file(result: Fitted, material: Material, details: dict[str, object]) -> bytes:
    fit, buffer = result.fit, io.BytesIO()
    about = {"format": MODEL_FORMAT, "criterion": result.criterion, **details}
    arrays = {
        "about": np.array(json.dumps(about)),
        "items": np.array(material.codes),
        "scores": fit.scores,
        "sd": fit.sd,
        "weights": fit.posterior.weights.cpu().numpy(),
        "weight_root": fit.posterior.weight_root.cpu().numpy(),
        "offset_variance": np.array(fit.offset_variance),
        **{f"features.{name}": array for name, array in fit.features.recipe.items()},
    }
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _summary(model: TrainedModel) -> str:
    accuracy = model.figures["accuracy"]
    held_out = "No audit answer states a preference yet, so it has no held-out accuracy."
    if accuracy["value"] is not None:
        held_out = (
            f"Held-out accuracy: {accuracy['value']:.3f} on {accuracy['preferences']:,} audit preferences."
        )
    return (
        f"Model {model.number} ({model.recipe}, {model.criterion}, encoder {model.encoder}) was trained on "
        f"{model.answers:,} answers. {held_out}"
    )
