"""One report object, from a study or from a file. Every format is written from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from analysis.report.agreement import TaskFigures
from analysis.report.evidence import gather
from analysis.report.time import time_hypothesis
from annotation.exporting import answer_rows
from annotation.files.answers import AnswerRow
from annotation.models import Study
from annotation.vocabulary import RATING, SIMULATED


@dataclass(frozen=True)
class Report:
    title: str
    #: The JSON report, with `Estimate`s for its figures.
    figures: dict[str, Any]


def study_report(study: Study, criterion: str | None = None) -> Report:
    return build_report(study.title, [row for row, _ in answer_rows(study)], criterion=criterion)


def build_report(
    title: str,
    rows: Sequence[AnswerRow],
    *,
    criterion: str | None = None,
    scale: tuple[int, int] | None = None,
) -> Report:
    evidence = gather(rows, criterion=criterion, scale=scale)
    tasks = evidence.tasks
    beside_ratings = [task for task in tasks if task != RATING and RATING in tasks]
    figures = {
        "software": f"Caption Jury {settings.VERSION}",
        "seed": evidence.seed,
        "criterion": evidence.criterion,
        "criteria": evidence.criteria,
        "answers": {
            "used": len(evidence.answers),
            "simulated": int((evidence.answers["annotator_kind"] == SIMULATED).sum()),
            "by_origin": dict(sorted(evidence.answers["origin"].value_counts().items())),
            "left_out": evidence.left_out,
        },
        "tasks": {task: TaskFigures(evidence, task).figures() for task in tasks},
        "time_hypothesis": {task: time_hypothesis(evidence, task) for task in beside_ratings},
    }
    return Report(title, figures)
