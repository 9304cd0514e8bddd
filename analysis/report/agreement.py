"""The figures of one task."""

from functools import cached_property
from typing import Any

import numpy as np

from analysis.report.evidence import NOT_PEOPLE, Evidence, are_people
from analysis.stats import consensus, pairing
from analysis.stats.concordance import Concordance, TieRule, averaged, linear_kappa, outcome_tables
from analysis.stats.estimates import Estimate, ratio
from analysis.stats.pooled import pooled_agreement
from analysis.stats.ratings import CoupleRatings
from analysis.stats.reliability import reliabilities
from analysis.stats.resampling import Scale
from analysis.stats.timing import mean_seconds

NO_COUPLES = f"no two annotators share {pairing.MIN_SHARED} questions"
NO_TRUTH = "no question's truth is known"
ONE_ANSWER = "the same answer was always given"
NEVER_VARIES = "one side never varies"
ALL_TIES = "every comparison has a tie"
NOT_CATEGORIES = "the ratings take too many values to be categories"
MOST_CATEGORIES = 101
# When one answer is this common, chance agreement is so high that corrected figures are low and unstable.
SKEWED = 0.8

Figures = dict[str, Estimate]


class TaskFigures:
    def __init__(self, evidence: Evidence, task: str) -> None:
        self.evidence, self.answers = evidence, evidence.of(task)
        self.judgments = evidence.judgments(task)
        self.jackknife, self.people = self.judgments.jackknife, are_people(self.answers)
        self.compared = self.judgments.compared
        self.has_ties = self.compared and 0 in self.judgments.points
        points = self.judgments.points
        self.categorical = len(points) <= MOST_CATEGORIES and (
            len(points) <= 12 or not (4 * points % 1).any()
        )
        self.shared = int((self.judgments.per_question >= 2).sum())
        self.known = int(np.isfinite(self.judgments.truth).sum())
        self.couples = pairing.between_annotators(self.judgments, evidence.seed)
        self.truths = pairing.with_truth(self.judgments)

    def figures(self) -> dict[str, Any]:
        truths = self.truths
        if not truths.couples and self.known:
            truths = pairing.with_truth(self.judgments, fewest=1)
        against = self._tables(truths)
        return {
            "answers": len(self.answers),
            "annotators": self.answers["who"].nunique() if self.people else Estimate.undefined(NOT_PEOPLE),
            "questions": self.judgments.questions,
            **self.pooled(),
            "between_annotators": self.between_annotators(),
            "against_truth": self._concordance(truths, against, "dropped"),
            "against_truth_ties_as_coin_tosses": self._concordance(truths, against, "coin_toss"),
            **(self._of_comparisons() if self.compared else self._of_ratings()),
            "annotator_pairs": self._each_couple(),
            "each_against_truth": self._each_against_truth(against),
            "mean_seconds": self._seconds(),
        }

    @cached_property
    def comparisons(self) -> pairing.Pairing:
        return self._as_comparisons(self.couples)

    @cached_property
    def tables(self) -> np.ndarray:
        return outcome_tables(self.comparisons, self.jackknife)

    @cached_property
    def ratings(self) -> CoupleRatings:
        return CoupleRatings(self.couples, self.jackknife)

    def pooled(self) -> Figures:
        values = pooled_agreement(self.judgments) | reliabilities(self.judgments)
        names = {"observed_agreement": "observed"}
        if self.compared:
            names |= {"order_free_alpha": "alpha_order_free", "krippendorff_alpha": "alpha_nominal"}
        else:
            names |= {"krippendorff_alpha": "alpha_ordinal", "krippendorff_alpha_interval": "alpha_interval"}
            names |= {name: name for name in ("icc_1_1", "icc_1_k", "icc_2_1", "icc_2_k")}
        names |= {"fleiss_kappa": "fleiss", "gwet_ac1": "ac1", "split_half": "split_half"}
        same = np.ptp(self.judgments.value) == 0
        reason = (
            "no question has two answers" if not self.shared else ONE_ANSWER if same else "too little varies"
        )
        figures = {
            key: self.jackknife.resampled(values[name]).estimate(
                self.shared, "questions", _scale(key), undefined=reason
            )
            for key, name in names.items()
        }
        if not self.compared and not self.people:
            figures |= dict.fromkeys(("icc_2_1", "icc_2_k"), Estimate.undefined(NOT_PEOPLE))
        if not self.categorical:
            figures |= dict.fromkeys(("fleiss_kappa", "gwet_ac1"), Estimate.undefined(NOT_CATEGORIES))
        commonest = np.unique(self.judgments.value, return_counts=True)[1].max() / len(self.answers)
        if SKEWED <= commonest < 1:
            note = (
                f"the answers are skewed: {commonest:.0%} are the same, which lowers α and κ; see Gwet's AC1"
            )
            figures |= {key: figures[key].noting(note) for key in ("krippendorff_alpha", "fleiss_kappa")}
        return figures

    def between_annotators(self) -> Figures:
        figures = self._concordance(self.comparisons, self.tables, "kept" if self.compared else "dropped")
        if self.has_ties:
            figures["linear_kappa"] = self._averaged(
                self.couples, "linear_kappa", linear_kappa(self.tables), self.tables.sum((2, 3))
            )
        return figures

    def inter_rater(self) -> Figures:
        ratings, points = self.ratings, self.judgments.points
        values = {
            "pearson": ratings.pearson(),
            "spearman": ratings.spearman(),
            "observed_agreement": ratings.observed_agreement(),
            "quadratic_kappa": ratings.quadratic_kappa(),
        }
        if self.categorical:
            values["cohen_kappa"], values["linear_kappa"] = ratings.plain_and_linear_kappa(points)
        figures = {
            name: self._averaged(
                self.couples, name, each, ratings.counts, ONE_ANSWER if "kappa" in name else NEVER_VARIES
            )
            for name, each in values.items()
        }
        return dict.fromkeys(("cohen_kappa", "linear_kappa"), Estimate.undefined(NOT_CATEGORIES)) | figures

    def _of_ratings(self) -> dict[str, Any]:
        known = np.isfinite(self.judgments.truth)
        reason = NO_TRUTH if not self.known else ""
        means = consensus.question_means(self.judgments)
        if self.known and not self.people and np.allclose(means[known], self.judgments.truth[known]):
            reason = "the truth is the mean of these same ratings"
        mean = dict.fromkeys(("mae", "pearson", "spearman"), Estimate.undefined(reason))
        if not reason:
            mean = {
                name: self.jackknife.resampled(each).estimate(
                    self.known, "items", _scale(name), undefined=NEVER_VARIES
                )
                for name, each in consensus.mean_against_truth(self.judgments).items()
            }
        return {
            "between_annotators_ties_as_coin_tosses": self._concordance(
                self.comparisons, self.tables, "coin_toss"
            ),
            "inter_rater": self.inter_rater(),
            "mean_against_truth": mean,
        }

    def _of_comparisons(self) -> dict[str, Any]:
        tables = consensus.majority_tables(self.judgments)
        decided = tables[:, 0, ::2, ::2].sum((1, 2))
        reason = NO_TRUTH if not self.known else ONE_ANSWER if decided[0] else ALL_TIES
        # A majority jumps when one annotator leaves, which a jackknife cannot follow.
        majority = {
            name: self.jackknife.over_questions(values[:, 0], decided).estimate(
                int(decided[0]), "questions", _scale(name), undefined=reason
            )
            for name, values in Concordance.of(tables, "dropped").figures.items()
        }
        judged = self.judgments
        gaps = np.abs(judged.truth[judged.question])
        # Each question counts once, however many answered it.
        weights = np.isfinite(gaps) / judged.per_question[judged.question]
        total, count = (
            self.jackknife.sums(0 * judged.question, 1, each)
            for each in (np.nan_to_num(gaps) * weights, weights)
        )
        gap = self.jackknife.over_questions(ratio(total, count)[:, 0], count[:, 0])
        return {
            "majority_against_truth": majority,
            "mean_truth_gap": gap.estimate(self.known, "questions", "positive", undefined=NO_TRUTH),
        }

    def _as_comparisons(self, couples: pairing.Pairing) -> pairing.Pairing:
        return couples if self.compared else pairing.as_comparisons(couples, self.evidence.seed)

    def _tables(self, truths: pairing.Pairing) -> np.ndarray:
        comparisons = self._as_comparisons(truths)
        return outcome_tables(comparisons if self.truths.couples else comparisons.pooled(), self.jackknife)

    def _concordance(self, couples: pairing.Pairing, tables: np.ndarray, ties: TieRule) -> Figures:
        result = Concordance.of(tables, ties)
        reason = ONE_ANSWER if np.isfinite(result.observed_agreement[0]).any() else ALL_TIES
        return {
            name: self._averaged(couples, name, values, result.counted, reason)
            for name, values in result.figures.items()
        }

    def _averaged(
        self,
        couples: pairing.Pairing,
        name: str,
        values: np.ndarray,
        counted: np.ndarray,
        reason: str = ONE_ANSWER,
    ) -> Estimate:
        between = couples.members.shape[1] == 2
        if not self.people:
            return Estimate.undefined(NOT_PEOPLE)
        if not couples.couples:
            return Estimate.undefined(NO_COUPLES if between else NO_TRUTH)
        (mean, n), note = averaged(values, self.jackknife, counted), couples.note
        if not between and not self.truths.couples:
            n, note = (
                couples.couples,
                f"answers are pooled, as no annotator has {pairing.MIN_SHARED} with a truth",
            )
        elif 0 < n < couples.couples:
            note = "; ".join(filter(None, (note, f"it has no value for {couples.couples - n:,} more")))
        return mean.estimate(
            n, "pairs of annotators" if between else "annotators", _scale(name), undefined=reason
        ).noting(note)

    def _each(
        self, couples: pairing.Pairing, figures: dict[str, tuple[np.ndarray, np.ndarray]], reason: str
    ) -> list[dict[str, Any]]:
        """Each figure comes with what it rests on, by row and couple."""
        if not self.people:
            return []
        sizes = np.bincount(couples.couple, minlength=couples.couples)
        return [
            {"annotators": [self.evidence.names[who] for who in members]}
            | {
                name: self.jackknife.over_questions(values[:, at], counts[:, at]).estimate(
                    int(counts[0, at] if self.compared else sizes[at]),
                    "questions",
                    _scale(name),
                    undefined=reason,
                )
                for name, (values, counts) in figures.items()
            }
            for at, members in enumerate(couples.members)
        ]

    def _each_couple(self) -> list[dict[str, Any]]:
        if self.compared:
            result = Concordance.of(self.tables, "kept")
            return self._each(
                self.couples, {"order_free_kappa": (result.order_free_kappa, result.counted)}, ONE_ANSWER
            )
        figures = {"quadratic_kappa": (self.ratings.quadratic_kappa(), self.ratings.counts)}
        return self._each(self.couples, figures, ONE_ANSWER)

    def _each_against_truth(self, tables: np.ndarray) -> list[dict[str, Any]]:
        result = Concordance.of(tables, "dropped")
        figures = {"same_order": (result.observed_agreement, result.counted)}
        if not self.compared:
            ratings = CoupleRatings(self.truths, self.jackknife)
            figures["pearson"] = (ratings.pearson(), ratings.counts)
            figures["mae"] = (ratings.mean_absolute_error(), ratings.counts)
        return self._each(self.truths, figures, "too little varies")

    def _seconds(self) -> Estimate:
        timed = self.answers[self.answers["seconds"].notna()]
        if timed.empty:
            return Estimate.undefined("no answer was timed")
        mean = mean_seconds(
            timed["who"].to_numpy(), timed["seconds"].to_numpy(), self.evidence.jackknife(timed)
        )
        return mean.estimate(timed["who"].nunique(), "annotators", "positive")


def _scale(name: str) -> Scale:
    if name in ("icc_1_k", "icc_2_k", "split_half"):
        return "reliability"
    return (
        "proportion"
        if name in ("observed_agreement", "same_order")
        else "positive"
        if name == "mae"
        else "coefficient"
    )
