"""The steps of learning: encoding, a round, and each recipe."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import torch

from captioning.machine import samples
from captioning.machine.agreement import Tolerance, cosine_distance, relative_error
from captioning.machine.checking import Results, Step, Work
from captioning.machine.loading import ModelName
from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE
from learning.core.devices import algebra_device
from learning.core.encoders import open_encoder
from learning.core.features import make_features
from learning.core.information import GainEstimator
from learning.core.labels import Labelled
from learning.core.ranker import Fit, fit_ranker
from learning.core.scorers.base import Scorer
from learning.core.scorers.descent import NETWORKS
from learning.core.scorers.training import train
from learning.core.selection import Pool, select_questions
from learning.recipes import RECIPES

PICTURES, QUESTIONS = 16, 100
#: Either side may be in int8 or bfloat16, each within about 0.0015 of float32.
_VECTORS = Tolerance(cosine_distance, 0.005)
#: Sums in another order, through an iterated fit.
_FLOAT32 = Tolerance(relative_error, 0.01)
#: Each device draws its own dropout, so two networks are only as alike as two runs of one.
_DROPOUT = Tolerance(cosine_distance, 0.2)


def learning_steps(encoder: ModelName) -> Iterator[Step]:
    for part in ("image", "caption"):
        yield Step(f"encode {part}s", partial(_encoding, encoder, part), {"vectors": _VECTORS})
    study = cache(samples.study)
    yield Step(
        "round",
        partial(_round, study),
        dict.fromkeys(("scores", "standard deviations", "gains"), _FLOAT32),
    )
    for recipe in RECIPES:
        tolerances = {"scores": _DROPOUT if recipe in NETWORKS else _FLOAT32, "scores by one model": _FLOAT32}
        yield Step(f"train {recipe}", partial(_training, recipe, study, []), tolerances)


def _encoding(name: ModelName, part: str, device: torch.device) -> Work:
    encoder = name.load(open_encoder, device)
    encode = partial(encoder.captions, samples.captions())
    if part == "image":
        encode = partial(encoder.images, samples.pictures(PICTURES))
    return Work(encode, lambda vectors: {"vectors": vectors}, lambda: encoder.arithmetic[part].name)


def _round(study: Callable[[], Labelled], device: torch.device) -> Work:
    data = study()
    asked = data.answers.questions
    pool = Pool(data.images, dict.fromkeys((RATING, CROSS_PAIR, SAME_IMAGE), 5.0), pending=asked[::97])

    def do() -> Fit:
        fit = fit_ranker(make_features(data.vectors, device), data.answers)
        if len(chosen := select_questions(fit, pool, QUESTIONS, np.random.default_rng(0))) != QUESTIONS:
            raise ValueError(f"{len(chosen)} questions were chosen, and not {QUESTIONS}")
        return fit

    def results(fit: Fit) -> Results:
        # Rounding reorders questions that are worth nearly the same, so their worth is compared, not the choice.
        estimator = GainEstimator.of(fit, pool.aim, pool.pending)
        gains = np.concatenate([estimator.gains(asked[asked.task == task]) for task in pool.seconds])
        return {"scores": fit.scores, "standard deviations": fit.sd, "gains": gains}

    return Work(do, results, partial(_algebra_note, device))


def _training(
    recipe: str, study: Callable[[], Labelled], trained: list[Scorer], device: torch.device
) -> Work:
    """Prepare to train. `trained` gathers the scorers, and the first, the processor's, also scores on each device."""
    data = study()

    def results(scorer: Scorer) -> Results:
        trained.append(scorer)
        own, first = (each.score(data.vectors, device) for each in (scorer, trained[0]))
        # A network that learns from comparisons has no origin.
        return {"scores": own - own.mean() if recipe in NETWORKS else own, "scores by one model": first}

    note = "" if recipe in NETWORKS else _algebra_note(device)
    return Work(lambda: train(recipe, data, 0, device).scorer, results, lambda: note)


def _algebra_note(device: torch.device) -> str:
    return "" if algebra_device(device) == device else "(on the processor)"
