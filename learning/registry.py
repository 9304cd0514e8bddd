"""Which of a study's models is in use."""

from typing import NamedTuple

from django.db import transaction

from annotation.models import Study
from annotation.study.counting import choose_criterion
from jobs.errors import UserError
from learning.models import NO_ENCODER, UNNAMED_ENCODER, Encoding, TrainedModel
from learning.results import Standing

#: With fewer audit preferences than this, reserved earlier ratings decide, if there are any.
ENOUGH_PREFERENCES = 100


def has_its_vectors(model: TrainedModel) -> bool:
    """Say whether the study's vectors still come from the encoder that the model learned on."""
    encoding = Encoding.objects.filter(study=model.study_id).select_related("space").first()
    if encoding is None or encoding.space.encoder != model.encoder:
        return False
    return model.encoder != UNNAMED_ENCODER or model.space_number == encoding.space_id


def find_model(study: Study, number: int | None = None, criterion: str = "") -> TrainedModel:
    """Find the numbered model, or the one in use: by default that of the default criterion, or else of any."""
    if number is not None:
        model = study.trained_models.filter(number=number).first()
    else:
        in_use = study.trained_models.filter(in_use=True).order_by("number")
        model = in_use.filter(criterion=criterion or choose_criterion(study)).last()
        if not (model or criterion):
            model = in_use.first()
    if model is None:
        which = f" for {criterion!r}" if criterion else " yet"
        which = which if number is None else f" number {number}"
        raise UserError(f"{study.slug} has no model{which}. Train one: captionjury train {study.slug}")
    if model.encoder == NO_ENCODER:
        raise UserError(f"{model} was trained without an encoder, so it cannot score new items.")
    return model


@transaction.atomic
def put_in_use(model: TrainedModel) -> None:
    Study.lock(model.study_id)
    TrainedModel.objects.filter(study=model.study_id, criterion=model.criterion).update(in_use=False)
    TrainedModel.objects.filter(pk=model.pk).update(in_use=True)


class Decision(NamedTuple):
    replaces: bool
    reason: str
    nothing_held_out: bool = False


def challenge(new: Standing, held: Standing) -> Decision:
    """Decide whether a new model replaces the one in use, from their figures on the same answers."""
    if held.get("vectors_replaced") or new["scores_new_items"] > held["scores_new_items"]:
        return Decision(True, "that one cannot score new items")
    if new["scores_new_items"] < held["scores_new_items"] or new.get("vectors_replaced"):
        return Decision(False, "this one cannot score new items")
    name = "flat τc on reserved images"
    ours, theirs = (each["reserved"]["tau_c_flat"] if "reserved" in each else None for each in (new, held))
    if ours is None or theirs is None or new["audit"]["preferences"] >= ENOUGH_PREFERENCES:
        name, ours, theirs = "audit accuracy", new["audit"]["value"], held["audit"]["value"]
    if ours is None or theirs is None:
        reason = "there are no held-out answers to compare them on, so choose one on the Models page"
        return Decision(False, reason, nothing_held_out=True)
    return Decision(ours >= theirs - 1e-9, f"{name} is {ours:.3f} for the new one, against {theirs:.3f}")
