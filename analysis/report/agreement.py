"""The figures of one task. A new type of task adds a subclass of `TaskStatistics` here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from analysis.report.answer_table import select
from analysis.report.evidence import NOT_PEOPLE, Evidence, are_people
from analysis.report.plain import Inline
from analysis.stats import consensus, pairing, standing_in
from analysis.stats.concordance import Concordance, TieRule, averaged, linear_kappa, outcome_tables
from analysis.stats.estimates import ANNOTATORS, COUPLES, Estimate
from analysis.stats.pooled import pooled_agreement
from analysis.stats.ratings import CoupleRatings
from analysis.stats.reliability import reliabilities
from analysis.stats.resampling import scale_of
from annotation.task_types import TASK_TYPES, Rating
from annotation.vocabulary import TIE

NO_COUPLES = f"no two annotators share {pairing.MIN_SHARED} questions"
NO_TRUTH = "no question's truth is known"
ONE_ANSWER = "the same answer was always given"
NEVER_VARIES = "one side never varies"
TOO_LITTLE_VARIES = "too little varies"
ALL_TIES = "every comparison has a tie"
NOT_CATEGORIES = "the ratings take too many values to be categories"
MOST_CATEGORIES = 101
# When one answer is this common, chance agreement is so high that corrected figures are low and unstable.
SKEWED = 0.8

#: By the statistic's name.
Estimates = dict[str, Estimate]
#: By the statistic's name: its values and how much they rest on, each by jackknife row and couple.
_ByCouple = dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class AnnotatorFigures:
    #: One annotator, or a pair.
    annotators: list[str]
    estimates: Inline[Estimates]


@dataclass(frozen=True)
class RatingFigures:
    between_annotators_ties_as_coin_tosses: Estimates
    inter_rater: Estimates
    mean_against_truth: Estimates


@dataclass(frozen=True)
class ComparisonFigures:
    majority_against_truth: Estimates
    mean_truth_gap: Estimate


@dataclass(frozen=True)
class TaskFigures:
    answers: int
    #: Undefined if the answers are not people's.
    annotators: int | Estimate
    questions: int
    pooled: Inline[Estimates]
    between_annotators: Estimates
    against_truth: Estimates
    against_truth_ties_as_coin_tosses: Estimates
    own: Inline[RatingFigures | ComparisonFigures]
    annotator_pairs: list[AnnotatorFigures]
    each_against_truth: list[AnnotatorFigures]
    mean_seconds: Estimate


def task_statistics(evidence: Evidence, task: str) -> "TaskStatistics":
    return statistics_for(task)(evidence, task)


def statistics_for(task: str) -> type["TaskStatistics"]:
    """Choose the statistics for the task's type."""
    if isinstance(TASK_TYPES[task], Rating):
        return RatingStatistics
    if TASK_TYPES[task].compares:
        return ComparisonStatistics
    raise NotImplementedError(f"The task {task} needs a subclass of TaskStatistics.")


