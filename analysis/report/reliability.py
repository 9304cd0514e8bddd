"""Hypothesis 2: people agree more when they compare than when they rate.

The gains in κ with ties dropped and as coin tosses are given as published. Neither is like for like, so the
verdict rests on `like_for_like` alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from analysis.report.agreement import ALL_TIES, TaskStatistics
from analysis.report.evidence import NOT_PEOPLE
from analysis.report.like_for_like import ONLY_A_BOUND, Basis, LikeForLike, Untestable, like_for_like
from analysis.report.plain import Inline, NotGiven
from analysis.report.verdicts import Outcome, Verdict, size_advice, study_size
from analysis.stats import pairing
from analysis.stats.concordance import Concordance, TieRule, averaged, outcome_tables
from analysis.stats.difficulty import matching_weights
from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.power import size_needed, tested_variances
from analysis.stats.resampling import Resampled
from analysis.stats.t_test import two_way_test

_ASSUMPTIONS = {
    Basis.RANDOM_PAIRS: "That assumes that the compared pairs were drawn at random.",
    Basis.MATCHED: "That assumes that the compared pairs were drawn at random, or picked by their truth.",
}


@dataclass(frozen=True)
class Gain:
    rating_kappa: Estimate
    comparison_kappa: Estimate
    kappa_gain: Estimate
    p_two_sided: float | None
    #: Why there is no p-value.
    reason: str = ""


@dataclass(frozen=True)
class Gains:
    ties_dropped: Gain
    ties_as_coin_tosses: Gain


@dataclass(frozen=True)
class TruthGaps:
    rated_pairs: float
    rated_pairs_matched: float
    comparisons: float


@dataclass(frozen=True)
class MatchedDifficulty:
    mean_truth_gap: TruthGaps
    share_of_comparisons_matched: float
    gains: Inline[Gains]


@dataclass(frozen=True)
class ReliabilityHypothesis:
    method: str
    gains: Inline[Gains]
    matched_difficulty: MatchedDifficulty | NotGiven
    smallest_effect_of_interest: float
    like_for_like: LikeForLike | NotGiven
    verdict: Inline[Verdict]
    annotators_needed: int | None
    questions_needed: int | None


@dataclass(frozen=True)
class Untested:
    """Not even the published gains can be given."""

    verdict: Inline[Verdict]
    reason: str


def reliability_hypothesis(
    rating: TaskStatistics, comparing: TaskStatistics, smallest_gain: float
) -> ReliabilityHypothesis | Untested:
    if not rating.people:
        return Untested(Verdict.not_tested(NOT_PEOPLE), NOT_PEOPLE)
    dense = _is_dense(rating) and _is_dense(comparing)
    rated, compared = (task.comparisons if dense else task.pooled_comparisons for task in (rating, comparing))
    if not (len(rated.couple) and len(compared.couple)):
        reason = "too few annotators answered the same questions in one of the tasks"
        return Untested(Verdict.not_tested(reason), reason)
    if dense:
        tables = rating.tables, comparing.tables
    else:
        tables = outcome_tables(rated, rating.jackknife), outcome_tables(compared, comparing.jackknife)
    test: LikeForLike | NotGiven
    try:
        test, gain = like_for_like(rating, comparing, rated)
    except Untestable as cause:
        test, verdict, needed = NotGiven(str(cause)), Verdict.not_tested(str(cause)), None
    else:
        study = study_size(rating.answers, comparing.answers)
        needed = size_needed(smallest_gain - test.allowance[1], tested_variances(gain, study), study)
        verdict = _verdict(test, size_advice(study, needed, f"a gain of {smallest_gain:g}"))
    return ReliabilityHypothesis(
        method="averaged over pairs of annotators" if dense else "pooled over pairs of annotators",
        gains=_gains(rating, comparing, *tables),
        matched_difficulty=_matched(rating, comparing, rated, compared),
        smallest_effect_of_interest=smallest_gain,
        like_for_like=test,
        verdict=verdict,
        annotators_needed=needed.annotators if needed else None,
        questions_needed=needed.questions if needed else None,
    )


def _is_dense(task: TaskStatistics) -> bool:
    """Say whether most annotators' agreement can be worked out pair by pair, as it was published."""
    people = task.answers["who"].nunique()
    return task.couples.couples >= np.clip(people * (people - 1) / 4, 1, 400)


