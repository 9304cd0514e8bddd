"""Leaderboards of the systems that wrote the captions."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.report.answer_table import select
from analysis.report.evidence import Evidence
from analysis.report.plain import IfAny, Inline, NotGiven
from analysis.report.standings import MOST_SYSTEMS_TESTED, HoldsFor, Standings, Units, standings
from analysis.report.ties import between_systems, linked_by_people
from analysis.stats.annotator_effects import Residuals
from analysis.stats.estimates import LEVEL, Estimate, ratio
from analysis.stats.judgments import summing
from analysis.stats.scaling import PRIOR_SD, Confounded, Fit, bradley_terry, holm
from analysis.stats.support import FEWEST_IMAGES, Cause
from annotation.vocabulary import A_WINS, B_WINS, RATING, TIE

MOST_SYSTEMS = 1000
NOT_JUDGED = "no answer by a person counts for it, and automatic ties alone are no evidence"
NOT_RATED = "no rating of it counts"
_TALLY = {"wins": A_WINS, "ties": TIE, "losses": B_WINS}
NO_LENGTHS = "the captions' lengths are unknown"


@dataclass(frozen=True)
class System:
    name: str
    score: float | None
    ci95: tuple[float, float] | None
    n: int
    group: int
    reason: IfAny[Cause]


@dataclass
class Pair:
    first: str
    second: str
    comparable: bool
    difference: float | None
    ci95: tuple[float, float] | None
    p_two_sided: float | None
    p_holm: float | None = None
    significant: bool = False
    reason: IfAny[Cause] = None
    #: The first system's wins, ties and losses, if the board is from comparisons.
    tally: Inline[dict[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class NotJudged:
    name: str
    reason: str


@dataclass
class Board:
    systems: list[System]
    pairs: list[Pair]
    resampled: str
    holds_for: HoldsFor
    notes: list[str]
    log_odds_per_doubling: IfAny[Estimate] = None
    method: str = ""
    prior_sd: IfAny[float] = None
    not_judged: list[NotJudged] = field(default_factory=list)


def leaderboards(evidence: Evidence) -> dict[str, Board | NotGiven]:
    """Rank the systems by "comparisons", by those "length_controlled", and by "ratings", where there are any."""
    rated = ratings_of_systems(evidence.answers)
    compared = between_systems(evidence.answers.drop(columns=["annotator", "who", "question"]))
    if len(_names(rated) | _names(compared)) > MOST_SYSTEMS:
        return {"comparisons": NotGiven(f"there are more than {MOST_SYSTEMS:,} systems")}
    boards: dict[str, Board | NotGiven] = {}
    if len(compared):
        boards["comparisons"] = board = _comparison_board(evidence, compared)
        board.not_judged = _not_judged(
            between_systems(evidence.everything[["system_a", "system_b"]]), compared, NOT_JUDGED
        )
        boards["length_controlled"] = _length_controlled(evidence, compared, board.not_judged)
    if len(rated):
        boards["ratings"] = board = _rating_board(evidence, rated)
        board.not_judged = _not_judged(ratings_of_systems(evidence.everything), rated, NOT_RATED)
    return boards


def ratings_of_systems(answers: pd.DataFrame) -> pd.DataFrame:
    task, system = answers["task"].to_numpy(), answers["system_a"].to_numpy()
    return answers[(task == RATING) & (system != "")]


def _names(answers: pd.DataFrame) -> set[str]:
    return {*answers["system_a"].unique(), *answers["system_b"].unique()} - {""}


def _not_judged(known: pd.DataFrame, used: pd.DataFrame, reason: str) -> list[NotJudged]:
    return [NotJudged(name, reason) for name in sorted(_names(known) - _names(used))]


def _comparison_board(
    evidence: Evidence, answers: pd.DataFrame, covariate: np.ndarray | None = None
) -> Board:
    numbers, names = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    systems, outcome = numbers.reshape(2, -1), answers["value"].to_numpy()
    units, by_people = Units.of(answers, evidence.seed), ~answers["automatic"].to_numpy()
    fit = bradley_terry(systems, outcome, units.jackknife, covariate, by_people)
    found = standings(answers, units, fit)
    board = _board(list(names), fit, found, units.name, "Bradley–Terry")
    board.prior_sd = 0 if fit.circle is None else PRIOR_SD
    if fit.group.max():
        board.notes.append(
            f"The systems fall into {fit.group.max() + 1} groups that were never compared with each other. "
            "Scores from different groups are not comparable."
        )
    if board.prior_sd:
        board.notes.append(
            "Some systems never lost to the rest, or never won, so maximum likelihood has no finite solution. "
            f"A weak Gaussian prior (sd {PRIOR_SD:g}) keeps the scores finite. The size of such a gap then "
            "reflects the prior, so it has no interval or test."
        )
    elif covariate is not None:
        slope, n = found.scores[-1], len(answers)
        board.log_odds_per_doubling = Estimate(slope.value, n, "answers", slope.ci95, slope.cause or "")
    counts = Counter(zip(answers["system_a"], answers["system_b"], outcome.tolist(), strict=True))
    counts.update(zip(answers["system_b"], answers["system_a"], (-outcome).tolist(), strict=True))
    for pair in board.pairs:
        pair.tally = {name: counts[pair.first, pair.second, value] for name, value in _TALLY.items()}
    return board


def _length_controlled(
    evidence: Evidence, answers: pd.DataFrame, missing: list[NotJudged]
) -> Board | NotGiven:
    known = linked_by_people(select(answers, (answers["length_a"] > 0) & (answers["length_b"] > 0)))
    if known.empty:
        return NotGiven(NO_LENGTHS)
    try:
        board = _comparison_board(evidence, known, np.log2(known["length_a"] / known["length_b"]).to_numpy())
    except Confounded:
        return NotGiven("length does not vary apart from the system, so the two cannot be told apart")
    board.not_judged = _not_judged(answers, known, NO_LENGTHS) + missing
    return board


def _rating_board(evidence: Evidence, answers: pd.DataFrame) -> Board:
    units = Units.of(answers, evidence.seed)
    names, fit = mean_ratings(answers, units)
    return _board(names, fit, standings(answers, units, fit), units.name, "mean rating")


def mean_ratings(answers: pd.DataFrame, units: Units) -> tuple[list[str], Fit]:
    """Score each system by the mean of its items' mean ratings. Returns the systems' names too."""
    system, names = pd.factorize(answers["system_a"], sort=True)
    _, example, item = np.unique(answers["key"], return_index=True, return_inverse=True)
    by_item, by_system, values = summing(item), summing(system[example]), answers["value"].to_numpy()

    def means(keep: np.ndarray) -> np.ndarray:
        counts = by_item @ keep
        sums = by_system @ (by_item @ (keep * values[:, None]) / np.maximum(counts, 1))
        return ratio(sums, by_system @ (counts > 0).astype(float))

    scores, weights = units.jackknife.each_row(means), 1 / np.bincount(item)[item]
    design, no_penalty = sparse.csr_array(summing(system).T), np.zeros((len(names),) * 2)
    residuals = Residuals(design, weights * (values - scores[0, system]), weights, no_penalty)
    return list(names), Fit(system[None], scores, residuals, group=np.zeros(len(names), dtype=int))


def _board(names: list[str], fit: Fit, found: Standings, unit: str, method: str) -> Board:
    answers, systems = np.bincount(fit.systems.ravel()), []
    for at in found.order:
        score, group = found.scores[at], int(fit.group[at]) + 1
        systems.append(System(names[at], score.value, score.ci95, int(answers[at]), group, score.cause))
    return Board(
        systems, tested_pairs(names, found), unit, found.holds_for, _notes(found, unit), method=method
    )


def tested_pairs(names: list[str], found: Standings) -> list[Pair]:
    """List the differences, with Holm's correction."""
    pairs = [
        Pair(names[a], names[b], gap.value is not None, gap.value, gap.ci95, gap.p_value, reason=gap.cause)
        for (a, b), gap in found.differences.items()
    ]
    tested = [pair for pair in pairs if pair.p_two_sided is not None]
    for pair, adjusted in zip(tested, holm(np.array([pair.p_two_sided for pair in tested])), strict=True):
        pair.p_holm, pair.significant = float(adjusted), bool(adjusted < LEVEL)
    return pairs


def _notes(found: Standings, unit: str) -> list[str]:
    note = f"Intervals and tests resample annotators and {unit}."
    if found.holds_for is not HoldsFor.NEW_ANNOTATORS:
        note = f"Intervals and tests resample {unit}. They hold for {found.holds_for} only."
    if unit != "images":
        note += f" Images are unknown or fewer than {FEWEST_IMAGES}, so the result may not hold on others."
    if len(found.order) > MOST_SYSTEMS_TESTED:
        return [note, f"With more than {MOST_SYSTEMS_TESTED} systems, their pairs are not tested."]
    return [note]
