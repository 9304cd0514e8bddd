"""Leaderboards of the systems that wrote the captions."""

import itertools
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.evidence import FEWEST_IMAGES, Evidence, are_people
from analysis.stats.estimates import LEVEL, ratio
from analysis.stats.judgments import summing
from analysis.stats.resampling import Jackknife
from analysis.stats.scaling import PRIOR_SD, Confounded, bradley_terry, holm
from annotation.vocabulary import RATING

MOST_SYSTEMS, MOST_SYSTEMS_TESTED = 1000, 100
ON_A_PRIOR = "it rests on a prior"
Board = dict[str, Any]


def leaderboards(evidence: Evidence) -> dict[str, Board]:
    answers = evidence.answers[evidence.answers["system_a"] != ""]
    rated = answers[answers["task"] == RATING]
    compared = answers[(answers["system_b"] != "") & (answers["system_a"] != answers["system_b"])]
    if len({*answers["system_a"], *compared["system_b"]}) > MOST_SYSTEMS:
        return {"comparisons": {"reason": f"there are more than {MOST_SYSTEMS:,} systems"}}
    boards = {}
    if len(compared):
        boards["comparisons"] = comparison_board(evidence, compared)
        boards["length_controlled"] = _length_controlled(evidence, compared)
    if len(rated):
        boards["ratings"] = rating_board(evidence, rated)
    return boards


def _jackknife(evidence: Evidence, answers: pd.DataFrame) -> tuple[Jackknife, str]:
    """The jackknife, and what it resamples beside annotators."""
    people = answers["group"].to_numpy() if are_people(answers) else None
    second = answers["picture_b"].where(answers["task"] != RATING, answers["picture_a"])
    images, numbers = pd.factorize(pd.concat([answers["picture_a"], second]), sort=True)
    if numbers[0] >= 0 and len(numbers) >= FEWEST_IMAGES:
        both = images.reshape(2, -1)
        return Jackknife(people, both[0] if (both[0] == both[1]).all() else both, evidence.seed), "images"
    # Where a question is just two systems, questions are no sample of anything.
    questions = answers["key"].nunique()
    if questions >= FEWEST_IMAGES * len(answers[["system_a", "system_b"]].drop_duplicates()):
        return Jackknife(people, answers["key"].to_numpy(), evidence.seed), "questions"
    return Jackknife(people, np.arange(len(answers)), evidence.seed), "answers"


def comparison_board(evidence: Evidence, answers: pd.DataFrame, covariate: np.ndarray | None = None) -> Board:
    numbers, names = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    (first, second), outcome = numbers.reshape(2, -1), answers["value"].to_numpy()
    jackknife, unit = _jackknife(evidence, answers)
    fit = bradley_terry(first, second, outcome, jackknife, covariate)
    sizes = _sizes(answers, unit, first, second)
    board = _board(
        list(names), fit.scores, sizes, jackknife, unit, fit.group, fit.circle if fit.used_prior else None
    )
    if fit.group.max():
        board["notes"].append(
            f"The systems fall into {fit.group.max() + 1} groups that were never compared with each other. "
            "Scores from different groups are not comparable."
        )
    if fit.used_prior:
        board["notes"].append(
            "Some systems never lost to the rest, or never won, so maximum likelihood has no finite solution. "
            f"A weak Gaussian prior (sd {PRIOR_SD:g}) keeps the scores finite. The size of such a gap then "
            "reflects the prior, so it has no interval or test."
        )
    if fit.slope is not None and not fit.used_prior:
        board["log_odds_per_doubling"] = jackknife.resampled(fit.slope).estimate(len(answers), "answers")
    tally = Counter(zip(answers["system_a"], answers["system_b"], outcome.tolist(), strict=True))
    for pair in board["pairs"]:
        for name, value in (("wins", 1), ("ties", 0), ("losses", -1)):
            pair[name] = (
                tally[pair["first"], pair["second"], value] + tally[pair["second"], pair["first"], -value]
            )
    return board | {"method": "Bradley–Terry", "prior_sd": PRIOR_SD if fit.used_prior else 0}


def _sizes(answers: pd.DataFrame, unit: str, *systems: np.ndarray) -> pd.DataFrame:
    """For each system: its answers, and how many of the resampled units they are spread over."""
    units = [
        {"images": answers[f"picture_{side}"], "questions": answers["key"], "answers": answers.index}[unit]
        for side in "ab"[: len(systems)]
    ]
    return pd.Series(np.concatenate(units)).groupby(np.concatenate(systems)).agg(["size", "nunique"])


