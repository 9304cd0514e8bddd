"""How far a model agrees with people, beside how far they agree with each other.

`answers` are people's answers to one task, on questions that the model answered. Their column `judged` has the model's
value or marks, and `aligned` has the person's value.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.report.agreement import Estimates, statistics_for
from analysis.report.evidence import Evidence
from analysis.stats import judged_words, standing_in
from analysis.stats.estimates import Estimate
from analysis.stats.judge_intervals import agreement_estimate
from analysis.stats.judged_words import JudgedWords
from analysis.stats.marked_words import MarkedWords
from analysis.stats.resampling import Scale, scale_of
from annotation.vocabulary import SPANS


@dataclass(frozen=True)
class Agreement:
    judge_with_people: Estimates
    between_people: Estimates
    difference: Estimates


@dataclass(frozen=True)
class Measured:
    agreement: Agreement
    #: The model's κ, and that less people's, with intervals that hold for these people only.
    kappa: Estimate
    kappa_difference: Estimate


def measure_agreement(task: str, answers: pd.DataFrame, evidence: Evidence, fewest: int) -> Measured:
    """Measure it on questions that have `fewest` answers from people, as all of these have."""
    names, kappa = _names(task)
    if answers.empty:
        needed = "two answers" if fewest > 1 else "an answer"
        missing = Estimate.undefined(f"none of its questions has {needed} from people")
        none = dict.fromkeys(names, missing)
        return Measured(Agreement(none, none, none), missing, missing)
    jackknife, questions = evidence.jackknife(answers), answers["key"].nunique()
    if task == SPANS:
        judge, people = count_words(answers).agreement(jackknife, fewest)
    else:
        question, value, judged = _values(answers)
        by_question = judged[np.unique(question, return_index=True)[1]]
        measure = statistics_for(task).judge_measure
        judge, people = standing_in.agreement(question, value, by_question, jackknife, measure, fewest)
    # Rounding error must not pass for variation.
    judge, people, difference = judge.round(12), people.round(12), (judge - people).round(12)

    loads = np.bincount(answers["group"])

    def estimates(rows: np.ndarray, scale: Scale | None = None) -> Estimates:
        return {
            name: agreement_estimate(jackknife.resampled(values), loads, questions, scale or scale_of(name))
            for name, values in zip(names, rows.T, strict=True)
        }

    def for_these_people(rows: np.ndarray, scale: Scale) -> Estimate:
        return agreement_estimate(
            jackknife.over_questions(rows[:, names.index(kappa)]), loads, questions, scale
        )

    agreement = Agreement(estimates(judge), estimates(people), estimates(difference, "real"))
    return Measured(agreement, for_these_people(judge, "coefficient"), for_these_people(difference, "real"))


def leads(task: str, answers: pd.DataFrame) -> np.ndarray:
    """Give each answer its lead in the alternative annotator test. Every question has two answers or more."""
    if task == SPANS:
        return count_words(answers).leads()
    return statistics_for(task).judge_measure.leads(*_values(answers))


def count_words(answers: pd.DataFrame) -> JudgedWords:
    _, example, caption = np.unique(answers["key"], return_index=True, return_inverse=True)
    judged = answers["judged"].to_numpy()[example]
    spans = [each.spans for each in (*answers["marks"], *judged)]
    captions = [each.caption for each in judged]
    marks = MarkedWords.of(captions, np.concatenate([caption, np.arange(len(judged))]), spans)
    return JudgedWords.of(marks, len(answers))


def _names(task: str) -> tuple[tuple[str, ...], str]:
    """Name the task's figures, and the κ among them."""
    if task == SPANS:
        return judged_words.NAMES, judged_words.KAPPA
    measure = statistics_for(task).judge_measure
    return measure.names, measure.kappa


def _values(answers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    question = pd.factorize(answers["key"], sort=True)[0]
    return question, answers["aligned"].to_numpy(), answers["judged"].to_numpy(float)
