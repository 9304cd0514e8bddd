"""Checks on the answers themselves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.report.answer_table import select
from analysis.report.evidence import Evidence, with_sides
from analysis.report.plain import IfAny
from analysis.stats import screening
from analysis.stats.estimates import Estimate, ratio
from analysis.stats.resampling import Jackknife
from annotation.task_types import COMPARISONS
from annotation.vocabulary import REUSED, UNATTRIBUTED

# An answers file gives its captions' lengths in characters.
_CHARACTERS_A_WORD = 6
_OF_SHARES = ("value", "task", "key", "image_number_a", "group", "annotator_kind")


@dataclass(frozen=True)
class Flagged:
    annotator: str
    n: int
    median_seconds: IfAny[float] = None
    distance: IfAny[float] = None


@dataclass(frozen=True)
class Screening:
    checked: int
    annotators: list[Flagged]


@dataclass(frozen=True)
class Excluded:
    annotator: str
    answers: int
    reason: str


@dataclass(frozen=True)
class Quality:
    #: By comparison task, and then by the name of the check.
    tasks: dict[str, dict[str, Estimate]]
    too_fast: Screening
    far_from_the_rest: Screening
    excluded_annotators: list[Excluded]


def quality(evidence: Evidence, span_evidence: Evidence | None = None) -> Quality:
    checks = {task: _comparison_checks(evidence, task) for task in evidence.tasks if task in COMPARISONS}
    too_fast = _too_fast([evidence, *filter(None, [span_evidence])])
    return Quality(checks, too_fast, _far_from_the_rest(evidence), excluded_annotators(evidence))


def excluded_annotators(evidence: Evidence) -> list[Excluded]:
    answers = evidence.everything
    by_excluded = answers[answers["excluded"] & (answers["origin"] != REUSED)].groupby("annotator")
    return [
        Excluded(name, len(rows), max(rows["exclusion_reason"]) or "none was given")
        for name, rows in by_excluded
    ]


def _share(evidence: Evidence, answers: pd.DataFrame, hits: pd.Series, undefined: str) -> Estimate:
    if answers.empty:
        return Estimate.undefined(undefined)
    # Where nothing varies there is no clustering by image to allow for, and the bound rests on the questions.
    if hits.nunique() > 1:
        jackknife = evidence.jackknife(answers)
    else:
        jackknife = Jackknife(None, answers["key"].to_numpy(), evidence.seed)
    shares = jackknife.means(hits.to_numpy(dtype=float), np.ones(len(hits)))
    return jackknife.resampled(shares).estimate(len(answers), "answers", "proportion")


def _comparison_checks(evidence: Evidence, task: str) -> dict[str, Estimate]:
    answers = evidence.tasks[task]
    placed = with_sides(answers[[*_OF_SHARES, "left_item", "item_a"]])
    return {
        "left_share": _share(evidence, placed, placed["chose_left"], "no preference has its sides recorded"),
        "tie_rate": _share(evidence, answers, answers["value"] == 0, ""),
        "intransitive_triples": _intransitive(
            answers.loc[answers["value"] != 0, ["who", "item_a", "item_b", "value"]]
        ),
    }


def _intransitive(decided: pd.DataFrame) -> Estimate:
    none = Estimate.undefined("no annotator chose a side in all three pairs of any three items")
    if decided.empty:
        return none
    first, second = pd.factorize(pd.concat([decided["item_a"], decided["item_b"]]))[0].reshape(2, -1)
    winner, loser = np.where(decided["value"] > 0, (first, second), (second, first))
    circular, triples = screening.circular_triples(decided["who"].to_numpy(), winner, loser)
    people = np.flatnonzero(triples)
    if not len(people):
        return none
    # Triples share their pairs, so only annotators are independent of one another.
    jackknife = Jackknife(None, people)
    shares = ratio(jackknife.totals(circular[people]), jackknife.totals(triples[people]))
    return jackknife.resampled(shares).estimate(round(triples.sum()), "triples", "proportion")


def _screened(evidence: Evidence) -> pd.DataFrame:
    """Select each person's own first answers."""
    answers = evidence.answers
    not_given = answers["automatic"] | answers["reused"]
    return select(answers, (answers["annotator_kind"] != UNATTRIBUTED) & ~answers["again"] & ~not_given)


def _too_fast(parts: list[Evidence]) -> Screening:
    def column(name: str) -> np.ndarray:
        return np.concatenate([answers[name].to_numpy() for answers in screened])

    screened = [*map(_screened, parts)]
    who, names = pd.factorize(column("annotator"), sort=True)
    words = np.nansum([column("length_a"), column("length_b")], axis=0) / _CHARACTERS_A_WORD
    checked = screening.too_fast(who, column("task"), column("seconds"), words)
    flagged = [
        Flagged(names[each.who], each.n, median_seconds=each.measure) for each in checked if each.flagged
    ]
    return Screening(len(checked), flagged)


def _far_from_the_rest(evidence: Evidence) -> Screening:
    answers, names = _screened(evidence), evidence.names
    who, task, question = (answers[name].to_numpy() for name in ("who", "task", "question"))
    value = np.where(answers["flipped"], -1, 1) * answers["value"].to_numpy()
    checked = screening.far_from_the_rest(who, task, question, value)
    flagged = [Flagged(names[each.who], each.n, distance=each.measure) for each in checked if each.flagged]
    return Screening(len(checked), flagged)
