"""Advice, in words, on whether a study should buy more answers."""

from typing import TypedDict

AUDIT_QUESTIONS_FOR_ADVICE, FEWEST_IN_A_DOUBLING = 150, 50
#: A doubling that adds less accuracy than this is not worth paying for.
SMALLEST_GAIN = 0.02


class Gain(TypedDict):
    answers: int
    value: float
    low: float | None
    high: float | None


class AuditFigures(TypedDict):
    """What advice needs of a stored `core.advice.AuditCurve`."""

    last_doubling: Gain
    audit_questions: int


def advice(
    curve: AuditFigures, answers: int, seconds_each: float | None, aim: str = "rank"
) -> tuple[str, str]:
    """Write a headline and its grounds."""
    gain, questions = curve["last_doubling"], curve["audit_questions"]
    if questions < AUDIT_QUESTIONS_FOR_ADVICE or gain["low"] is None or gain["high"] is None:
        return "", (
            f"Advice on whether more answers are worth their cost needs {AUDIT_QUESTIONS_FOR_ADVICE} answered audit "
            f"questions. There are {questions:,} so far."
        )
    if gain["answers"] < FEWEST_IN_A_DOUBLING:
        return "", "Too few answers have been trained on to say whether more are worth their cost."
    hours = f", about {answers * seconds_each / 3600:.1f} hours of annotators' time" if seconds_each else ""
    grounds = (
        f"The last doubling of answers changed audit accuracy by {100 * gain['value']:+.1f} points (95% interval "
        f"{100 * gain['low']:+.1f} to {100 * gain['high']:+.1f}). Another would cost {answers:,} answers{hours}."
    )
    if aim == "best":
        settled = "The best few are settled when their ± ranges clear the rest."
        return "", f"{grounds} That is accuracy on all items. {settled}"
    if gain["high"] < SMALLEST_GAIN:
        return "More answers are probably not worth their cost.", f"{grounds} Expect under 2 points from it."
    if gain["low"] > 0:
        return "More answers are still paying off.", grounds
    unclear = "The gain may be nothing, or over 2 points."
    return "It is not clear that more answers will help.", f"{grounds} {unclear}"
