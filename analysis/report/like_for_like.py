"""The test that Hypothesis 2 rests on: both tasks' agreement on the same pairs of items, with no tie in either."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.report.agreement import ALL_TIES, TaskStatistics
from analysis.stats import tie_free
from analysis.stats.consensus import mean_against_truth, question_means
from analysis.stats.difficulty import matching_weights
from analysis.stats.estimates import Estimate
from analysis.stats.judgments import linked
from analysis.stats.pairing import Pairing, every_two
from analysis.stats.rated_pairs import Terms, compared_terms, rated_terms
from analysis.stats.reliability import reliabilities
from analysis.stats.resampling import Jackknife, Resampled
from analysis.stats.t_test import cautious_test, two_way_test
from annotation.task_types import TASK_TYPES
from annotation.vocabulary import AUDIT, RANDOM

FEWEST_PAIRS, FEWEST_PEOPLE, _MOST_PAIRS = 10, 3, 20_000
# Below this correlation with what raters see, equal gaps in truth do not make picked pairs and others equally hard.
_EXACT_TRUTH = 0.9
# How ties would have broken is estimated under a model. A verdict leaves room for that to be wrong by this share
# of the distance between dropping ties and tossing a coin for them.
TIE_ALLOWANCE = 0.1
ONLY_A_BOUND = (
    "the rated items are on different images, which differ more than the captions of one image do, "
    "so the true gain may be higher"
)


class Basis(StrEnum):
    """Which pairs of rated items are set beside the compared pairs."""

    SAME_PAIRS = "the same pairs"
    MATCHED = "pairs with the same gaps in truth"
    RANDOM_PAIRS = "random pairs"


class Untestable(Exception):
    """The design allows no like-for-like test. The message says why."""


@dataclass(frozen=True)
class LikeForLike:
    basis: Basis
    rating_kappa: Estimate
    comparison_kappa: Estimate
    kappa_gain: Estimate
    p_two_sided: float | None
    #: The interval's lower end, which holds even where the interval is withheld.
    gain_at_least: float
    #: The interval must lie above the second of these to show the hypothesis, or below the first to contradict it.
    allowance: tuple[float, float]

    @property
    def shown(self) -> bool:
        return self.gain_at_least > self.allowance[1]

    @property
    def contradicted(self) -> bool:
        return self.kappa_gain.ci95 is not None and self.kappa_gain.ci95[1] < self.allowance[0]


@dataclass(frozen=True)
class _Pairs:
    basis: Basis
    rated: Terms
    compared: Terms
    #: See `tie_free.separation`.
    separation: float = 0.0
    #: Leaves out the answers of both tasks together, where they fall into separate sets of items.
    joint: Jackknife | None = None
    flatters_ratings: bool = False


def like_for_like(
    rating: TaskStatistics, comparing: TaskStatistics, any_two_rated: Pairing
) -> tuple[LikeForLike, Resampled]:
    """Test whether comparisons agree more, and return the resampled gain too.

    `any_two_rated` has each couple of raters' comparisons of every two items.
    """
    raters, comparers = (set(task.answers["who"]) for task in (rating, comparing))
    if min(len(raters), len(comparers)) < FEWEST_PEOPLE:
        raise Untestable(f"it needs {FEWEST_PEOPLE} annotators or more in each task")
    questions = _compared_questions(rating, comparing)
    pairs = _same_pairs(rating, comparing, questions) or _similar_pairs(
        rating, comparing, questions, any_two_rated
    )
    rating_jackknife = pairs.joint or rating.jackknife
    comparing_jackknife = pairs.joint or comparing.jackknife
    rated, compared = pairs.rated.outcomes(rating_jackknife), pairs.compared.outcomes(comparing_jackknife)
    if not np.isfinite([rated.kappa_ties_dropped[0], compared.kappa_ties_dropped[0]]).all():
        raise Untestable(f"in one of the tasks, {ALL_TIES}")
    rating_rows = tie_free.ratings_kappa(rated, pairs.rated.bias_variance(rating_jackknife), pairs.separation)
    comparison_rows = tie_free.comparisons_kappa(compared, tie_free.on_all_pairs, pairs.separation)
    rating_kappa = rating_jackknife.resampled(rating_rows, rated.total)
    comparison_kappa = comparing_jackknife.resampled(comparison_rows, compared.total)
    if pairs.joint:
        gain = pairs.joint.resampled(comparison_rows - rating_rows, compared.total)
    else:
        gain = comparison_kappa - rating_kappa
    annotators = len(raters | comparers)
    # Where different people did the two tasks, their own noise is a large part of the gain.
    different_people = len(raters & comparers) < annotators / 2
    test = cautious_test(gain, annotators - 1) if different_people else two_way_test(gain)
    if test is None:
        raise Untestable("there are too few answers, or they vary too little")

    low, high = np.clip(test.ci95, -2, 2).tolist()
    estimate = Estimate(test.value, annotators, "annotators", (low, high))
    result = LikeForLike(
        basis=pairs.basis,
        rating_kappa=rating_kappa.estimate(annotators, "annotators", "coefficient"),
        comparison_kappa=comparison_kappa.estimate(annotators, "annotators", "coefficient"),
        kappa_gain=replace(estimate, ci95=None, reason=ONLY_A_BOUND) if pairs.flatters_ratings else estimate,
        p_two_sided=None if pairs.flatters_ratings else test.p_two_sided,
        gain_at_least=low,
        allowance=_allowance(rated, compared, comparison_kappa.value, pairs.separation),
    )
    return result, gain


def _allowance(
    rated: tie_free.Outcomes, compared: tie_free.Outcomes, comparison_kappa: float, separation: float
) -> tuple[float, float]:
    """Return the lowest and the highest gain that the treatment of ties could give where there is none."""
    apart = max(abs(each.kappa_ties_dropped[0] - each.kappa_coin_tosses[0]) for each in (rated, compared))
    room = TIE_ALLOWANCE * apart
    # What it means that two people both tie a comparison is not known, so a verdict must hold either way.
    without_them = tie_free.comparisons_kappa(compared, tie_free.without_shared_ties, separation)[0]
    from_shared_ties = comparison_kappa - without_them
    return float(min(from_shared_ties, 0) - room), float(max(from_shared_ties, 0) + room)


def _compared_questions(rating: TaskStatistics, comparing: TaskStatistics) -> pd.DataFrame:
    """List the comparisons with two answers or more. `a` and `b` are their items' rating questions, or -1."""
    rating_question = pd.Series(rating.judgments.question, index=rating.answers["item_a"].to_numpy())
    rating_question = rating_question[rating_question.index.duplicated()].drop_duplicates()
    questions = comparing.answers.assign(number=comparing.judgments.question)
    questions = questions[questions.duplicated("number")].drop_duplicates("number")
    a, b = (questions[item].map(rating_question).fillna(-1).astype(int) for item in ("item_a", "item_b"))
    return questions.assign(a=a, b=b)


