"""The verdict on every two systems: better, level or open. It may be read at any time."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.report.evidence import Evidence, are_people
from analysis.report.plain import IfAny
from analysis.report.standings import Units, support
from analysis.report.systems import mean_ratings, ratings_of_systems
from analysis.report.ties import between_systems
from analysis.stats.anytime import Decisions, decide, win_rate_intervals
from analysis.stats.contrasts import Contrasts, Uncertainty, Variance
from analysis.stats.gaps import Comparisons, Gaps, fit_gaps
from analysis.stats.support import FEWEST_FOR_A_VERDICT, Cause, withheld
from annotation.leaderboard.captions import every_pair
from annotation.vocabulary import BETTER, LEVEL, MOST_SYSTEMS, UNDECIDED

#: The kind of answers that verdicts rest on, which decides what a win rate means.
Source = Literal["comparisons", "ratings", "spans"]


@dataclass(frozen=True)
class Verdict:
    #: The one with the higher score.
    first: str
    second: str
    #: "better", "level" or "open".
    verdict: str
    #: The first's, with a tie as half a win. None if the two were never compared, even through others.
    win_rate: float | None
    ci95: tuple[float, float] | None
    #: Why the pair can have no verdict yet.
    reason: IfAny[str] = None


def system_verdicts(evidence: Evidence, margin: float, also: Iterable[str] = ()) -> list[Verdict]:
    """Give the verdicts from the comparisons, or else from the ratings. `also` names systems with no answer."""
    found = system_gaps(evidence, also)
    return [] if found is None else verdicts(*found, decide(found[1], margin))


def verdicts_from(evidence: Evidence) -> Source:
    only_rated = between_systems(evidence.answers).empty and not ratings_of_systems(evidence.answers).empty
    return "ratings" if only_rated else "comparisons"


def system_gaps(evidence: Evidence, also: Iterable[str] = ()) -> tuple[list[str], Gaps] | None:
    """Return the systems' names and their gaps, unless they are fewer than two or too many."""
    if verdicts_from(evidence) == "ratings":
        rated = ratings_of_systems(evidence.answers)
        if not 1 < rated["system_a"].nunique() <= MOST_SYSTEMS:
            return None
        return rating_gaps(rated, Units.of(rated, evidence.seed))
    compared = between_systems(evidence.answers)
    names = sorted({*compared["system_a"].unique(), *compared["system_b"].unique(), *also})
    if not 1 < len(names) <= MOST_SYSTEMS:
        return None
    comparisons = as_comparisons(compared, names)
    del compared  # a copy of the answers, which the fit does not need
    return names, fit_gaps(comparisons)


def as_comparisons(compared: pd.DataFrame, names: Sequence[str]) -> Comparisons:
    """Make arrays of the evidence's comparisons between systems."""
    systems = np.array([pd.Index(names).get_indexer(compared[side]) for side in ("system_a", "system_b")])
    who, codes = pd.factorize(compared["annotator"])
    annotator = np.where(compared["automatic"], -1, annotator_numbers(codes)[who])
    images = Units.of(compared, seed=0).numbers if len(compared) else systems[:1]
    outcome = compared["value"].to_numpy()
    return Comparisons(len(names), systems, outcome, annotator, images, are_people(compared))


def annotator_numbers(codes: Iterable[str]) -> np.ndarray:
    """Number annotators by their codes alone, so that a study and its export merge them into the same groups."""
    return np.array([zlib.crc32(code.encode(errors="replace")) for code in codes], dtype=np.int64)


def verdicts(names: Sequence[str], gaps: Gaps, decisions: Decisions) -> list[Verdict]:
    """List the pairs, those of the best system first."""
    pairs = every_pair(len(names))
    is_compared = np.isin(np.arange(len(names)), pairs[:, gaps.causes != Cause.NOT_COMPARABLE])
    place = np.argsort(np.lexsort((-gaps.scores.round(9), ~is_compared)))
    first, second = np.where(place[pairs[0]] < place[pairs[1]], pairs, pairs[::-1]).tolist()
    words = np.where(decisions.better, BETTER, np.where(decisions.level, LEVEL, UNDECIDED)).tolist()
    rates, (low, high) = expit(np.abs(gaps.gap)).tolist(), win_rate_intervals(gaps).tolist()

    def verdict(at: int) -> Verdict:
        cause = gaps.causes[at]
        rate = None if cause is Cause.NOT_COMPARABLE else rates[at]
        interval = None if cause else (low[at], high[at])
        return Verdict(names[first[at]], names[second[at]], words[at], rate, interval, cause)

    return [verdict(at) for at in np.lexsort((place[second], place[first])).tolist()]


def rating_gaps(rated: pd.DataFrame, units: Units) -> tuple[list[str], Gaps]:
    """Test the differences of mean ratings, rescaled to the log odds that one system's rating is the higher."""
    names, fit = mean_ratings(rated, units)
    count, contrasts = len(names), Contrasts(len(names), *every_pair(len(names)))
    uncertainty, causes, _ = support(rated, units, fit, contrasts)
    ratings = np.bincount(fit.systems[0])
    causes = withheld(causes, contrasts.fewest(ratings) < FEWEST_FOR_A_VERDICT, Cause.TOO_EARLY)
    scale = _log_odds_per_point(rated["value"])
    parts = (Variance(scale**2 * each.value, each.freedom) for each in vars(uncertainty[count:]).values())
    scores = scale * fit.parameters[0]
    return names, Gaps(
        scores=scores,
        gap=contrasts.of(scores)[count:],
        # A comparison is worth one rating of each.
        model_variance=2 / ratings[contrasts.first] + 2 / ratings[contrasts.second],
        direct=np.zeros(len(contrasts.first)),
        uncertainty=Uncertainty(*parts),
        causes=causes[count:],
    )


def _log_odds_per_point(ratings: pd.Series) -> float:
    """Find what a point on the scale is worth, from the share of all ratings that it lifts a rating past."""
    if ratings.nunique() < 2:
        return 1.0
    # At one half, log odds rise four times as fast as the chance.
    return 4 * ratings.rank(pct=True).cov(ratings) / ratings.var()
