"""The figures of one task."""

from typing import Any

import numpy as np

from analysis.report.evidence import Evidence, are_people
from analysis.stats import pairing
from analysis.stats.concordance import Concordance, TieRule, averaged, outcome_tables
from analysis.stats.estimates import Estimate
from analysis.stats.pooled import pooled_agreement
from analysis.stats.ratings import CoupleRatings
from analysis.stats.timing import mean_seconds

NOT_PEOPLE = "the columns of ratings are not people"
NO_COUPLES = f"no two annotators share {pairing.MIN_SHARED} questions"
ONE_ANSWER = "the same answer was always given"


class TaskFigures:
    def __init__(self, evidence: Evidence, task: str) -> None:
        self.evidence, self.answers = evidence, evidence.of(task)
        self.judgments = evidence.judgments(task)
        self.jackknife, self.people = self.judgments.jackknife, are_people(self.answers)
        self.couples = pairing.between_annotators(self.judgments, evidence.seed)
        self.truths = pairing.with_truth(self.judgments)

    def figures(self) -> dict[str, Any]:
        compared = self.judgments.compared
        figures = {
            "answers": len(self.answers),
            "annotators": self.answers["who"].nunique() if self.people else None,
            "questions": self.judgments.questions,
            **self._pooled(),
            "between_annotators": self._concordance(self.couples, "kept" if compared else "dropped"),
            "against_truth": self._concordance(self.truths, "dropped"),
            "mean_seconds": self._seconds(),
        }
        if not compared:
            ratings = CoupleRatings(self.couples, self.jackknife)
            figures["inter_rater"] = {
                "pearson": self._averaged(
                    self.couples, ratings.pearson(), "an annotator's ratings never vary"
                ),
                "spearman": self._averaged(
                    self.couples, ratings.spearman(), "an annotator's ratings never vary"
                ),
            }
        return figures

    def _pooled(self) -> dict[str, Estimate]:
        values, n = pooled_agreement(self.judgments), int((self.judgments.per_question >= 2).sum())
        names = {"krippendorff_alpha": "alpha_nominal"}
        if not self.judgments.compared:
            names = {"krippendorff_alpha": "alpha_ordinal", "krippendorff_alpha_interval": "alpha_interval"}
        reason = ONE_ANSWER if n else "no question has two answers"
        return {
            key: self.jackknife.resampled(values[name]).estimate(
                n, "questions", "coefficient", undefined=reason
            )
            for key, name in names.items()
        }

    def _concordance(self, couples: pairing.Pairing, ties: TieRule) -> dict[str, Estimate]:
        if not self.judgments.compared:
            couples = pairing.as_comparisons(couples, self.evidence.seed)
        result = Concordance.of(outcome_tables(couples, self.jackknife), ties)
        reason = (
            ONE_ANSWER if np.isfinite(result.observed_agreement[0]).any() else "every comparison has a tie"
        )
        return {
            name: self._averaged(couples, values, reason, proportion=name == "observed_agreement")
            for name, values in vars(result).items()
        }

    def _averaged(
        self, couples: pairing.Pairing, values: np.ndarray, undefined: str, *, proportion: bool = False
    ) -> Estimate:
        between = couples.members.shape[1] == 2
        if not self.people:
            return Estimate.undefined(NOT_PEOPLE)
        if not couples.couples:
            few = f"no annotator answered {pairing.MIN_SHARED} questions whose truth is known"
            return Estimate.undefined(NO_COUPLES if between else few)
        mean, n = averaged(values, self.jackknife)
        of, scale = (
            "pairs of annotators" if between else "annotators",
            "proportion" if proportion else "coefficient",
        )
        return mean.estimate(n, of, scale, undefined=undefined).noting(couples.note)  # type: ignore[arg-type]

    def _seconds(self) -> Estimate:
        timed = self.answers[self.answers["seconds"].notna()]
        if timed.empty:
            return Estimate.undefined("no answer was timed")
        mean = mean_seconds(
            timed["who"].to_numpy(), timed["seconds"].to_numpy(), self.evidence.jackknife(timed)
        )
        return mean.estimate(timed["who"].nunique(), "annotators", "positive")