def _same_pairs(rating: TaskStatistics, comparing: TaskStatistics, questions: pd.DataFrame) -> _Pairs | None:
    """Use the comparisons whose items were both rated twice, unless those are only a few of them."""
    both_rated = questions[(questions["a"] >= 0) & (questions["b"] >= 0)]
    if len(both_rated) < max(FEWEST_PAIRS, len(questions) / 4):
        return None
    seed = rating.evidence.seed
    rated = rated_terms(rating.judgments, both_rated["a"].to_numpy(), both_rated["b"].to_numpy(), seed)
    compared = compared_terms(comparing.judgments, both_rated["number"].to_numpy(), seed)
    if joint := _joint_jackknife(rating, comparing, both_rated):
        # The joint jackknife has the comparisons after the ratings.
        compared = replace(compared, answers=tuple(each + len(rating.answers) for each in compared.answers))
    means = question_means(rating.judgments)
    rated_gaps = means[both_rated["a"]] - means[both_rated["b"]]
    # Error in the truth or in the ratings can only blur the separation.
    separation = max(tie_free.separation(gaps) for gaps in (rated_gaps, compared.truth))
    return _Pairs(Basis.SAME_PAIRS, rated, compared, separation, joint)


def _joint_jackknife(
    rating: TaskStatistics, comparing: TaskStatistics, questions: pd.DataFrame
) -> Jackknife | None:
    """Leave out whole sets of items that these questions or an image connect, if no set is large."""
    answers = pd.concat([rating.answers, comparing.answers])
    items = rating.judgments.questions
    image = np.empty(items, dtype=int)
    image[rating.judgments.question] = rating.answers["image_number_a"]
    with_image = np.flatnonzero(image >= 0)
    nodes = items + image.max() + 1
    part = linked(np.r_[questions["a"], with_image], np.r_[questions["b"], items + image[with_image]], nodes)
    part_of_pair = part[questions["a"]]
    if np.bincount(part_of_pair).max() > len(questions) / FEWEST_PAIRS:
        return None
    unused = nodes
    part_of_question = np.full(comparing.judgments.questions, unused)
    part_of_question[questions["number"]] = part_of_pair
    part_of_item = np.where(np.isin(part, part_of_pair), part, unused)
    units = np.r_[part_of_item[rating.judgments.question], part_of_question[comparing.judgments.question]]
    return Jackknife(answers["group"].to_numpy(), units, rating.evidence.seed)


