"""Each model's answers beside people's. No other part of the report sees a model's answers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.report.agreement import Estimates, statistics_for
from analysis.report.answer_table import AnswerTable
from analysis.report.evidence import Evidence, with_sides
from analysis.report.plain import IfAny
from analysis.stats import standing_in
from analysis.stats.estimates import Estimate
from analysis.stats.resampling import Scale
from annotation import vocabulary as words
from annotation.files.answers import AnswerRow
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES, TASKS

_NO_SPREAD = "the answers do not vary enough"


@dataclass(frozen=True)
class Agreement:
    judge_with_people: Estimates
    between_people: Estimates
    difference: Estimates


@dataclass(frozen=True)
class PositionBias:
    first_share: Estimate
    p_two_sided: float | None
    ties: int


@dataclass(frozen=True)
class JudgedTask:
    answers: int
    never_varies: bool
    questions_of_people: int
    questions_shared: int
    simulated_answers: int
    with_people: Estimates
    #: On the questions that two people or more answered.
    same_questions: Agreement
    position_bias: IfAny[PositionBias]


@dataclass(frozen=True)
class Judge:
    annotator: str
    annotator_kind: str
    answers: int
    tasks: dict[str, JudgedTask]


def judges(rows: Iterable[AnswerRow], evidence: Evidence) -> list[Judge]:
    objection = Purpose.JUDGED.value.objection
    table = AnswerTable.of(rows)
    standing = table.cells("origin", "annotator_kind", "excluded")
    judged = table.where(np.array([not objection(*each) for each in standing], dtype=bool))
    given = [row for row in judged if row.criterion == evidence.criterion and row.task != words.SPANS]
    by_judge = pd.DataFrame(given, columns=AnswerRow._fields).groupby("annotator")
    return [_judge(name, own, evidence) for name, own in by_judge]


def _judge(name: str, answers: pd.DataFrame, evidence: Evidence) -> Judge:
    answers = answers.sort_values("answered_at", kind="stable")
    answers["value"] = [float(words.OUTCOME_VALUES.get(each, each)) for each in answers["answer"]]
    answers = _aligned(answers).drop_duplicates(["task", "items"])
    by_task = dict(iter(answers.groupby("task")))
    tasks = {task: _task(task, by_task[task], evidence) for task in TASKS if task in by_task}
    return Judge(name, words.MODEL, len(answers), tasks)


def _aligned(answers: pd.DataFrame) -> pd.DataFrame:
    """Add `items` and `aligned`: the question and the value, whichever item a row calls a."""
    turned = ((answers["item_b"] != "") & (answers["item_b"] < answers["item_a"])).to_numpy(bool)
    items = [tuple(sorted(pair)) for pair in zip(answers["item_a"], answers["item_b"], strict=True)]
    return answers.assign(items=items, aligned=np.where(turned, -1, 1) * answers["value"].to_numpy())


def _task(task: str, own: pd.DataFrame, evidence: Evidence) -> JudgedTask:
    judged = dict(zip(own["items"], own["aligned"], strict=True))
    people = _aligned(evidence.tasks.get(task, evidence.answers.iloc[:0]))
    shared = people.loc[np.array([each in judged for each in people["items"]], dtype=bool)]
    twice = shared[shared.duplicated("key", keep=False)]
    return JudgedTask(
        answers=len(own),
        never_varies=bool(len(own) > 1 and own["value"].nunique() == 1),
        questions_of_people=people["key"].nunique(),
        questions_shared=shared["key"].nunique(),
        simulated_answers=int((shared["annotator_kind"] == words.SIMULATED).sum()),
        with_people=_agreement(task, shared, judged, evidence, 1).judge_with_people,
        same_questions=_agreement(task, twice, judged, evidence, 2),
        position_bias=_position_bias(own) if TASK_TYPES[task].compares else None,
    )


def _position_bias(own: pd.DataFrame) -> PositionBias:
    share, p = standing_in.position_bias(with_sides(own)["chose_left"].to_numpy(bool))
    return PositionBias(share, p, int((own["value"] == 0).sum()))


def _agreement(
    task: str, answers: pd.DataFrame, judged: dict[tuple[str, ...], float], evidence: Evidence, fewest: int
) -> Agreement:
    measure = statistics_for(task).judge_measure
    if answers.empty:
        needed = "two answers" if fewest > 1 else "an answer"
        reason = f"none of its questions has {needed} from people"
        none = dict.fromkeys(measure.names, Estimate.undefined(reason))
        return Agreement(none, none, none)
    question = pd.factorize(answers["key"], sort=True)[0]
    theirs = np.empty(question.max() + 1)
    theirs[question] = [judged[each] for each in answers["items"]]
    jackknife, values = evidence.jackknife(answers), answers["aligned"].to_numpy()
    judge, people = standing_in.agreement(question, values, theirs, jackknife, measure, fewest)

    def estimates(rows: np.ndarray, scale: Scale | None = None) -> Estimates:
        # Rounding error must not pass for variation.
        by_name = dict(zip(measure.names, rows.round(12).T, strict=True))
        return jackknife.estimates(by_name, len(theirs), "questions", _NO_SPREAD, scale)

    return Agreement(estimates(judge), estimates(people), estimates(judge - people, "real"))
