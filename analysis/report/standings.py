"""A leaderboard's scores and differences, each with its interval and test, or the reason that it has none."""

import itertools
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.report.evidence import FEWEST_IMAGES, are_people
from analysis.stats.annotator_effects import AnnotatorEffects, annotator_effects
from analysis.stats.contrasts import Contrasts, Uncertainty, Variance
from analysis.stats.resampling import Jackknife
from analysis.stats.scaling import Fit
from annotation.task_types import COMPARISONS

MOST_SYSTEMS_TESTED = 100
#: No interval is given if one annotator gave more than this share of a system's answers.
MOST_BY_ONE = 0.85
#: Nor if less than this share of the annotators' effect shows in the residuals.
LEAST_VISIBLE = 0.1
#: Two systems have separate annotators if their answers have less than this share of them in common.
LEAST_IN_COMMON = 0.55
#: With this many degrees of freedom, separate annotators are a crowd, and their biases average out.
CROWD = 30


class Cause(StrEnum):
    """Why a figure has no interval or test, or a wider one."""

    NOT_COMPARABLE = "not comparable: they were never compared, even through other systems"
    ON_A_PRIOR = "it rests on a prior"
    NO_VARIATION = "it does not vary, so it has no interval"
    FEW_IMAGES = f"a system was judged on fewer than {FEWEST_IMAGES} images"
    FEW_QUESTIONS = f"a system was judged on fewer than {FEWEST_IMAGES} questions"
    FEW_ANSWERS = f"a system was judged on fewer than {FEWEST_IMAGES} answers"
    ONE_ANNOTATOR = (
        "one annotator gave all or nearly all of the answers that it rests on, so their bias cannot be told from "
        "the system's quality"
    )
    TWO_ANNOTATORS = (
        "two annotators shared the two systems unequally, "
        "so their bias cannot be told from the systems' quality"
    )
    SEPARATE_ANNOTATORS = (
        "the two systems were judged mostly by different annotators, "
        "so the interval is widened for their biases"
    )


_TOO_FEW = {"images": Cause.FEW_IMAGES, "questions": Cause.FEW_QUESTIONS, "answers": Cause.FEW_ANSWERS}


class HoldsFor(StrEnum):
    """Whom a leaderboard's intervals and tests hold for."""

    NEW_ANNOTATORS = "other annotators"
    THIS_ANNOTATOR = "this annotator"
    THESE_COLUMNS = "these rating columns"


@dataclass(frozen=True)
class Units:
    """What a leaderboard resamples beside annotators."""

    #: "images", "questions" or "answers".
    name: str
    #: By side and answer. There is one side, unless an answer may be on two images.
    numbers: np.ndarray
    jackknife: Jackknife

    @classmethod
    def of(cls, answers: pd.DataFrame, seed: int) -> "Units":
        first, second = answers["image_number_a"].to_numpy(), answers["image_number_b"].to_numpy()
        second = np.where(answers["task"].isin(COMPARISONS), second, first)
        images, distinct = pd.factorize(np.concatenate([first, second]), sort=True)
        questions, keys = pd.factorize(answers["key"], sort=True)
        if distinct[0] >= 0 and len(distinct) >= FEWEST_IMAGES:
            name, numbers = "images", images.reshape(2, -1)
        # Where a question is just two systems, questions are no sample of anything.
        elif len(keys) >= FEWEST_IMAGES * len(answers[["system_a", "system_b"]].drop_duplicates()):
            name, numbers = "questions", questions[None]
        else:
            name, numbers = "answers", np.arange(len(answers))[None]
        if (numbers[0] == numbers[-1]).all():
            numbers = numbers[:1]
        return cls(name, numbers, Jackknife(None, numbers, seed))


@dataclass(frozen=True)
class Standing:
    """A score, or the difference of two."""

    value: float | None
    ci95: tuple[float, float] | None = None
    cause: Cause | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Standings:
    #: The systems' numbers, by group and then best first.
    order: list[int]
    #: By parameter.
    scores: list[Standing]
    differences: dict[tuple[int, int], Standing]
    holds_for: HoldsFor