def _similar_pairs(
    rating: TaskStatistics, comparing: TaskStatistics, questions: pd.DataFrame, any_two_rated: Pairing
) -> _Pairs:
    """Use other pairs of rated items, where there is reason to think them as hard as the compared ones."""
    if len(questions) < FEWEST_PAIRS:
        raise Untestable(f"fewer than {FEWEST_PAIRS} comparisons have two answers")
    compared = compared_terms(comparing.judgments, questions["number"].to_numpy(), rating.evidence.seed)
    on_one_image = TASK_TYPES[comparing.answers["task"].iloc[0]].one_image
    within_images = _rated_within_images(rating) if on_one_image else None
    rated = within_images or _rated_across_images(rating, any_two_rated)
    flatters_ratings = on_one_image and within_images is None

    drawn_at_random = pd.concat([rating.answers["origin"], questions["origin"]]).isin([RANDOM, AUDIT]).all()
    if np.isfinite(compared.truth).mean() >= 0.5 and np.isfinite(rated.truth).any():
        if not drawn_at_random and _look_picked(questions, rated) and _truth_is_rough(rating):
            raise Untestable(
                "the compared pairs were easier than the rated ones, and the truth is too rough to allow for that. "
                "Have the compared items rated too"
            )
        rated, compared = _matched_by_truth(rated, compared)
        separation = tie_free.separation(compared.truth[compared.weight > 0])
        return _Pairs(Basis.MATCHED, rated, compared, separation, flatters_ratings=flatters_ratings)
    share_items = ((questions["a"] >= 0) | (questions["b"] >= 0)).mean() >= 0.5
    if not (drawn_at_random or share_items):
        raise Untestable(
            "the two tasks have different items whose truth is unknown, so one may simply have been easier. "
            "Have the compared items rated too"
        )
    return _Pairs(Basis.RANDOM_PAIRS, rated, compared, flatters_ratings=flatters_ratings)


def _look_picked(questions: pd.DataFrame, rated: Terms) -> bool:
    """Say whether the compared pairs' gaps in truth are clearly wider than the rated pairs'."""
    gaps = (questions["truth_a"] - questions["truth_b"]).abs()
    return bool(gaps.mean() - 2 * gaps.sem() > np.nanmean(np.abs(rated.truth)))


def _truth_is_rough(rating: TaskStatistics) -> bool:
    """Say whether the truth and the mean ratings correlate poorly, once the raters' noise is allowed for."""
    correlation = mean_against_truth(rating.judgments)["pearson"][0]
    reliability = reliabilities(rating.judgments)["split_half"][0]
    return not (reliability > 0 and correlation >= _EXACT_TRUTH * np.sqrt(reliability))


def _rated_within_images(rating: TaskStatistics) -> Terms | None:
    """Pair the rated captions of each image, if enough images have two that were each rated twice."""
    items = rating.answers.assign(number=rating.judgments.question)
    items = items[items.duplicated("number") & (items["image_number_a"] >= 0)].drop_duplicates("number")
    items = items[items.duplicated("image_number_a", keep=False)].sort_values("image_number_a")
    if items["image_number_a"].nunique() < FEWEST_PAIRS:
        return None
    one, other, _ = every_two(pd.factorize(items["image_number_a"])[0], rating.evidence.seed)
    number = items["number"].to_numpy()
    some = np.random.default_rng(rating.evidence.seed).permutation(len(one))[:_MOST_PAIRS]
    return rated_terms(rating.judgments, number[one[some]], number[other[some]], rating.evidence.seed)


def _rated_across_images(rating: TaskStatistics, pairs: Pairing) -> Terms:
    image = rating.answers["image_number_a"].to_numpy()
    first, second = image[pairs.answers[0]], image[pairs.answers[1]]
    apart = (first != second) | (first < 0)
    if not apart.any():
        raise Untestable("no two annotators rated the same two items on different images")
    return Terms(pairs.first, pairs.second, pairs.answers, pairs.truth, weight=apart.astype(float))


def _matched_by_truth(rated: Terms, compared: Terms) -> tuple[Terms, Terms]:
    """Weight the rated pairs to the compared pairs' gaps in truth, in bands over the range of those."""
    compared_gaps, rated_gaps = np.abs(compared.truth), np.abs(rated.truth)
    least, greatest = np.nanmin(compared_gaps), np.nanmax(compared_gaps)
    usable = (rated.weight > 0) & (rated_gaps > least - 1e-6) & (rated_gaps < greatest + 1e-6)
    usable_gaps = np.where(usable, rated_gaps - least, np.nan)
    compared_weights, rated_weights = matching_weights(compared_gaps - least, usable_gaps)
    if compared_weights.mean() < 0.25:
        raise Untestable("the two tasks have few gaps in truth alike")
    return replace(rated, weight=rated_weights), replace(compared, weight=compared_weights)
