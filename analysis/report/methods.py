"""A methods paragraph for a paper, and the BibTeX that it cites."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from analysis.report import system_methods
from analysis.report.agreement import ComparisonFigures, RatingFigures
from analysis.report.evidence import Evidence, are_people
from analysis.report.figures import Figures, Methods
from analysis.report.judging.methods import judge_methods
from analysis.report.like_for_like import LikeForLike
from analysis.report.prose import listed, plural
from analysis.report.quoting import Quoted
from analysis.report.reliability import MatchedDifficulty, ReliabilityHypothesis
from analysis.report.spans.sentences import span_methods
from analysis.report.systems import Board
from analysis.report.time import TimeHypothesis
from analysis.stats.pairing import MIN_SHARED
from annotation import vocabulary as words
from annotation.plan.presets import LEADERBOARD, ROTATION
from annotation.task_types import COMPARISONS, TASK_TYPES

if TYPE_CHECKING:  # a report on a file has no plan, and pydantic is slow to import
    from annotation.plan.settings import Plan

#: Citations stand in the text as [@key; @key], as Pandoc reads them.
CITATION = re.compile(r"\[(@[a-z]+\d{4}(?:; @[a-z]+\d{4})*)\]")
_TIMING = (
    "Time ran from when a question's images were painted until the choice, less any time with the tab hidden."
)


@cache
def references() -> dict[str, str]:
    text = Path(__file__).with_name("references.bib").read_text(encoding="ascii")
    return {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{(\w+),.*?^\}", text)}


def cited_keys(citation: str) -> list[str]:
    return [key for key in re.findall(r"@(\w+)", citation) if key in references()]


def in_author_year_form(text: str) -> str:
    def spelt_out(citation: re.Match[str]) -> str:
        keys = cited_keys(citation[1])
        return f"({'; '.join(map(_author_and_year, keys))})" if keys else citation[0]

    return CITATION.sub(spelt_out, text)


def _author_and_year(key: str) -> str:
    """Name a reference, as in "Shrout and Fleiss, 1979"."""
    field = re.findall(r"author\s*=\s*\{(.*)\}", references()[key])[0]
    names = [name.split(",")[0].strip("{} ") for name in field.split(" and ")]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return f"{authors}, {key[-4:]}"


def methods(evidence: Evidence, figures: Figures, plan: "Plan | None") -> Methods:
    if not evidence.tasks:
        return spans_paragraph(figures, plan)
    return paragraph(
        [f"We analysed {what_was_analysed(evidence)}."],
        system_methods.answers_not_asked(evidence.answers),
        procedure(plan),
        [_TIMING] if plan else [],
        answers_left_out(figures.answers.left_out),
        _repeats(evidence.answers),
        _agreement(figures),
        _time_hypothesis([*figures.time_hypothesis.values()]),
        _reliability_hypothesis(figures),
        _systems(figures),
        span_methods(figures.spans, figures.margin) if figures.spans else [],
        judge_methods(figures),
        _intervals(evidence, figures.software),
    )


def spans_paragraph(figures: Figures, plan: "Plan | None") -> Methods:
    """Describe a study of error spans alone."""
    assert figures.spans
    return paragraph(
        span_methods(figures.spans, figures.margin),
        procedure(plan),
        [_TIMING] if plan else [],
        answers_left_out(figures.answers.left_out),
        judge_methods(figures),
        [f"The analysis used {figures.software} with seed {figures.seed}."],
    )


def paragraph(*parts: Iterable[str]) -> Methods:
    """Join the parts' sentences, and look up what they cite."""
    text = " ".join(sentence for part in parts for sentence in part)
    keys = dict.fromkeys(key for citation in CITATION.findall(text) for key in cited_keys(citation))
    return Methods(text, "\n\n".join(references()[key] for key in keys))


