"""Each model's answers beside people's. No other part of the report sees a model's answers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.report.agreement import Estimates
from analysis.report.answer_table import AnswerTable
from analysis.report.evidence import Evidence, gather_spans, with_sides
from analysis.report.judging.agreement import Agreement, count_words, measure_agreement
from analysis.report.judging.chance import AgainstChance, against_chance, only_answer
from analysis.report.judging.replacing import AltTest, alt_test
from analysis.report.plain import IfAny
from analysis.stats import standing_in
from analysis.stats.alt_test import DEFAULT_EPSILON
from analysis.stats.estimates import Estimate
from annotation import vocabulary as words
from annotation.files.answers import AnswerRow
from annotation.study.purposes import Purpose
from annotation.task_types import TASK_TYPES, TASKS


@dataclass(frozen=True)
class PositionBias:
    first_share: Estimate
    p_two_sided: float | None
    ties: int


@dataclass(frozen=True)
class MarkedRates:
    """Of the words of the captions that both answered."""

    judge: float
    people: float


@dataclass(frozen=True)
class JudgedTask:
    answers: int
    never_varies: bool
    questions_of_people: int
    questions_shared: int
    simulated_answers: int
    #: A sentence, unless the model is known to do better than chance.
    warning: str | None
    against_chance: AgainstChance
    alt_test: AltTest
    with_people: Estimates
    #: On the questions that two people or more answered.
    same_questions: Agreement
    position_bias: IfAny[PositionBias]
    marked_per_100_words: IfAny[MarkedRates]


@dataclass(frozen=True)
class Judge:
    annotator: str
    annotator_kind: str
    answers: int
    tasks: dict[str, JudgedTask]


def judges(rows: Iterable[AnswerRow], evidence: Evidence, epsilon: float = DEFAULT_EPSILON) -> list[Judge]:
    """Report on each model's answers on the evidence's criterion, and on its spans, which are on no one criterion."""
    objection = Purpose.JUDGED.value.objection
    table = AnswerTable.of(rows)
    standing = table.cells("origin", "annotator_kind", "excluded")
    judged = table.where(np.array([not objection(*each) for each in standing], dtype=bool))
    given = [row for row in judged if _is_reported(row, evidence.criterion)]
    evidence_on = dict.fromkeys(TASKS, evidence)
    if any(row.task == words.SPANS for row in given):
        evidence_on[words.SPANS] = gather_spans(table, evidence.seed)
    by_judge = pd.DataFrame(given, columns=AnswerRow._fields).groupby("annotator")
    return [_judge(name, own, evidence_on, epsilon) for name, own in by_judge]


def _is_reported(row: AnswerRow, criterion: str) -> bool:
    if row.task == words.SPANS:
        return bool(row.marks and row.marks.caption.strip())
    return row.criterion == criterion


def _judge(name: str, answers: pd.DataFrame, evidence_on: dict[str, Evidence], epsilon: float) -> Judge:
    answers = answers.sort_values("answered_at", kind="stable")
    answers["value"] = [float(words.OUTCOME_VALUES.get(each, each)) for each in answers["answer"]]
    answers = _aligned(answers).drop_duplicates(["task", "items"])
    by_task = dict(iter(answers.groupby("task")))
    tasks = {
        task: _task(task, by_task[task], evidence_on[task], epsilon) for task in TASKS if task in by_task
    }
    return Judge(name, words.MODEL, len(answers), tasks)


def _aligned(answers: pd.DataFrame) -> pd.DataFrame:
    """Add `items` and `aligned`: the question and the value, whichever item a row calls a."""
    turned = ((answers["item_b"] != "") & (answers["item_b"] < answers["item_a"])).to_numpy(bool)
    items = [tuple(sorted(pair)) for pair in zip(answers["item_a"], answers["item_b"], strict=True)]
    return answers.assign(items=items, aligned=np.where(turned, -1, 1) * answers["value"].to_numpy())


def _task(task: str, own: pd.DataFrame, evidence: Evidence, epsilon: float) -> JudgedTask:
    people = _aligned(evidence.tasks.get(task, evidence.answers.iloc[:0]))
    shared = _shared(task, own, people)
    on_all = measure_agreement(task, shared, evidence, 1)
    on_same = measure_agreement(task, shared[shared.duplicated("key", keep=False)], evidence, 2)
    habit = only_answer(task, own)
    # Answers to questions that no person's count on do not make up for one answer to all the rest.
    compared = own if habit else own[own["items"].isin({*shared["items"]})]
    chance = against_chance(
        only_answer(task, compared), len(compared), on_all.kappa, on_same.kappa_difference
    )
    is_spans = task == words.SPANS
    return JudgedTask(
        answers=len(own),
        never_varies=bool(habit) if is_spans else bool(len(own) > 1 and own["value"].nunique() == 1),
        questions_of_people=people["key"].nunique(),
        questions_shared=shared["key"].nunique(),
        simulated_answers=int((shared["annotator_kind"] == words.SIMULATED).sum()),
        warning=chance.warning,
        against_chance=chance,
        alt_test=alt_test(task, shared, evidence.names, epsilon, chance),
        with_people=on_all.agreement.judge_with_people,
        same_questions=on_same.agreement,
        position_bias=_position_bias(own) if TASK_TYPES[task].compares else None,
        marked_per_100_words=_marked_rates(shared) if is_spans and len(shared) else None,
    )


def _shared(task: str, own: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Select people's answers to the model's questions, and add its answer as `judged`."""
    judged = dict(zip(own["items"], own["marks" if task == words.SPANS else "aligned"], strict=True))
    shared = people.loc[np.array([each in judged for each in people["items"]], dtype=bool)]
    shared = shared.assign(judged=[judged[each] for each in shared["items"]])
    if task != words.SPANS:
        return shared
    # Offsets into another text say nothing of this one.
    marks = zip(shared["marks"], shared["judged"], strict=True)
    return shared.loc[np.array([one.caption == other.caption for one, other in marks], dtype=bool)]


def _position_bias(own: pd.DataFrame) -> PositionBias:
    share, p = standing_in.position_bias(with_sides(own)["chose_left"].to_numpy(bool))
    return PositionBias(share, p, int((own["value"] == 0).sum()))


def _marked_rates(shared: pd.DataFrame) -> MarkedRates:
    counts = count_words(shared)
    weights = 1 / np.bincount(counts.caption)[counts.caption]
    weights *= 100 / (counts.words @ weights)
    return MarkedRates(float(counts.by_judge @ weights), float(counts.by_person @ weights))
