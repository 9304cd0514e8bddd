"""Build a report from a table of answers. Every format is written from it. Nothing here needs Django."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.report.agreement import task_statistics
from analysis.report.answer_table import AnswerTable
from analysis.report.cautions import cautions
from analysis.report.criteria import criterion_figures, other_criteria
from analysis.report.evidence import Evidence, gather, gather_spans
from analysis.report.figures import AnswerCounts, Figures, Methods
from analysis.report.findings import findings
from analysis.report.judges import judges
from analysis.report.methods import methods
from analysis.report.quality import quality
from analysis.report.quoting import what_to_quote
from analysis.report.reasons import reasons
from analysis.report.reliability import reliability_hypothesis
from analysis.report.spans.figures import span_figures
from analysis.report.spans.sentences import span_cautions
from analysis.report.system_verdicts import system_verdicts
from analysis.report.systems import Board, leaderboards
from analysis.report.time import time_hypothesis
from analysis.stats.alt_test import DEFAULT_EPSILON
from analysis.version import __version__
from annotation.files.answers import AnswerRow
from annotation.task_types import COMPARISONS
from annotation.vocabulary import DEFAULT_MARGIN, RATING, SIMULATED, SPANS

if TYPE_CHECKING:  # a report on a file has no plan, and pydantic is slow to import
    from annotation.plan.settings import Plan


@dataclass(frozen=True)
class Options:
    criterion: str | None = None
    scale: tuple[int, int] | None = None
    seed: int = 0
    #: The smallest effects worth detecting, which set how many annotators are needed.
    smallest_seconds: float = 1.0
    smallest_kappa: float = 0.1
    #: For level verdicts. None stands for the study's, or else the default.
    margin: float | None = None
    #: How much more often than a model judge a person may win, in the alternative annotator test.
    epsilon: float = DEFAULT_EPSILON


@dataclass(frozen=True)
class Report:
    title: str
    figures: Figures
    #: What charts are drawn from.
    evidence: Evidence
    #: Sorts the answers on any of the criteria, for the format that covers them all.
    evidence_on: Callable[[str], Evidence]
    #: How the questions were asked, if that is known.
    plan: "Plan | None"
    #: A study's ranker scores and their items' truth, as two rows.
    scores: np.ndarray | None = None
    credit: str = ""
    #: The answers to the spans task, if there are any.
    span_evidence: Evidence | None = None


class _InTurn(Executor):
    """Makes each call at once, in the caller's thread."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        done = Future[Any]()
        done.set_result(function(*arguments, **named))
        return done


def build_report(
    title: str,
    rows: Iterable[AnswerRow],
    options: Options,
    plan: "Plan | None" = None,
    *,
    empty_rows: int = 0,
    unreached: Container[tuple[str, str]] = (),
    awaited: Sequence[str] = (),
    in_turn: bool = False,
) -> Report:
    """Work out every figure. `empty_rows` counts the file's rows that held no answer. See `gather`.

    The `awaited` systems have their open verdicts even if nobody has judged them yet. With `in_turn`,
    the parts are worked out one after another, which takes less memory.
    """
    table = AnswerTable.of(rows)

    def evidence_on(criterion: str | None) -> Evidence:
        return gather(table, criterion=criterion, scale=options.scale, seed=options.seed, unreached=unreached)

    evidence = evidence_on(options.criterion)
    span_evidence = gather_spans(table, options.seed) if SPANS in table.columns["task"] else None
    margin = DEFAULT_MARGIN if options.margin is None else options.margin
    # These parts share nothing that changes, and spend most of their time in numpy, outside the interpreter.
    with _InTurn() if in_turn else ThreadPoolExecutor(1) as aside:
        ranking = aside.submit(leaderboards, evidence)
        judging = aside.submit(system_verdicts, evidence, margin, awaited)
        # Those two take the most memory, so they come before `evidence.tasks`, which copies the answers.
        comparisons = [task for task in evidence.tasks if task in COMPARISONS]
        beside_ratings = comparisons if RATING in evidence.tasks else []
        checks = aside.submit(quality, evidence, span_evidence)
        time_test = partial(time_hypothesis, evidence, smallest_seconds=options.smallest_seconds)
        times = aside.map(time_test, beside_ratings)
        tasks = {task: task_statistics(evidence, task) for task in evidence.tasks}
        agreement = {task: each.figures() for task, each in tasks.items()}
        reliability = {
            task: reliability_hypothesis(tasks[RATING], tasks[task], options.smallest_kappa)
            for task in beside_ratings
        }
    boards = {name: board for name, board in ranking.result().items() if isinstance(board, Board)}
    verdicts = judging.result()
    by_criterion, on_others = other_criteria(evidence, evidence_on, margin, awaited)
    if evidence.tasks:
        pooled = {task: each.pooled for task, each in agreement.items()}
        by_criterion.insert(0, criterion_figures(evidence, pooled, verdicts))
    spans, on_spans = None, []
    if span_evidence and span_evidence.tasks:
        spans = span_figures(span_evidence, margin)
        on_spans = [*span_cautions(span_evidence, spans)]
    figures = Figures(
        software=f"Caption Jury {__version__}",
        seed=evidence.seed,
        criterion=evidence.criterion,
        criteria=evidence.criteria,
        answers=_count_answers([evidence, *filter(None, [span_evidence])], empty_rows),
        cautions=[*cautions(evidence, tasks, boards, verdicts), *on_spans, *on_others],
        tasks=agreement,
        time_hypothesis=dict(zip(beside_ratings, times, strict=True)),
        reliability_hypothesis=reliability,
        verdicts=verdicts,
        margin=margin,
        quote=what_to_quote(evidence, plan) if verdicts else None,
        systems=next((board.systems for board in boards.values()), []),
        leaderboards=ranking.result(),
        quality=checks.result(),
        judges=judges(table, evidence, options.epsilon),
        methods=Methods("", ""),
        spans=spans,
        reasons=reasons(table),
        by_criterion=by_criterion,
    )
    if evidence.tasks or spans:
        figures = replace(figures, methods=methods(evidence, figures, plan), findings=findings(figures))
    return Report(title, figures, evidence, evidence_on, plan, span_evidence=span_evidence)


def _count_answers(parts: list[Evidence], empty_rows: int) -> AnswerCounts:
    answers = pd.concat([each.answers[["annotator_kind", "again", "origin"]] for each in parts])
    left_out = sum((Counter(each.left_out) for each in parts), Counter[str]())
    return AnswerCounts(
        used=len(answers),
        simulated=int((answers["annotator_kind"] == SIMULATED).sum()),
        repeats=int(answers["again"].sum()),
        by_origin=dict(sorted(answers["origin"].value_counts().items())),
        left_out=dict(left_out) | ({"the row has no answer": empty_rows} if empty_rows else {}),
        cutoff=max(each.last_answered_at for each in parts) or None,
    )