def what_was_analysed(evidence: Evidence, criteria: Iterable[str] = ()) -> str:
    """Describe the answers and who gave them. Name the `criteria` if several have just as many."""
    derived = evidence.answers["automatic"] | evidence.answers["reused"]
    answers, (low, high) = evidence.answers[~derived], evidence.scale
    counts = answers["task"].value_counts()
    described = {task: TASK_TYPES[task].answers_described for task in evidence.tasks}
    analysed = [f"{counts[task]:,} {text.format(low=low, high=high)}" for task, text in described.items()]
    kinds = answers.groupby("annotator_kind")["who"].nunique().to_dict()
    nouns = {words.PERSON: "annotator", words.SIMULATED: "simulated annotator"}
    who = [plural(kinds[kind], noun) for kind, noun in nouns.items() if kind in kinds]
    if words.UNATTRIBUTED in kinds:
        tasks = answers.loc[answers["annotator_kind"] == words.UNATTRIBUTED, "task"]
        source = "earlier ratings" if (tasks == words.RATING).all() else "answers"
        who.append(f"{source} that are not attributed to individuals")
    names = [system_methods.quoted_name(name) for name in criteria or [evidence.criterion]]
    which = "the criterion" if len(names) == 1 else "each of the criteria"
    return f"{listed(analysed)}, on {which} {listed(names)}, from {listed(who)}"


def answers_left_out(left_out: dict[str, int]) -> Iterator[str]:
    if reasons := [f"{n:,} ({reason})" for reason, n in left_out.items()]:
        yield f"Of the other answers, we left out {listed(reasons)}."


def _repeats(answers: pd.DataFrame) -> Iterator[str]:
    if repeats := int(answers["again"].sum()):
        yield f"Agreement and time use an annotator's first answer to a question, and not {repeats:,} repeats."


def procedure(plan: "Plan | None") -> Iterator[str]:
    if plan is None:
        return
    yield from system_methods.adaptive_design(plan) if plan.preset == LEADERBOARD else _dealing(plan)
    if set(plan.tasks) & set(COMPARISONS):
        yield f"Sides were shuffled, and ties were {'' if plan.ties else 'not '}allowed."


def _dealing(plan: "Plan") -> Iterator[str]:
    chosen = {
        words.FIXED: "came from a fixed list",
        words.RANDOM: f"were drawn at random, each for {plan.answers_per_question} annotators",
        words.ACTIVE: (
            f"were chosen by active selection, apart from random audit questions ({plan.audit_share:.0%} of "
            f"answers, each for {plan.audit_answers} annotators) and random ones dealt while none was queued"
        ),
    }
    yield (
        f"In the browser, questions {chosen[plan.selection]}, and each annotator got at most "
        f"{plan.questions_per_annotator:,}."
    )
    if plan.preset == ROTATION:
        yield "The tasks came in blocks, counterbalanced in order and in images, so that nobody met an image twice."


def _agreement(figures: Figures) -> Iterator[str]:
    tasks = [task for task in figures.tasks.values() if task.pooled["observed_agreement"].value is not None]
    if not tasks:
        return
    ratings = [task.own for task in tasks if isinstance(task.own, RatingFigures)]
    levels = ["ordinal for ratings"] if ratings else []
    if compared := any(isinstance(task.own, ComparisonFigures) for task in tasks):
        levels.append("nominal for comparisons")
    yield (
        f"Agreement was measured by Krippendorff's α [@krippendorff2004], {listed(levels)}; Fleiss' κ "
        "[@fleiss1971]; Gwet's AC1 [@gwet2008]; and split-half reliability over all splits [@spearman1910; "
        "@brown1910]."
    )
    if compared:
        yield (
            "For comparisons we lead with order-free α, which counts each comparison both ways round, so that it "
            "does not depend on which item is listed first."
        )
    if any(task.between_annotators["observed_agreement"].value is not None for task in tasks):
        yield (
            f"Cohen's κ [@cohen1960; @cohen1968] was averaged over pairs of annotators with {MIN_SHARED} or more "
            "questions in common. Its order-free form counts each comparison both ways round, and without ties is "
            "Bennett's S [@bennett1954]."
        )
    for rating in ratings:
        yield "For ratings we also give intraclass correlations [@shrout1979; @henderson1953]."
        if any(each["pearson"].value is not None for each in (rating.inter_rater, rating.mean_against_truth)):
            yield "Correlations are Pearson's and Spearman's [@pearson1895; @spearman1904]."
    if any(each["intransitive_triples"].value is not None for each in figures.quality.tasks.values()):
        yield "We counted circular triads within annotators [@kendall1940]."


