"""Hypothesis 2: people agree more when they compare than when they rate."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.report.agreement import ALL_TIES, TaskFigures
from analysis.report.evidence import NOT_PEOPLE
from analysis.stats import pairing
from analysis.stats.concordance import Concordance, TieRule, averaged, outcome_tables
from analysis.stats.difficulty import matching_weights
from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.power import POWER, growth_needed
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

    # The verdict needs every test, so the least precise one sets the size.
    errors = [each[rule].pop("error") for each in (tests, matched) for rule in TIE_RULES if rule in each]
    needed = _needed(sides, annotators, smallest_gain, float(np.nan_to_num(errors).max()))
    supported, verdict = _verdict(tests, matched, needed, annotators, smallest_gain)
    return {
        "method": "averaged over pairs of annotators" if dense else "pooled over pairs of annotators",
        **tests,
        "matched_difficulty": matched,
        "supported": supported,
        "verdict": verdict,
        "smallest_effect_of_interest": smallest_gain,
        **needed,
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
        "p_two_sided": gain.p_value(),
        "error": gain.spread()[0],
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


def _needed(sides: tuple[Side, Side], annotators: int, smallest: float, error: float) -> dict[str, Any]:
    """A study that is large enough already needs what it had: a smaller one's error cannot be read off it."""
    growth = max(growth_needed(smallest, error), 1)
    return {
        "annotators_needed": math.ceil(growth * annotators),
        "questions_needed": math.ceil(growth * max(side.task.judgments.questions for side in sides)),
    }


def _direction(tests: dict[str, Any]) -> int:
    """1 or -1 if the gain is significant that way under both tie rules, and otherwise 0."""
    signs = {
        int(np.sign(test["kappa_gain"].value))
        if test["p_two_sided"] is not None and test["p_two_sided"] < LEVEL
        else 0
        for test in (tests[rule] for rule in TIE_RULES)
    }
    return signs.pop() if len(signs) == 1 else 0


def _verdict(
    tests: dict[str, Any], matched: dict[str, Any], needed: dict[str, Any], annotators: int, smallest: float
) -> tuple[bool, str]:
    gain = tests["ties_dropped"]["kappa_gain"]
    if gain.ci95 is None:
        return False, f"Not tested: {gain.reason}."
    found = (
        f"order-free κ was {abs(gain.value):.2f} {'higher' if gain.value >= 0 else 'lower'} for comparisons than "
        f"for ratings (gain with ties dropped, 95% interval: {gain.ci95[0]:.2f} to {gain.ci95[1]:.2f})"
    )
    direction, unmatched = _direction(tests), "reason" in matched
    if direction and (unmatched or _direction(matched) == direction):
        caveat = f"Difficulty could not be matched, as {matched.get('reason')}, and may explain it."
        held = caveat if unmatched else "That holds at matched difficulty too."
        return (
            direction > 0,
            f"{'Shown' if direction > 0 else 'Contradicted'}: {found}, under both tie rules. {held}",
        )
    why = "which could be chance"
    if direction:
        why = "but that does not hold at matched difficulty"
    elif any(test["p_two_sided"] is not None and test["p_two_sided"] < LEVEL for test in tests.values()):
        why = "and the result depends on how ties are counted"
    power = f"{POWER:.0%} power to detect a gain of {smallest:g}"
    size = f"With {annotators:,} annotators the study had {power}, so more are not needed."
    if needed["annotators_needed"] > annotators:
        size = (
            f"About {needed['annotators_needed']:,} annotators, on {needed['questions_needed']:,} questions a task, "
            f"would give {power}; this study had {annotators:,}."
        )
    return False, f"Not shown: {found}, {why}. {size}"
