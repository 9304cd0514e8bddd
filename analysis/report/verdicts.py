"""A hypothesis's verdict, and its advice on how large a study of ratings against comparisons must be."""

from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from analysis.report.prose import plural
from analysis.stats.power import POWER, Size

# A task is dense if its annotators answered this share of its questions, on average.
_DENSE = 0.8


class Outcome(StrEnum):
    SHOWN = "Shown"
    CONTRADICTED = "Contradicted"
    NOT_SHOWN = "Not shown"
    NOT_TESTED = "Not tested"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    #: The sentences that follow the outcome and a colon.
    grounds: str

    @classmethod
    def not_tested(cls, reason: str) -> "Verdict":
        return cls(Outcome.NOT_TESTED, f"{reason}.")

    def __str__(self) -> str:
        return f"{self.outcome}: {self.grounds}"

    def adding(self, sentence: str) -> "Verdict":
        return Verdict(self.outcome, f"{self.grounds} {sentence}")

    def json_form(self) -> dict[str, object]:
        return {"supported": self.outcome is Outcome.SHOWN, "verdict": str(self)}


def study_size(ratings: pd.DataFrame, comparisons: pd.DataFrame) -> Size:
    """Count the annotators of two tasks, and the questions of the comparison task."""
    dense = all(
        len(answers) >= _DENSE * answers["who"].nunique() * answers["key"].nunique()
        for answers in (ratings, comparisons)
    )
    return Size(len({*ratings["who"], *comparisons["who"]}), comparisons["key"].nunique(), dense)


def size_advice(study: Size, needed: Size | None, effect: str) -> str:
    """Say what size would detect the effect, which is given in words."""
    power = f"{POWER:.0%} power to detect {effect}"
    if needed is None:
        return f"No study of this design has {power}."
    had = f"{plural(study.annotators, 'annotator')} on {plural(study.questions, 'question')}"
    if needed.annotators <= study.annotators and needed.questions <= study.questions:
        return f"With {had} the study had {power}, so more are not needed."
    answered = "each answered by everyone in the task" if study.dense else "each with as many answers as here"
    return (
        f"About {needed.annotators:,} annotators on {plural(needed.questions, 'question')}, {answered}, "
        f"would give {power}; this study had {had}."
    )