def _length_controlled(evidence: Evidence, answers: pd.DataFrame) -> Board:
    known = answers[(answers["length_a"] > 0) & (answers["length_b"] > 0)]
    if known.empty:
        return {"reason": "the captions' lengths are unknown"}
    try:
        return comparison_board(evidence, known, np.log2(known["length_a"] / known["length_b"]).to_numpy())
    except Confounded:
        return {"reason": "length does not vary apart from the system, so the two cannot be told apart"}


def rating_board(evidence: Evidence, answers: pd.DataFrame) -> Board:
    """A system's score is the mean of its items' mean ratings."""
    system, names = pd.factorize(answers["system_a"], sort=True)
    _, example, item = np.unique(answers["key"], return_index=True, return_inverse=True)
    by_item, by_system, values = summing(item), summing(system[example]), answers["value"].to_numpy()[:, None]

    def means(keep: np.ndarray) -> np.ndarray:
        counts = by_item @ keep
        sums = by_system @ (by_item @ (keep * values) / np.maximum(counts, 1))
        return ratio(sums, by_system @ (counts > 0).astype(float))

    jackknife, unit = _jackknife(evidence, answers)
    scores, group = jackknife.each_row(means), np.zeros(len(names), dtype=int)
    return _board(list(names), scores, _sizes(answers, unit, system), jackknife, unit, group) | {
        "method": "mean rating"
    }


def _board(
    names: list[str],
    scores: np.ndarray,
    sizes: pd.DataFrame,
    jackknife: Jackknife,
    unit: str,
    group: np.ndarray,
    circle: np.ndarray | None = None,
) -> Board:
    """`circle` is given if a prior was needed."""
    order = np.lexsort((-scores[0].round(9), group)).tolist()
    # Leaving out a system's only image cannot show how it would do on another.
    too_few = f"a system was judged on fewer than {FEWEST_IMAGES} {unit}"
    thin = [too_few if n < FEWEST_IMAGES else "" for n in sizes["nunique"]]
    systems = []
    for at in order:
        score = jackknife.resampled(scores[:, at]).estimate(int(sizes["size"][at]), "answers")
        if withheld := ON_A_PRIOR if circle is not None else thin[at]:
            score = replace(score, ci95=None, reason=withheld)
        entry = {"name": names[at], "score": score.value, "ci95": score.ci95, "n": score.n}
        systems.append(
            entry | {"group": int(group[at]) + 1} | ({"reason": score.reason} if score.reason else {})
        )
    notes = [
        f"Intervals and tests resample {'annotators and ' if jackknife.resamples_annotators else ''}{unit}."
    ]
    if unit != "images":
        notes[0] += (
            f" Images are unknown or fewer than {FEWEST_IMAGES}, so the result may not hold on others."
        )
    pairs = []
    if len(names) > MOST_SYSTEMS_TESTED:
        notes.append(f"With more than {MOST_SYSTEMS_TESTED} systems, their pairs are not tested.")
        order = []
    for one, other in itertools.combinations(order, 2):
        pair = {"first": names[one], "second": names[other], "comparable": bool(group[one] == group[other])}
        pair |= {"difference": None, "ci95": None, "p_two_sided": None, "p_holm": None, "significant": False}
        reason = "not comparable: they were never compared, even through other systems"
        prior = ON_A_PRIOR if circle is not None and circle[one] != circle[other] else ""
        if pair["comparable"] and (reason := prior or thin[one] or thin[other]):
            pair["difference"] = float(scores[0, one] - scores[0, other])
        elif pair["comparable"]:
            gap = jackknife.resampled(scores[:, one] - scores[:, other])
            difference = gap.estimate(0, "")
            pair |= {"difference": difference.value, "ci95": difference.ci95, "p_two_sided": gap.p_value()}
            reason = difference.reason
        pairs.append(pair | ({"reason": reason} if reason else {}))
    tested = [pair for pair in pairs if pair["p_two_sided"] is not None]
    for pair, adjusted in zip(tested, holm(np.array([pair["p_two_sided"] for pair in tested])), strict=True):
        pair |= {"p_holm": float(adjusted), "significant": bool(adjusted < LEVEL)}
    return {"systems": systems, "pairs": pairs, "resampled": unit, "notes": notes}