class TaskStatistics(ABC):
    """Works out the figures that every type of task has."""

    #: The pooled coefficients for this type alone: their names in the report and in `analysis.stats`.
    own_pooled: ClassVar[dict[str, str]]
    #: How a model judge's answers are set beside people's.
    judge_measure: ClassVar[standing_in.Measure]

    def __init__(self, evidence: Evidence, task: str) -> None:
        self.evidence, self.answers = evidence, evidence.tasks[task]
        self.judgments = evidence.judgments(task)
        self.jackknife = self.judgments.jackknife
        self.people = are_people(self.answers)
        points = self.judgments.points
        in_quarters = not (4 * points % 1).any()
        self.categorical = len(points) <= (MOST_CATEGORIES if in_quarters else 12)
        self.shared = int((self.judgments.per_question >= 2).sum())
        self.known = int(np.isfinite(self.judgments.truth).sum())
        self.couples = pairing.between_annotators(self.judgments, evidence.seed)
        self.truths = pairing.with_truth(self.judgments)

    @abstractmethod
    def as_comparisons(self, couples: pairing.Pairing) -> pairing.Pairing: ...

    @abstractmethod
    def _between_annotators(self) -> Estimates: ...

    @abstractmethod
    def _own_figures(self) -> RatingFigures | ComparisonFigures: ...

    @abstractmethod
    def _each_couple(self) -> _ByCouple: ...

    def _each_against_truth(self, tables: np.ndarray) -> _ByCouple:
        result = Concordance.of(tables, "dropped")
        return {"same_order": (result.observed_agreement, result.counted)}

    def figures(self) -> TaskFigures:
        truths = self.truths if self.truths.couples else pairing.with_truth(self.judgments, fewest=1)
        compared = self.as_comparisons(truths)
        against = outcome_tables(compared if self.truths.couples else compared.pooled(), self.jackknife)
        return TaskFigures(
            answers=len(self.answers),
            annotators=self.answers["who"].nunique() if self.people else Estimate.undefined(NOT_PEOPLE),
            questions=self.judgments.questions,
            pooled=self.pooled(),
            between_annotators=self._between_annotators(),
            against_truth=self._concordance(truths, against, "dropped"),
            against_truth_ties_as_coin_tosses=self._concordance(truths, against, "coin_toss"),
            own=self._own_figures(),
            annotator_pairs=self._each(self.couples, self._each_couple(), ONE_ANSWER),
            each_against_truth=self._each(self.truths, self._each_against_truth(against), TOO_LITTLE_VARIES),
            mean_seconds=self._seconds(),
        )

    @cached_property
    def comparisons(self) -> pairing.Pairing:
        return self.as_comparisons(self.couples)

    @cached_property
    def pooled_comparisons(self) -> pairing.Pairing:
        """The comparisons of all annotators who share any, taken as one couple's."""
        couples = pairing.between_annotators(self.judgments, self.evidence.seed, pooling=True)
        return self.as_comparisons(couples).pooled()

    @cached_property
    def tables(self) -> np.ndarray:
        return outcome_tables(self.comparisons, self.jackknife)

    def pooled(self) -> Estimates:
        values = pooled_agreement(self.judgments) | reliabilities(self.judgments)
        names = {"observed_agreement": "observed", **self.own_pooled}
        names |= {"fleiss_kappa": "fleiss", "gwet_ac1": "ac1", "split_half": "split_half"}
        # The commonest answer's share of all.
        skew = np.unique(self.judgments.value, return_counts=True)[1].max() / len(self.answers)
        reason = ONE_ANSWER if skew == 1 else TOO_LITTLE_VARIES
        if not self.shared:
            reason = "no question has two answers"
        rows = {key: values[name] for key, name in names.items()}
        figures = self.jackknife.estimates(rows, self.shared, "questions", reason)
        if not self.people:
            figures |= {key: Estimate.undefined(NOT_PEOPLE) for key in ("icc_2_1", "icc_2_k") if key in names}
        if not self.categorical:
            figures |= dict.fromkeys(("fleiss_kappa", "gwet_ac1"), Estimate.undefined(NOT_CATEGORIES))
        if SKEWED <= skew < 1:
            note = f"the answers are skewed: {skew:.0%} are the same, which lowers α and κ; see Gwet's AC1"
            figures |= {key: figures[key].noting(note) for key in ("krippendorff_alpha", "fleiss_kappa")}
        return figures

    def _concordance(self, couples: pairing.Pairing, tables: np.ndarray, ties: TieRule) -> Estimates:
        result = Concordance.of(tables, ties)
        reason = ONE_ANSWER if np.isfinite(result.observed_agreement[0]).any() else ALL_TIES
        return self._averaged(couples, result.figures, result.counted, reason)

    def _averaged(
        self, couples: pairing.Pairing, by_couple: dict[str, np.ndarray], counted: np.ndarray, reason: str
    ) -> Estimates:
        """Average each statistic over the couples. `reason` says why one may have no value."""
        with_truth = couples.members.shape[1] == 1
        if not self.people:
            return dict.fromkeys(by_couple, Estimate.undefined(NOT_PEOPLE))
        if not couples.couples:
            return dict.fromkeys(by_couple, Estimate.undefined(NO_TRUTH if with_truth else NO_COUPLES))
        figures = {}
        for name, values in by_couple.items():
            mean, n = averaged(values, self.jackknife, counted)
            notes = [couples.note]
            if with_truth and not self.truths.couples:
                n = couples.couples
                notes = [f"answers are pooled, as no annotator has {pairing.MIN_SHARED} with a truth"]
            elif 0 < n < couples.couples:
                notes.append(f"it has no value for {couples.couples - n:,} more")
            figure = mean.estimate(n, ANNOTATORS if with_truth else COUPLES, scale_of(name), undefined=reason)
            figures[name] = figure.noting(*notes)
        return figures

    def _each(self, couples: pairing.Pairing, figures: _ByCouple, reason: str) -> list[AnnotatorFigures]:
        """Give each couple its own estimates, over questions alone."""
        if not self.people:
            return []
        sizes, found = np.bincount(couples.couple, minlength=couples.couples), []
        for at, members in enumerate(couples.members):
            estimates = {}
            for name, (values, counts) in figures.items():
                questions = int(counts[0, at] if self.judgments.compared else sizes[at])
                figure = self.jackknife.over_questions(values[:, at], counts[:, at])
                estimates[name] = figure.estimate(questions, "questions", scale_of(name), undefined=reason)
            found.append(AnnotatorFigures([self.evidence.names[who] for who in members], estimates))
        return found

    def _seconds(self) -> Estimate:
        timed = select(self.answers, self.answers["seconds"].notna())
        if timed.empty:
            return Estimate.undefined("no answer was timed")
        return self.evidence.mean_seconds(timed).estimate(timed["who"].nunique(), ANNOTATORS, "positive")


