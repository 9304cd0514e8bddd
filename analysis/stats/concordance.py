"""Observed agreement and Cohen's κ on comparisons, for each couple of judges and averaged over them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.stats.estimates import chance_corrected, defined_mean, ratio
from analysis.stats.pairing import Pairing
from analysis.stats.resampling import Jackknife, Resampled

TieRule = Literal["kept", "dropped", "coin_toss"]

# How each rule turns the outcomes b, tie and a into the categories that are counted.
_RULES = {
    "kept": np.eye(3),
    "dropped": np.array([[1.0, 0], [0, 0], [0, 1]]),
    "coin_toss": np.array([[1.0, 0], [0.5, 0.5], [0, 1]]),
}


def outcome_tables(pairing: Pairing, jackknife: Jackknife, weights: np.ndarray | None = None) -> np.ndarray:
    """Count terms by jackknife row, couple, the first judge's outcome and the second's."""
    cell = (3 * (pairing.first + 1) + pairing.second + 1).astype(int)
    counts = jackknife.sums(9 * pairing.couple + cell, 9 * pairing.couples, weights, pairing.answers)
    return counts.reshape(jackknife.rows, pairing.couples, 3, 3)


@dataclass(frozen=True)
class Concordance:
    """Each array has a value for every jackknife row and couple."""

    observed_agreement: np.ndarray
    cohen_kappa: np.ndarray
    #: Cohen's κ with every question counted both ways round, so that it does not matter which item is `a`.
    order_free_kappa: np.ndarray
    #: How many comparisons the tie rule left.
    counted: np.ndarray

    @property
    def figures(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in vars(self).items() if name != "counted"}

    @classmethod
    def of(cls, tables: np.ndarray, ties: TieRule) -> "Concordance":
        """Compute the figures under a tie rule. A coin toss enters as its expectation, so it needs no seed."""
        rule, kept = _RULES[ties], _RULES[ties].sum(1)
        flat = tables.reshape(*tables.shape[:2], 9)
        total = flat @ np.outer(kept, kept).ravel()
        observed = ratio(flat @ (rule @ rule.T).ravel(), total)
        first = ratio(flat @ (rule[:, None] * kept[:, None]).reshape(9, -1), total[..., None])
        second = ratio(flat @ (kept[:, None, None] * rule).reshape(9, -1), total[..., None])
        both_ways = ((first + first[..., ::-1]) * (second + second[..., ::-1])).sum(-1) / 4
        cohen = chance_corrected(observed, (first * second).sum(-1))
        return cls(observed, cohen, chance_corrected(observed, both_ways), total)


def linear_kappa(tables: np.ndarray) -> np.ndarray:
    """Compute Cohen's weighted κ with a tie halfway between a and b, and every question both ways round."""
    tables = tables + tables[..., ::-1, ::-1]
    distance = np.abs(np.subtract.outer(range(3), range(3)))
    by_chance = ((tables.sum(-1) @ distance) * tables.sum(-2)).sum(-1)
    return 1 - ratio((tables * distance).sum((-1, -2)) * tables.sum((-1, -2)), by_chance)


def averaged(by_couple: np.ndarray, jackknife: Jackknife, counted: np.ndarray) -> tuple[Resampled, int]:
    """Average over the couples that have a value, and count them."""
    return jackknife.resampled(defined_mean(by_couple), counted.sum(1)), int(np.isfinite(by_couple[0]).sum())
