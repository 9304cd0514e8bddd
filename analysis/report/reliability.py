"""Hypothesis 2: people agree more when they compare than when they rate.

The gains in κ with ties dropped and as coin tosses are given as published. Neither is like for like, so the
verdict rests on `like_for_like` alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.report.agreement import ALL_TIES, TaskFigures
from analysis.report.evidence import NOT_PEOPLE
from analysis.report.like_for_like import ONLY_A_BOUND, Basis, LikeForLike, Untestable, like_for_like
from analysis.report.sizes import size_advice, size_figures, study_size
from analysis.stats import pairing
from analysis.stats.concordance import Concordance, TieRule, averaged, outcome_tables
from analysis.stats.difficulty import matching_weights
from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.power import Size, size_needed, tested_variances
from analysis.stats.resampling import Resampled

TIE_RULES: dict[str, TieRule] = {"ties_dropped": "dropped", "ties_as_coin_tosses": "coin_toss"}


@dataclass
class Side:
    """One task's agreement on comparisons, made or derived."""

    task: TaskFigures

    @property
    def dense(self) -> bool:
        """Whether most annotators' agreement can be worked out pair by pair, as it was published."""
        people = self.task.answers["who"].nunique()
        return self.task.couples.couples >= max(min(people * (people - 1) / 4, 400), 1)

    @cached_property
    def pooled(self) -> pairing.Pairing:
        seed = self.task.evidence.seed
        couples = pairing.between_annotators(self.task.judgments, seed, pooling=True)
        return (couples if self.task.compared else pairing.as_comparisons(couples, seed)).pooled()

    def kappas(self, tables: np.ndarray) -> dict[str, Resampled]:
        results = {name: Concordance.of(tables, rule) for name, rule in TIE_RULES.items()}
        return {
            name: averaged(result.order_free_kappa, self.task.jackknife, result.counted)[0]
            for name, result in results.items()
        }


def reliability_hypothesis(rating: Side, comparing: Side, smallest_gain: float) -> dict[str, Any]:
    sides, dense = (rating, comparing), rating.dense and comparing.dense
    if not rating.task.people:
        return _untested(NOT_PEOPLE)
    terms = [side.task.comparisons if dense else side.pooled for side in sides]
    if not all(len(each.couple) for each in terms):
        return _untested("too few annotators answered the same questions in one of the tasks")
    rated, compared = (
        side.kappas(side.task.tables if dense else outcome_tables(each, side.task.jackknife))
        for side, each in zip(sides, terms, strict=True)
    )
    annotators = len({*rating.task.answers["who"], *comparing.task.answers["who"]})
    tests = {rule: _test(rated[rule], compared[rule], annotators) for rule in TIE_RULES}
    matched = _matched(rating, comparing, terms[0], terms[1], annotators)

    return {
        "method": "averaged over pairs of annotators" if dense else "pooled over pairs of annotators",
        **tests,
        "matched_difficulty": matched,
        "smallest_effect_of_interest": smallest_gain,
        **_conclusion(rating.task, comparing.task, terms[0], smallest_gain),
    }


def _conclusion(
    rating: TaskFigures, comparing: TaskFigures, any_two_rated: pairing.Pairing, smallest_gain: float
) -> dict[str, Any]:
    """Run the like-for-like test, and give its verdict and the size that it needs."""
    try:
        test, gain = like_for_like(rating, comparing, any_two_rated)
    except Untestable as cause:
        return {
            "like_for_like": {"reason": str(cause)},
            "supported": False,
            "verdict": f"Not tested: {cause}.",
            **size_figures(None),
        }
    study = study_size(rating.answers, comparing.answers)
    needed = size_needed(smallest_gain - test.allowance[1], tested_variances(gain, study), study)
    return {
        "like_for_like": test,
        "supported": test.shown,
        "verdict": _verdict(test, study, needed, smallest_gain),
        **size_figures(needed),
    }


def _untested(reason: str) -> dict[str, Any]:
    return {"supported": False, "verdict": f"Not tested: {reason}.", "reason": reason}


def _test(rated: Resampled, compared: Resampled, annotators: int) -> dict[str, Any]:
    def estimate(figure: Resampled, scale: Any) -> Estimate:
        return figure.estimate(annotators, "annotators", scale, undefined=ALL_TIES)

    gain = compared - rated
    shown = estimate(gain, "real")
    if shown.ci95:
        shown = replace(shown, ci95=(max(shown.ci95[0], -2.0), min(shown.ci95[1], 2.0)))
    return {
        "rating_kappa": estimate(rated, "coefficient"),
        "comparison_kappa": estimate(compared, "coefficient"),
        "kappa_gain": shown,
        "p_two_sided": (p := gain.p_value()),
        **({} if p is not None else {"reason": shown.reason}),
    }


def _matched(
    rating: Side, comparing: Side, rated: pairing.Pairing, compared: pairing.Pairing, annotators: int
) -> dict[str, Any]:
    # Pooled, since one couple may have no pair of items in a band of gaps.
    compared_weights, rated_weights = matching_weights(compared.truth, rated.truth)
    if not compared_weights.any():
        known = np.isfinite(compared.truth).any() and np.isfinite(rated.truth).any()
        return {
            "reason": "the two tasks have no gaps in truth alike" if known else "the items' truth is unknown"
        }
    first, second = (
        side.kappas(outcome_tables(terms.pooled(), side.task.jackknife, weights))
        for side, terms, weights in ((rating, rated, rated_weights), (comparing, compared, compared_weights))
    )
    return {
        "mean_truth_gap": {
            "rated_pairs": float(np.nanmean(np.abs(rated.truth))),
            "rated_pairs_matched": float(
                np.average(np.abs(np.nan_to_num(rated.truth)), weights=rated_weights)
            ),
            "comparisons": float(np.average(np.abs(np.nan_to_num(compared.truth)), weights=compared_weights)),
        },
        "share_of_comparisons_matched": float(compared_weights.mean()),
        **{rule: _test(first[rule], second[rule], annotators) for rule in TIE_RULES},
    }


def _verdict(test: LikeForLike, study: Size, needed: Size | None, smallest_gain: float) -> str:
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
        verdict = f"{'Shown' if test.shown else 'Contradicted'}: {found}."
        if test.basis is Basis.RANDOM_PAIRS:
            verdict += " That assumes that the compared pairs were drawn at random."
        elif test.basis is Basis.MATCHED:
            verdict += " That assumes that the compared pairs were drawn at random, or picked by their truth."
        return verdict
    advice = size_advice(study, needed, f"a gain of {smallest_gain:g}")
    if not gain.ci95:
        return (
            f"Not shown: {found}, but {ONLY_A_BOUND}. More answers to these questions cannot mend that: have both "
            f"captions of each pair rated. {advice}"
        )
    significant = test.p_two_sided is not None and test.p_two_sided < LEVEL
    why = "which the treatment of ties could explain" if significant else "which could be chance"
    return f"Not shown: {found}, {why}. {advice}"