class RatingStatistics(TaskStatistics):
    own_pooled = {"krippendorff_alpha": "alpha_ordinal", "krippendorff_alpha_interval": "alpha_interval"}
    own_pooled |= {name: name for name in ("icc_1_1", "icc_1_k", "icc_2_1", "icc_2_k")}
    judge_measure = standing_in.ON_RATINGS

    @cached_property
    def ratings(self) -> CoupleRatings:
        return CoupleRatings(self.couples, self.jackknife)

    def as_comparisons(self, couples: pairing.Pairing) -> pairing.Pairing:
        return pairing.as_comparisons(couples, self.evidence.seed)

    def _between_annotators(self) -> Estimates:
        return self._concordance(self.comparisons, self.tables, "dropped")

    def _own_figures(self) -> RatingFigures:
        tossed = self._concordance(self.comparisons, self.tables, "coin_toss")
        return RatingFigures(tossed, self.inter_rater(), self._mean_against_truth())

    def inter_rater(self) -> Estimates:
        ratings = self.ratings
        others = {"pearson": ratings.pearson(), "spearman": ratings.spearman()}
        others["observed_agreement"] = ratings.observed_agreement()
        kappas = {"quadratic_kappa": ratings.quadratic_kappa()}
        if self.categorical:
            kappas |= ratings.category_kappas(self.judgments.points)
        figures = dict.fromkeys(("cohen_kappa", "linear_kappa"), Estimate.undefined(NOT_CATEGORIES))
        figures |= self._averaged(self.couples, others, ratings.counts, NEVER_VARIES)
        return figures | self._averaged(self.couples, kappas, ratings.counts, ONE_ANSWER)

    def _mean_against_truth(self) -> Estimates:
        names, truth = ("mae", "pearson", "spearman"), self.judgments.truth
        if not self.known:
            return dict.fromkeys(names, Estimate.undefined(NO_TRUTH))
        known = np.isfinite(truth)
        if not self.people and np.allclose(consensus.question_means(self.judgments)[known], truth[known]):
            return dict.fromkeys(names, Estimate.undefined("the truth is the mean of these same ratings"))
        rows = consensus.mean_against_truth(self.judgments)
        return self.jackknife.estimates(rows, self.known, "items", NEVER_VARIES)

    def _each_couple(self) -> _ByCouple:
        return {"quadratic_kappa": (self.ratings.quadratic_kappa(), self.ratings.counts)}

    def _each_against_truth(self, tables: np.ndarray) -> _ByCouple:
        figures, ratings = super()._each_against_truth(tables), CoupleRatings(self.truths, self.jackknife)
        figures["pearson"] = (ratings.pearson(), ratings.counts)
        figures["mae"] = (ratings.mean_absolute_error(), ratings.counts)
        return figures


class ComparisonStatistics(TaskStatistics):
    own_pooled = {"order_free_alpha": "alpha_order_free", "krippendorff_alpha": "alpha_nominal"}
    judge_measure = standing_in.ON_COMPARISONS

    def as_comparisons(self, couples: pairing.Pairing) -> pairing.Pairing:
        return couples

    def _between_annotators(self) -> Estimates:
        figures = self._concordance(self.couples, self.tables, "kept")
        if TIE in self.judgments.points:
            linear = {"linear_kappa": linear_kappa(self.tables)}
            figures |= self._averaged(self.couples, linear, self.tables.sum((2, 3)), ONE_ANSWER)
        return figures

    def _own_figures(self) -> ComparisonFigures:
        return ComparisonFigures(self._majority_against_truth(), self._mean_truth_gap())

    def _majority_against_truth(self) -> Estimates:
        tables = consensus.majority_tables(self.judgments)
        decided = tables[:, 0, ::2, ::2].sum((1, 2))
        reason = ONE_ANSWER if decided[0] else ALL_TIES
        # A majority jumps when one annotator leaves, which a jackknife cannot follow.
        return {
            name: self.jackknife.over_questions(values[:, 0], decided).estimate(
                int(decided[0]), "questions", scale_of(name), undefined=reason if self.known else NO_TRUTH
            )
            for name, values in Concordance.of(tables, "dropped").figures.items()
        }

    def _mean_truth_gap(self) -> Estimate:
        question = self.judgments.question
        gaps = np.abs(self.judgments.truth[question])
        # Each question counts once, however many answered it.
        weights = np.isfinite(gaps) / self.judgments.per_question[question]
        means = self.jackknife.means(np.nan_to_num(gaps), weights)
        gap = self.jackknife.over_questions(means, self.jackknife.totals(weights))
        return gap.estimate(self.known, "questions", "positive", undefined=NO_TRUTH)

    def _each_couple(self) -> _ByCouple:
        result = Concordance.of(self.tables, "kept")
        return {"order_free_kappa": (result.order_free_kappa, result.counted)}
