"""Each model's answers beside people's. No other part of the report sees a model's answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.evidence import Evidence
from analysis.stats import standing_in
from analysis.stats.estimates import Estimate
from analysis.stats.resampling import Scale
from annotation import vocabulary as words
from annotation.files.answers import AnswerRow
from annotation.study.purposes import Purpose
from annotation.task_types import TASKS

_NO_SPREAD = "the answers do not vary enough"


def judges(rows: Sequence[AnswerRow], evidence: Evidence) -> list[dict[str, Any]]:
    given = defaultdict[str, list[AnswerRow]](list)
    for row in rows:
        if (
            row.annotator_kind == words.MODEL
            and row.criterion == evidence.criterion
            and not Purpose.JUDGED.value.objection(row.origin, row.annotator_kind, row.excluded)
        ):
            given[row.annotator].append(row)
    return [_judge(name, own, evidence) for name, own in sorted(given.items())]


def _judge(name: str, rows: list[AnswerRow], evidence: Evidence) -> dict[str, Any]:
    answers = pd.DataFrame(rows).sort_values("answered_at", kind="stable")
    answers["value"] = [float(words.OUTCOME_VALUES.get(each, each)) for each in answers["answer"]]
    answers = _aligned(answers).drop_duplicates(["task", "items"])
    tasks = {task: own for task in TASKS if len(own := answers[answers["task"] == task])}
    return {
        "annotator": name,
        "annotator_kind": words.MODEL,
        "answers": len(answers),
        "tasks": {task: _task(task, own, evidence) for task, own in tasks.items()},
    }


def _aligned(answers: pd.DataFrame) -> pd.DataFrame:
    """Adds `items` and `aligned`: the question and the value, whichever item a row calls a."""
    turned = ((answers["item_b"] != "") & (answers["item_b"] < answers["item_a"])).to_numpy(bool)
    items = [tuple(sorted(pair)) for pair in zip(answers["item_a"], answers["item_b"], strict=True)]
    return answers.assign(items=items, aligned=np.where(turned, -1, 1) * answers["value"].to_numpy())


def _task(task: str, own: pd.DataFrame, evidence: Evidence) -> dict[str, Any]:
    judged = dict(zip(own["items"], own["aligned"], strict=True))
    people = _aligned(evidence.of(task) if task in evidence.tasks else evidence.answers.iloc[:0])
    shared = people.loc[np.array([each in judged for each in people["items"]], dtype=bool)]
    twice = shared[shared.duplicated("key", keep=False)]
    figures = {
        "answers": len(own),
        "never_varies": bool(len(own) > 1 and own["value"].nunique() == 1),
        "questions_of_people": people["key"].nunique(),
        "questions_shared": shared["key"].nunique(),
        "simulated_answers": int((shared["annotator_kind"] == words.SIMULATED).sum()),
        "with_people": _agreement(task, shared, judged, evidence, 1)["judge_with_people"],
        "same_questions": _agreement(task, twice, judged, evidence, 2),
    }
    if task == words.RATING:
        return figures
    placed = own[(own["value"] != 0) & (own["left_item"] != "")]
    share, p = standing_in.position_bias(
        ((placed["value"] > 0) == (placed["left_item"] == placed["item_a"])).to_numpy(bool)
    )
    bias = {"first_share": share, "p_two_sided": p, "ties": int((own["value"] == 0).sum())}
    return figures | {"position_bias": bias}


def _agreement(
    task: str, answers: pd.DataFrame, judged: dict[Any, float], evidence: Evidence, fewest: int
) -> dict[str, dict[str, Estimate]]:
    compared = task != words.RATING
    names = standing_in.COMPARISON_FIGURES if compared else standing_in.RATING_FIGURES
    sides = ("judge_with_people", "between_people", "difference")
    if answers.empty:
        none = Estimate.undefined(
            f"none of its questions has {'two answers' if fewest > 1 else 'an answer'} from people"
        )
        return {side: dict.fromkeys(names, none) for side in sides}
    question = pd.factorize(answers["key"], sort=True)[0]
    theirs = np.empty(question.max() + 1)
    theirs[question] = [judged[each] for each in answers["items"]]
    jackknife = evidence.jackknife(answers)
    judge, people = standing_in.agreement(
        question, answers["aligned"].to_numpy(), theirs, jackknife, compared=compared, fewest=fewest
    )

    def estimate(side: str, name: str, values: np.ndarray) -> Estimate:
        scale: Scale = (
            "real" if side == "difference" else "proportion" if "agreement" in name else "coefficient"
        )
        # Rounding error must not pass for variation.
        return jackknife.resampled(values.round(12)).estimate(
            len(theirs), "questions", scale, undefined=_NO_SPREAD
        )

    return {
        side: {name: estimate(side, name, column) for name, column in zip(names, values.T, strict=True)}
        for side, values in zip(sides, (judge, people, judge - people), strict=True)
    }
