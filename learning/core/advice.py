"""Whether more answers are still buying accuracy."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from learning.core.answers import Answers
from learning.core.evaluation import credits
from learning.core.features import Features
from learning.core.ranker import fit_ranker

SHARES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)


@dataclass(frozen=True)
class Point:
    #: Trained on.
    answers: int
    value: float
    #: A 95% interval, if two audit questions or more state a preference.
    low: float | None
    high: float | None


@dataclass(frozen=True)
class AuditCurve:
    points: list[Point]
    #: What the second half of the answers added to the accuracy of the first.
    last_doubling: Point
    audit_questions: int


def audit_curve(
    features: Features, training: Answers, held_out: Answers, *, scale: tuple[int, int], ties: bool
) -> AuditCurve | None:
    """Refit on the first so many answers, and test each fit on all of today's audit answers.

    None if no audit answer states a preference.
    """
    _, question = credits(np.zeros(len(features.matrix)), held_out)
    if not len(question):
        return None
    earned = {
        count: credits(fit_ranker(features, training[:count], scale=scale, ties=ties).scores, held_out)[0]
        for count in sorted({int(share * len(training)) for share in SHARES})
    }
    half = len(training) // 2
    return AuditCurve(
        [_point(count, credit, question, 0) for count, credit in earned.items()],
        _point(len(training) - half, earned[len(training)] - earned[half], question, -1),
        len(np.unique(held_out.questions.keys())),
    )


def _point(answers: int, values: np.ndarray, question: np.ndarray, floor: float) -> Point:
    """Average the values, with an interval over questions, since answers to one question are not independent."""
    mean = float(values.mean())
    totals = np.bincount(np.unique(question, return_inverse=True)[1], values - values.mean())
    if (count := len(totals)) < 2:
        return Point(answers, mean, None, None)
    error = np.sqrt((totals**2).sum() * count / (count - 1)) / len(values)
    # Where nothing varies, the rule of three still leaves room for what was not seen.
    reach = float(stats.t.ppf(0.975, count - 1) * error) if error > 1e-12 else 3 / count
    return Point(answers, mean, max(mean - reach, floor), min(mean + reach, 1))
