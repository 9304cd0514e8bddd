"""The methods paragraph for the paper's table and figure. It covers every criterion."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from analysis.report import system_methods
from analysis.report.assembly import Report
from analysis.report.cautions import circle_cautions
from analysis.report.figures import Methods
from analysis.report.judging.methods import judge_methods
from analysis.report.methods import (
    CITATION,
    answers_left_out,
    cited_keys,
    paragraph,
    procedure,
    what_was_analysed,
)
from analysis.report.paper.results import Result
from analysis.report.paper.typesetting import breakable, self_contained
from analysis.report.prose import listed
from analysis.report.quoting import Quoted
from analysis.report.spans.sentences import span_methods

#: In em. A longer word may be broken anywhere.
_LONGEST_WORD = 14


def systems_methods(report: Report, results: list[Result], basis: Quoted) -> Methods:
    # Where criteria differ, the board that needed a prior is the one described.
    boards = {each.source: each.board for each in sorted(results, key=lambda each: each.board.prior_sd or 0)}
    left_out = sum((Counter(each.evidence.left_out) for each in results), Counter[str]())
    answers = pd.concat([each.evidence.answers[["origin", "automatic"]] for each in results])
    if basis is Quoted.VERDICTS:
        tests = system_methods.verdict_method(boards, report.figures.margin)
    else:
        tests = system_methods.tested_once(boards)
    counts = [*system_methods.answers_not_asked(answers), *answers_left_out(left_out)]
    if counts and len(results) > 1:
        counts.append("Those counts are summed over the criteria.")
    return paragraph(
        _analysed(results),
        procedure(report.plan),
        counts,
        system_methods.scaling(boards),
        tests,
        _circles(results),
        span_methods(report.figures.spans, report.figures.margin) if report.figures.spans else [],
        judge_methods(report.figures),
        [f"The analysis used {report.figures.software} with seed {report.figures.seed}."],
    )


def _analysed(results: list[Result]) -> Iterator[str]:
    """Describe the answers, in one sentence for all the criteria that have just as many."""
    alike = defaultdict(list)
    for each in results:
        alike[what_was_analysed(each.evidence, [""])].append(each)
    for group in alike.values():
        yield f"We analysed {what_was_analysed(group[0].evidence, [each.criterion for each in group])}."


def _circles(results: list[Result]) -> Iterator[str]:
    circular = [
        each for each in results if each.source == "comparisons" and any(circle_cautions(each.evidence))
    ]
    if circular:
        yield (
            f"On {listed([system_methods.quoted_name(each.criterion) for each in circular])}, some systems beat "
            "each other in a circle, which contradicts the Bradley–Terry model."
        )


def as_latex(methods: Methods) -> str:
    r"""Set the paragraph, with \cite for its citations."""
    parts = []
    for at, text in enumerate(CITATION.split(methods.text)):
        if at % 2:
            parts.append(rf"~\cite{{{','.join(cited_keys(text))}}}")
        else:
            space = " " if text.startswith(" ") else ""
            parts.append(space + breakable(text, _LONGEST_WORD))
    return self_contained(rf"\sloppy {''.join(parts)}\par")