def standings(answers: pd.DataFrame, units: Units, fit: Fit) -> Standings:
    systems, parameters = len(fit.group), fit.parameters.shape[1]
    order = np.lexsort((-fit.parameters[0, :systems].round(9), fit.group)).tolist()
    pairs = list(itertools.combinations(order, 2)) if systems <= MOST_SYSTEMS_TESTED else []
    contrasts = Contrasts(parameters, *np.array(pairs, dtype=int).reshape(-1, 2).T)
    rows = contrasts.of(fit.parameters)
    values, is_pair = rows[0], np.arange(rows.shape[1]) >= parameters
    judged_on = _fewest(_units_judged(answers, units, fit), contrasts)
    images = _over_images(rows, judged_on)
    causes = _causes(fit, contrasts, judged_on, units.name)

    def withhold(chosen: np.ndarray, cause: Cause) -> None:
        causes[chosen & ~causes.astype(bool)] = cause

    uncertainty, separate = Uncertainty.over_images(images), np.zeros(len(values), dtype=bool)
    if (holds_for := _holds_for(answers)) is HoldsFor.NEW_ANNOTATORS:
        effects = annotator_effects(fit.residuals, answers["group"].to_numpy(), units.numbers, contrasts)
        shares = _shares(answers, fit)
        withhold(_rests_on_one(shares, effects, contrasts), Cause.ONE_ANNOTATOR)
        by_pair = np.minimum(shares[contrasts.first], shares[contrasts.second]).sum(1)
        in_common = np.pad(by_pair, (parameters, 0), constant_values=1)
        if shares.shape[1] == 2:
            withhold(in_common < MOST_BY_ONE, Cause.TWO_ANNOTATORS)
        separate = in_common < LEAST_IN_COMMON
        # A mean rating holds its annotators' generosity, which differences do not. A centred score does not either.
        like_pairs = is_pair | (len(fit.systems) == 2)
        uncertainty = effects.uncertainty(images, contrasts, like_pairs & ~separate & ~causes.astype(bool))
        separate &= effects.loads.freedom < CROWD
    reach = uncertainty.reach()
    withhold(reach < 1e-9, Cause.NO_VARIATION)
    tested = np.flatnonzero(is_pair & ~causes.astype(bool))
    p_values = dict(zip(tested.tolist(), uncertainty.p_values(values, tested).tolist(), strict=True))

    def standing(at: int) -> Standing:
        value = float(values[at])
        if cause := causes[at]:
            return Standing(None if cause is Cause.NOT_COMPARABLE else value, cause=cause)
        interval = (value - float(reach[at]), value + float(reach[at]))
        cause = Cause.SEPARATE_ANNOTATORS if separate[at] else None
        return Standing(value, interval, cause, p_values.get(at))

    differences = {pair: standing(at) for at, pair in enumerate(pairs, parameters)}
    return Standings(order, [standing(at) for at in range(parameters)], differences, holds_for)


def _holds_for(answers: pd.DataFrame) -> HoldsFor:
    if not are_people(answers):
        return HoldsFor.THESE_COLUMNS
    annotators = len({*answers["group"].unique()} - {-1})
    return HoldsFor.NEW_ANNOTATORS if annotators > 1 else HoldsFor.THIS_ANNOTATOR


def _units_judged(answers: pd.DataFrame, units: Units, fit: Fit) -> np.ndarray:
    """Count the units on which people judged each system. For a covariate, count them all."""
    given = ~answers["automatic"].to_numpy()
    numbers = np.broadcast_to(units.numbers, fit.systems.shape)[:, given].ravel()
    width = numbers.max() + 1
    judged = pd.unique(fit.systems[:, given].ravel() * width + numbers)
    by_system = np.bincount(judged // width)
    covariates = fit.parameters.shape[1] - len(by_system)
    return np.pad(by_system, (0, covariates), constant_values=len(np.unique(numbers)))


def _fewest(by_parameter: np.ndarray, contrasts: Contrasts) -> np.ndarray:
    """Give each contrast the least of its parameters' values."""
    by_pair = np.minimum(by_parameter[contrasts.first], by_parameter[contrasts.second])
    return np.concatenate([by_parameter, by_pair])


def _over_images(rows: np.ndarray, judged_on: np.ndarray) -> Variance:
    """Compute the jackknife's variance. A row in which a system has no answers left is passed over."""
    shifts = np.ma.masked_invalid(rows[1:] - rows[0])
    groups = shifts.count(0)
    freedom = np.minimum(groups, judged_on) - 1
    return Variance(np.ma.filled(shifts.var(0), 0) * (groups - 1).clip(min=0), freedom.clip(min=1))


def _causes(fit: Fit, contrasts: Contrasts, judged_on: np.ndarray, unit: str) -> np.ndarray:
    """Give each contrast the cause that it has no interval whoever the annotators are, or None."""
    causes = np.full(len(judged_on), None)
    # Leaving out a system's only image cannot show how it would do on another.
    causes[judged_on < FEWEST_IMAGES] = _TOO_FEW[unit]
    scores, pairs = np.split(causes, [contrasts.count])
    if fit.circle is not None:
        scores[:] = Cause.ON_A_PRIOR
        pairs[fit.circle[contrasts.first] != fit.circle[contrasts.second]] = Cause.ON_A_PRIOR
    pairs[fit.group[contrasts.first] != fit.group[contrasts.second]] = Cause.NOT_COMPARABLE
    return causes


def _shares(answers: pd.DataFrame, fit: Fit) -> np.ndarray:
    """Compute each annotator's share of each system's answers, by system and annotator."""
    annotator = answers["group"].to_numpy()
    given = annotator >= 0
    counts = np.zeros((len(fit.group), annotator.max() + 1))
    np.add.at(counts, (fit.systems[:, given], annotator[given]), 1)
    return counts / counts.sum(1, keepdims=True)


def _rests_on_one(shares: np.ndarray, effects: AnnotatorEffects, contrasts: Contrasts) -> np.ndarray:
    by_the_rest = np.pad(1 - shares.max(1), (0, contrasts.count - len(shares)), constant_values=1)
    lopsided = _fewest(by_the_rest, contrasts) < 1 - MOST_BY_ONE - 1e-9
    return lopsided | (effects.loads.visible < LEAST_VISIBLE)
