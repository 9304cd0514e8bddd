"""What a reader must know before trusting the figures."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.report.agreement import TaskStatistics
from analysis.report.answer_table import select
from analysis.report.evidence import Evidence
from analysis.report.prose import listed, plural
from analysis.report.standings import Cause, HoldsFor
from analysis.report.system_methods import stored_ties
from analysis.report.system_verdicts import Verdict
from analysis.report.systems import Board, ratings_of_systems
from analysis.report.ties import NOT_REACHED, between_systems
from analysis.stats.circles import Circle, circles
from annotation.task_types import COMPARISONS, TASK_NAMES
from annotation.vocabulary import BETTER, SIMULATED

# The smallest studies in which benchmarks/coverage.py finds the intervals sound.
FEWEST_ANNOTATORS, FEWEST_QUESTIONS, FEWEST_IMAGES, FEWEST_ITEMS = 8, 30, 80, 7
_MOST_NAMES, _MOST_CIRCLES = 8, 3
_OF_CIRCLES = ["system_a", "system_b", "value", "who", "image_number_a"]


def cautions(
    evidence: Evidence, tasks: dict[str, TaskStatistics], boards: dict[str, Board], verdicts: list[Verdict]
) -> Iterator[str]:
    answers = evidence.answers
    if simulated := int((answers["annotator_kind"] == SIMULATED).sum()):
        yield f"{simulated:,} of the {len(answers):,} answers used are simulated."
    ranked = {name: boards[name] for name in ("comparisons", "ratings") if name in boards}
    for name, board in ranked.items():
        if missing := board.not_judged:
            systems = _named({each.name for each in missing})
            yield f"Not judged, and so not on the leaderboard from {name}: {systems}. For each, {missing[0].reason}."
    if "comparisons" in boards:
        yield from ranking_cautions(evidence, verdicts)
    yield from _automatic_ties(evidence)
    for name, board in ranked.items():
        yield from _who_judged(f"leaderboard from {name}", board)
    if small := [TASK_NAMES[name].lower() for name, task in tasks.items() if _is_small(task)]:
        yield (
            f"With fewer than {FEWEST_ANNOTATORS} annotators or {FEWEST_QUESTIONS} shared questions, intervals and "
            f"tests are rough, and may cover more or less than 95%. That applies to: {listed(small)}."
        )
    judged = select(answers, answers["task"].isin(COMPARISONS)) if "comparisons" in boards else answers
    images = {*judged["image_a"], *judged["image_b"]} - {""}
    if any(board.resampled == "images" for board in boards.values()) and len(images) < FEWEST_IMAGES:
        yield f"The systems were judged on only {len(images)} images, so their intervals are rough and may be too wide."
    if (ratings_of_systems(answers).groupby("system_a")["key"].nunique() < FEWEST_ITEMS).any():
        yield f"A system has fewer than {FEWEST_ITEMS} rated items, so its interval may be too narrow."
    if evidence.scale_was_inferred:
        yield (
            f"The rating scale was taken to be {evidence.scale[0]} to {evidence.scale[1]}, from the ratings given. "
            "Gwet's AC1 depends on it: if it was wider, pass --scale."
        )


def ranking_cautions(evidence: Evidence, verdicts: list[Verdict]) -> list[str]:
    """Warn where the direct answers form a circle, or else go against a verdict."""
    if in_circles := [*circle_cautions(evidence)]:
        return in_circles
    answers = between_systems(evidence.answers[_OF_CIRCLES])
    numbers, names = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    return reversals(numbers.reshape(2, -1), answers["value"].to_numpy(), [*names], verdicts)


def reversals(
    systems: np.ndarray, outcome: np.ndarray, names: list[str], verdicts: list[Verdict]
) -> list[str]:
    """Warn of systems that are called better than one they mostly lost to. The arrays are as for `circles`."""
    if not (len(outcome) and verdicts):
        return []
    leads, met = np.zeros((2, len(names), len(names)))
    np.add.at(leads, tuple(systems), outcome)
    np.add.at(met, tuple(systems), 1)
    leads, met = leads - leads.T, met + met.T
    number, found = {name: at for at, name in enumerate(names)}, []
    for each in (each for each in verdicts if each.verdict == BETTER):
        pair = number[each.first], number[each.second]
        if leads[pair] < 0 and met[pair] >= FEWEST_QUESTIONS:
            share = (1 + leads[pair] / met[pair]) / 2
            found.append(
                f"“{each.first}” is called better than “{each.second}” from how each did against other systems. "
                f"It won only {share:.1%} of their {met[pair]:,.0f} direct comparisons, with a tie as half a win."
            )
    return found[:_MOST_CIRCLES]


def circle_cautions(evidence: Evidence) -> Iterator[str]:
    """Warn where the direct answers contradict every ranking."""
    answers = between_systems(evidence.answers[_OF_CIRCLES])
    numbers, names = pd.factorize(pd.concat([answers["system_a"], answers["system_b"]]), sort=True)
    outcome, who, image = (answers[name].to_numpy() for name in ("value", "who", "image_number_a"))
    return circle_sentences(circles(numbers.reshape(2, -1), outcome, who, image), [*names])


def circle_sentences(found: list[Circle], names: list[str]) -> Iterator[str]:
    for circle in found[:_MOST_CIRCLES]:
        winners = [f"“{names[number]}”" for number in circle.systems]
        steps = zip(winners, [*winners[1:], winners[0]], circle.win_rates, strict=True)
        leads = [f"{winner} beats {loser} ({rate:.0%})" for winner, loser, rate in steps]
        yield (
            f"Some systems beat each other in a circle: in direct comparisons, {listed(leads)}. That contradicts "
            "the Bradley–Terry model, so their scores and verdicts depend on which pairs were asked. Quote their "
            "direct wins, ties and losses instead."
        )


def _is_small(task: TaskStatistics) -> bool:
    few_annotators = task.people and task.answers["who"].nunique() < FEWEST_ANNOTATORS
    return few_annotators or 0 < task.shared < FEWEST_QUESTIONS


def _named(systems: set[str]) -> str:
    names = [f"“{name}”" for name in sorted(systems)]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [plural(len(names) - _MOST_NAMES, "other")]
    return listed(names)


def _automatic_ties(evidence: Evidence) -> Iterator[str]:
    if ties := stored_ties(evidence.answers):
        stored = ties + evidence.left_out.get(NOT_REACHED, 0)
        yield (
            f"The answers used include {ties:,} of the {plural(stored, 'automatic tie')} between identical "
            "captions. They count as far as people have answered the same systems' other questions. If the study "
            "has not reached all its images, they may still draw the scores together."
        )


def _who_judged(title: str, board: Board) -> Iterator[str]:
    """Warn where annotators' biases may pass for the systems' quality."""
    if len(board.systems) < 2:
        return
    if board.holds_for is HoldsFor.THIS_ANNOTATOR:
        yield (
            f"One annotator gave every answer on the {title}. Its intervals and tests hold for that person's "
            "taste only, and another annotator may rank the systems otherwise."
        )
    if board.holds_for is HoldsFor.THESE_COLUMNS:
        yield (
            f"The ratings name no annotators, so the {title} holds only for whoever gave them. If different "
            "people rated different systems, their bias cannot be told from the systems' quality."
        )
    causes, withheld = Counter(pair.reason for pair in board.pairs), []
    if systems := {each.name for each in board.systems if each.reason is Cause.ONE_ANNOTATOR}:
        withheld.append(f"the score of {_named(systems)}")
    if differences := causes[Cause.ONE_ANNOTATOR]:
        withheld.append(plural(differences, "difference"))
    if withheld:
        yield (
            f"On the {title}, there is no interval or test for {', nor for '.join(withheld)}. Each rests on one "
            "annotator, whose bias cannot be told from a system's quality. Have the same annotators judge every system."
        )
    if causes[Cause.TWO_ANNOTATORS]:
        yield f"On the {title}, some pairs have no test: {Cause.TWO_ANNOTATORS}. Have both judge every system alike."
    if separate := causes[Cause.SEPARATE_ANNOTATORS]:
        yield (
            f"On the {title}, {plural(separate, 'pair')} of systems had mostly different annotators. Their "
            "biases cannot be told from the systems' quality, so those intervals are wider. Have the same "
            "annotators judge every system."
        )
