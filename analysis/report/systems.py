"""Leaderboards of the systems that wrote the captions."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.report.evidence import FEWEST_IMAGES, Evidence
from analysis.report.standings import MOST_SYSTEMS_TESTED, NEW_ANNOTATORS, Fit, Standings, Units, standings
from analysis.report.ties import between_systems, linked_by_people
from analysis.stats.annotator_effects import Residuals
from analysis.stats.estimates import LEVEL, ratio
from analysis.stats.judgments import summing
from analysis.stats.scaling import PRIOR_SD, Confounded, bradley_terry, holm
from annotation.vocabulary import RATING

MOST_SYSTEMS = 1000
NOT_JUDGED = "no answer by a person counts for it, and automatic ties alone are no evidence"
NOT_RATED = "no rating of it counts"
NO_LENGTHS = "the captions' lengths are unknown"
Board = dict[str, Any]


def leaderboards(evidence: Evidence) -> dict[str, Board]:
    rated, compared = _of_systems(evidence.answers), between_systems(evidence.answers)
    if len(_names(rated) | _names(compared)) > MOST_SYSTEMS:
        return {"comparisons": {"reason": f"there are more than {MOST_SYSTEMS:,} systems"}}
    boards = {}
    if len(compared):
        boards["comparisons"] = comparison_board(evidence, compared)
        boards["length_controlled"] = _length_controlled(evidence, compared)
        missing = _not_judged(between_systems(evidence.everything), compared, NOT_JUDGED)
        boards["comparisons"]["not_judged"] = missing
        if "systems" in boards["length_controlled"]:
            boards["length_controlled"]["not_judged"] += missing
    if len(rated):
        boards["ratings"] = rating_board(evidence, rated)
        boards["ratings"]["not_judged"] = _not_judged(_of_systems(evidence.everything), rated, NOT_RATED)
    return boards


def _of_systems(answers: pd.DataFrame) -> pd.DataFrame:
    """Select the ratings of items that have a system."""
    return answers[(answers["task"] == RATING) & (answers["system_a"] != "")]


def _names(answers: pd.DataFrame) -> set[str]:
    return {*answers["system_a"].unique(), *answers["system_b"].unique()} - {""}


def _not_judged(known: pd.DataFrame, used: pd.DataFrame, reason: str) -> list[dict[str, str]]:
    return [{"name": name, "reason": reason} for name in sorted(_names(known) - _names(used))]


def comparison_board(evidence: Evidence, answers: pd.DataFrame, covariate: np.ndarray | None = None) -> Board:
    numbers, names = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    systems, outcome = numbers.reshape(2, -1), answers["value"].to_numpy()
    units, by_people = Units.of(answers, evidence.seed), ~answers["automatic"].to_numpy()
    strengths = bradley_terry(systems[0], systems[1], outcome, units.jackknife, covariate, by_people)
    parameters = strengths.scores
    if strengths.slope is not None:
        parameters = np.column_stack([parameters, strengths.slope])
    circle = strengths.circle if strengths.used_prior else None
    fit = Fit(systems, parameters, strengths.residuals, strengths.group, circle)
    found = standings(answers, units, fit)
    board = _board(list(names), fit, found, units.name)
    if fit.group.max():
        board["notes"].append(
            f"The systems fall into {fit.group.max() + 1} groups that were never compared with each other. "
            "Scores from different groups are not comparable."
        )
    if strengths.used_prior:
        board["notes"].append(
            "Some systems never lost to the rest, or never won, so maximum likelihood has no finite solution. "
            f"A weak Gaussian prior (sd {PRIOR_SD:g}) keeps the scores finite. The size of such a gap then "
            "reflects the prior, so it has no interval or test."
        )
    elif strengths.slope is not None:
        board["log_odds_per_doubling"] = replace(found.scores[-1], n=len(answers), of="answers")
    tally = Counter(zip(answers["system_a"], answers["system_b"], outcome.tolist(), strict=True))
    for pair in board["pairs"]:
        for name, value in (("wins", 1), ("ties", 0), ("losses", -1)):
            pair[name] = (
                tally[pair["first"], pair["second"], value] + tally[pair["second"], pair["first"], -value]
            )
    return board | {"method": "Bradley–Terry", "prior_sd": PRIOR_SD if strengths.used_prior else 0}


def _length_controlled(evidence: Evidence, answers: pd.DataFrame) -> Board:
    known = linked_by_people(answers[(answers["length_a"] > 0) & (answers["length_b"] > 0)])
    if known.empty:
        return {"reason": NO_LENGTHS}
    try:
        board = comparison_board(evidence, known, np.log2(known["length_a"] / known["length_b"]).to_numpy())
    except Confounded:
        return {"reason": "length does not vary apart from the system, so the two cannot be told apart"}
    return board | {"not_judged": _not_judged(answers, known, NO_LENGTHS)}


def rating_board(evidence: Evidence, answers: pd.DataFrame) -> Board:
    """A system's score is the mean of its items' mean ratings."""
    system, names = pd.factorize(answers["system_a"], sort=True)
    _, example, item = np.unique(answers["key"], return_index=True, return_inverse=True)
    by_item, by_system, values = summing(item), summing(system[example]), answers["value"].to_numpy()

    def means(keep: np.ndarray) -> np.ndarray:
        counts = by_item @ keep
        sums = by_system @ (by_item @ (keep * values[:, None]) / np.maximum(counts, 1))
        return ratio(sums, by_system @ (counts > 0).astype(float))

    units = Units.of(answers, evidence.seed)
    scores, weights = units.jackknife.each_row(means), 1 / np.bincount(item)[item]
    design, no_penalty = sparse.csr_array(summing(system).T), np.zeros((len(names),) * 2)
    residuals = Residuals(design, weights * (values - scores[0, system]), weights, no_penalty)
    fit = Fit(system[None], scores, residuals, group=np.zeros(len(names), dtype=int))
    return _board(list(names), fit, standings(answers, units, fit), units.name) | {"method": "mean rating"}


def _board(names: list[str], fit: Fit, found: Standings, unit: str) -> Board:
    answers, systems = np.bincount(fit.systems.ravel()), []
    for at in found.order:
        score = found.scores[at]
        entry = {"name": names[at], "score": score.value, "ci95": score.ci95, "n": int(answers[at])}
        systems.append(entry | {"group": int(fit.group[at]) + 1} | _reason(score.reason))
    return {
        "systems": systems,
        "pairs": _pairs(names, found),
        "resampled": unit,
        "holds_for": found.holds_for,
        "notes": _notes(found, unit),
    }


def _reason(reason: str) -> dict[str, str]:
    return {"reason": reason} if reason else {}


def _pairs(names: list[str], found: Standings) -> list[dict[str, Any]]:
    pairs: list[dict[str, Any]] = [
        {
            "first": names[each.first],
            "second": names[each.second],
            "comparable": each.estimate.value is not None,
            "difference": each.estimate.value,
            "ci95": each.estimate.ci95,
            "p_two_sided": each.p_value,
            "p_holm": None,
            "significant": False,
            **_reason(each.estimate.reason),
        }
        for each in found.differences
    ]
    tested = [pair for pair in pairs if pair["p_two_sided"] is not None]
    for pair, adjusted in zip(tested, holm(np.array([pair["p_two_sided"] for pair in tested])), strict=True):
        pair |= {"p_holm": float(adjusted), "significant": bool(adjusted < LEVEL)}
    return pairs


def _notes(found: Standings, unit: str) -> list[str]:
    if found.holds_for == NEW_ANNOTATORS:
        notes = [f"Intervals and tests resample annotators and {unit}."]
    else:
        notes = [f"Intervals and tests resample {unit}. They hold for {found.holds_for} only."]
    if unit != "images":
        notes[0] += (
            f" Images are unknown or fewer than {FEWEST_IMAGES}, so the result may not hold on others."
        )
    if len(found.order) > MOST_SYSTEMS_TESTED:
        notes.append(f"With more than {MOST_SYSTEMS_TESTED} systems, their pairs are not tested.")
    return notes
