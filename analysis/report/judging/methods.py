"""The methods paragraph's sentences on the alternative annotator test. No paper table has its figures, so they do."""

from collections.abc import Iterator

from analysis.report.figures import Figures
from analysis.report.judges import JudgedTask
from analysis.report.prose import listed, plural
from analysis.report.system_methods import quoted_name
from analysis.stats.alt_test import MIN_QUESTIONS
from annotation.task_types import COMPARISONS, TASK_NAMES
from annotation.vocabulary import RATING, SPANS

_SCORED_BY = {
    RATING: "root mean squared error for ratings",
    SPANS: "mean F1 of marked words for spans",
} | dict.fromkeys(COMPARISONS, "agreement for comparisons")


def judge_methods(figures: Figures) -> Iterator[str]:
    tested = [
        (judge.annotator, task, judged)
        for judge in figures.judges
        for task, judged in judge.tasks.items()
        if judged.alt_test.people
    ]
    if not tested:
        return
    scores = listed([*dict.fromkeys(_SCORED_BY[task] for _, task, _ in tested)])
    yield (
        "Whether a model could replace an annotator was tested by the alternative annotator test [@calderon2025] at "
        f"ε = {tested[0][2].alt_test.epsilon:g}, with the false discovery rate held at 0.05 [@benjamini2001]."
    )
    yield (
        f"Each annotator with {MIN_QUESTIONS} or more shared questions was left out in turn, and they and the model "
        f"were scored against the others, by {scores}."
    )
    if any(judged.alt_test.passed for *_, judged in tested):
        yield "A pass was checked by a strict form: a score test that allows for questions on one image."
    for name, task, judged in tested:
        subject = "" if task == SPANS else f" on {quoted_name(figures.criterion)}"
        yield f"In the {TASK_NAMES[task].lower()} task{subject}, the model {quoted_name(name)} {_result(judged)}."


def _result(judged: JudgedTask) -> str:
    test = judged.alt_test
    result = (
        f"{'passed' if test.passed else 'failed'}, with a winning rate of {test.winning_rate:.2f} over "
        f"{plural(len(test.people), 'annotator')} and an advantage probability of {test.advantage_probability:.2f}"
    )
    return f"{result}, but {listed(test.doubts)}" if test.doubts else result
