"""Decide whether a model is useless: whether it always gives one answer, or does no better than chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.report.cautions import FEWEST_QUESTIONS
from analysis.report.document import number
from analysis.report.evidence import with_sides
from analysis.report.judging.agreement import count_words
from analysis.report.prose import plural
from analysis.stats.estimates import Estimate
from annotation.task_types import TASK_TYPES
from annotation.vocabulary import SPANS, TIE

#: A good judge may well give one answer to fewer questions than this.
_FEWEST_ALIKE = 10
#: Agreement that is known to be below this is of no use.
_SLIGHT_KAPPA = 0.2


@dataclass(frozen=True)
class AgainstChance:
    #: The interval holds for these people only.
    kappa: Estimate
    #: While both are false, there are too few answers to tell.
    better: bool
    useless: bool
    #: Why it is not `better`, as a clause.
    reason: str = ""

    @property
    def warning(self) -> str | None:
        if self.useless:
            return f"This judge is useless here: {self.reason}."
        return None if self.better else f"Do not rely on this judge yet: {self.reason}."


def against_chance(habit: str, answers: int, kappa: Estimate, kappa_difference: Estimate) -> AgainstChance:
    """`habit` is from `only_answer`, on that many `answers`. `kappa_difference` is the model's κ less people's."""
    if habit:
        # Where people never vary either, κ is 1 or has no value, and the one answer may be right.
        people_agree = kappa.n > 0 and kappa.value in (None, 1)
        reason = (
            f"{habit}, as people did" if people_agree else f"{habit}, so it agrees with people only by chance"
        )
        return AgainstChance(kappa, False, answers >= _FEWEST_ALIKE and not people_agree, reason)
    if kappa.value is None:
        return AgainstChance(kappa, False, False, f"it cannot be set against chance, since {kappa.reason}")
    if kappa.ci95 and kappa.ci95[0] > 0:
        return AgainstChance(kappa, True, False)
    figures = f"(κ {number(kappa.value, 2, kappa.ci95)} on {plural(kappa.n, 'question')})"
    is_poor = _is_below(kappa, _SLIGHT_KAPPA) or _is_below(kappa_difference, 0) or kappa.value == -1
    if is_poor and kappa.n >= FEWEST_QUESTIONS:
        return AgainstChance(kappa, False, True, f"it agrees with people no better than chance {figures}")
    reason = f"its agreement with people cannot be told from chance {figures}"
    return AgainstChance(kappa, False, False, reason)


def _is_below(figure: Estimate, limit: float) -> bool:
    return figure.ci95 is not None and figure.ci95[1] < limit


def only_answer(task: str, own: pd.DataFrame) -> str:
    """Say in a clause what the model always answered, or return "" if its answers vary."""
    if len(own) < 2:
        return ""
    if task == SPANS:
        return _only_marks(own)
    if TASK_TYPES[task].compares:
        return _only_choice(own)
    values = own["value"].unique()
    return f"it gave every question the same answer ({values[0]:g})" if len(values) == 1 else ""


def _only_choice(own: pd.DataFrame) -> str:
    if (own["value"] == TIE).all():
        return "it called every comparison a tie"
    placed = with_sides(own)
    if len(placed) < len(own):
        return "it gave every question the same answer" if own["value"].nunique() == 1 else ""
    # To choose item a whichever side it stands on is to tell the captions apart.
    if placed["chose_left"].nunique() > 1:
        return ""
    return f"it always chose the caption shown {'first' if placed['chose_left'].all() else 'second'}"


def _only_marks(own: pd.DataFrame) -> str:
    counts = count_words(own.assign(key=np.arange(len(own)), judged=own["marks"]))
    if not counts.by_judge.any():
        return "it marked nothing in any caption"
    return "it marked every word" if (counts.by_judge == counts.words).all() else ""