def _time_hypothesis(tests: list[TimeHypothesis]) -> Iterator[str]:
    tested = [each for each in tests if each.mean_saving.test.p_two_sided is not None]
    if any(each.mean_saving.paired for each in tested):
        yield (
            "Annotators' mean times were compared by two-sided paired t [@student1908] and signed-rank tests "
            "[@wilcoxon1945], with Cohen's dz [@cohen1988]."
        )
    if any(
        not each.mean_saving.paired or each.checks.first_blocks.p_two_sided is not None for each in tested
    ):
        yield "Separate groups of annotators were compared by Welch's t [@welch1947], with Cohen's d [@cohen1988]."
    if any(test.crossed_model.p_two_sided is not None for test in tests):
        yield (
            "Log time was fitted with crossed random effects for annotator and question [@baayen2008]. The verdict on "
            "time rests on that model's mean times, with pauses capped at 3 robust standard deviations of log time. "
            "Two tests must agree: one over annotators and questions, and one over annotators alone."
        )
    if any(test.rests_on_means for test in tests):
        yield "Where only mean times were known, the verdict on time rests on the t-test, for these questions."
    if len(tested) > 1:
        yield "Each comparison task's time was tested at the 5% level on its own."


def _reliability_hypothesis(figures: Figures) -> Iterator[str]:
    tests = figures.reliability_hypothesis.values()
    published = [test for test in tests if isinstance(test, ReliabilityHypothesis)]
    if published:
        matched = any(isinstance(test.matched_difficulty, MatchedDifficulty) for test in published)
        yield (
            "To describe reliability, each annotator's ratings became comparisons of every two items, with ties "
            f"dropped and with ties as coin tosses{', overall and at matched gaps in truth' if matched else ''}."
        )
    tested = [test.like_for_like for test in published if isinstance(test.like_for_like, LikeForLike)]
    if tested:
        bases = listed(sorted({test.basis for test in tested}))
        yield (
            "The verdict on reliability rests on the order-free κ that each task would give if nobody could tie, "
            f"estimated under a Gaussian threshold model, with ratings turned into comparisons of {bases}, net of "
            "the raters' generosity. A verdict needed the interval of the gain to clear zero by a tenth of the "
            "distance between the two tie rules, whether or not comparisons that both annotators tied are counted."
        )
    if any(test.kappa_gain.ci95 is None for test in tested):
        yield "Where captions of one image stood beside ratings of different images, the gain is a lower bound."
    if len(tested) > 1:
        yield "Each comparison task's reliability was tested at the 5% level on its own."


def _intervals(evidence: Evidence, software: str) -> Iterator[str]:
    units = "questions or their images"
    if are_people(evidence.answers):
        units = (
            f"annotators and {units}, combined as two-way clusters [@cameron2011] with the annotators' part of the "
            "variance truncated at zero"
        )
    yield (
        "Unless a note says otherwise, the remaining 95% intervals, other than those of t-tests, are from a "
        f"jackknife [@efron1981] over {units}, with Satterthwaite's degrees of freedom [@satterthwaite1946]."
    )
    yield "Where units were many, they were left out in random groups."
    yield "Figures for given annotators or their majority resample questions alone."
    yield f"The analysis used {software} with seed {evidence.seed}."


def _systems(figures: Figures) -> Iterator[str]:
    boards = {name: board for name, board in figures.leaderboards.items() if isinstance(board, Board)}
    yield from system_methods.scaling(boards)
    if figures.verdicts:
        yield from system_methods.verdict_method(boards, figures.margin)
    if figures.quote is None or figures.quote.figures is Quoted.LEADERBOARDS:
        yield from system_methods.tested_once(boards)