def _gains(
    rating: TaskStatistics, comparing: TaskStatistics, rated: np.ndarray, compared: np.ndarray
) -> Gains:
    """Test the gain in κ under both tie rules, from each task's `outcome_tables`."""
    annotators = len({*rating.answers["who"], *comparing.answers["who"]})

    def kappa(task: TaskStatistics, tables: np.ndarray, ties: TieRule) -> Resampled:
        result = Concordance.of(tables, ties)
        return averaged(result.order_free_kappa, task.jackknife, result.counted)[0]

    def gain(ties: TieRule) -> Gain:
        return _gain(kappa(rating, rated, ties), kappa(comparing, compared, ties), annotators)

    return Gains(gain("dropped"), gain("coin_toss"))


def _gain(rated: Resampled, compared: Resampled, annotators: int) -> Gain:
    difference = compared - rated
    gain, test = difference.estimate(annotators, "annotators", undefined=ALL_TIES), two_way_test(difference)
    if gain.ci95:
        gain = replace(gain, ci95=(max(gain.ci95[0], -2.0), min(gain.ci95[1], 2.0)))
    return Gain(
        rating_kappa=rated.estimate(annotators, "annotators", "coefficient", undefined=ALL_TIES),
        comparison_kappa=compared.estimate(annotators, "annotators", "coefficient", undefined=ALL_TIES),
        kappa_gain=gain,
        p_two_sided=test.p_two_sided if test else None,
        reason="" if test else gain.reason,
    )


def _matched(
    rating: TaskStatistics, comparing: TaskStatistics, rated: pairing.Pairing, compared: pairing.Pairing
) -> MatchedDifficulty | NotGiven:
    compared_weights, rated_weights = matching_weights(compared.truth, rated.truth)
    if not compared_weights.any():
        known = np.isfinite(compared.truth).any() and np.isfinite(rated.truth).any()
        reason = "the two tasks have no gaps in truth alike" if known else "the items' truth is unknown"
        return NotGiven(reason)
    gaps = TruthGaps(
        rated_pairs=float(np.nanmean(np.abs(rated.truth))),
        rated_pairs_matched=float(np.average(np.abs(np.nan_to_num(rated.truth)), weights=rated_weights)),
        comparisons=float(np.average(np.abs(np.nan_to_num(compared.truth)), weights=compared_weights)),
    )
    # Pooled, since one couple may have no pair of items in a band of gaps.
    rated_tables = outcome_tables(rated.pooled(), rating.jackknife, rated_weights)
    compared_tables = outcome_tables(compared.pooled(), comparing.jackknife, compared_weights)
    gains = _gains(rating, comparing, rated_tables, compared_tables)
    return MatchedDifficulty(gaps, float(compared_weights.mean()), gains)


def _verdict(test: LikeForLike, advice: str) -> Verdict:
    gain = test.kappa_gain
    assert gain.value is not None
    interval = f"at least {test.gain_at_least:.2f}"
    if gain.ci95:
        interval = f"{gain.ci95[0]:.2f} to {gain.ci95[1]:.2f}"
    found = (
        f"on {test.basis}, with no ties, κ was {abs(gain.value):.2f} {'higher' if gain.value >= 0 else 'lower'} "
        f"for comparisons than for ratings (gain, 95% interval: {interval})"
    )
    if test.shown or test.contradicted:
        verdict = Verdict(Outcome.SHOWN if test.shown else Outcome.CONTRADICTED, f"{found}.")
        return verdict.adding(_ASSUMPTIONS[test.basis]) if test.basis in _ASSUMPTIONS else verdict
    if not gain.ci95:
        why = (
            f"but {ONLY_A_BOUND}. More answers to these questions cannot mend that: have both captions of each "
            "pair rated"
        )
    elif test.p_two_sided is not None and test.p_two_sided < LEVEL:
        why = "which the treatment of ties could explain"
    else:
        why = "which could be chance"
    return Verdict(Outcome.NOT_SHOWN, f"{found}, {why}. {advice}")
