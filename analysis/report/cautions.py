"""What a reader must know before trusting the figures."""

from collections.abc import Iterator
from typing import Any

from analysis.report.agreement import TaskFigures
from analysis.report.evidence import Evidence
from analysis.report.prose import listed, plural
from analysis.report.standings import (
    ONE_ANNOTATOR,
    SEPARATE_ANNOTATORS,
    THESE_COLUMNS,
    THIS_ANNOTATOR,
    TWO_ANNOTATORS,
)
from analysis.report.ties import NOT_REACHED
from annotation.task_types import TASK_NAMES
from annotation.vocabulary import RATING, SIMULATED

# The smallest studies in which benchmarks/coverage.py finds the intervals sound.
FEWEST_ANNOTATORS, FEWEST_QUESTIONS, FEWEST_IMAGES, FEWEST_ITEMS = 8, 30, 80, 7
_MOST_NAMES = 8


def cautions(evidence: Evidence, tasks: dict[str, TaskFigures], boards: dict[str, Any]) -> list[str]:
    found = []
    if simulated := int((evidence.answers["annotator_kind"] == SIMULATED).sum()):
        found.append(f"{simulated:,} of the {len(evidence.answers):,} answers used are simulated.")
    found += [*_not_judged(boards), *_automatic_ties(evidence), *_who_judged(boards)]
    small = [
        TASK_NAMES[name].lower()
        for name, task in tasks.items()
        if 0 < task.shared < FEWEST_QUESTIONS
        or (task.people and task.answers["who"].nunique() < FEWEST_ANNOTATORS)
    ]
    if small:
        found.append(
            f"With fewer than {FEWEST_ANNOTATORS} annotators or {FEWEST_QUESTIONS} shared questions, intervals and "
            f"tests are rough, and may cover more or less than 95%. That applies to: {listed(small)}."
        )
    compared = evidence.answers[evidence.answers["task"] != RATING]
    judged = compared if "comparisons" in boards else evidence.answers
    images = {*judged["image_a"], *judged["image_b"]} - {""}
    if any(board.get("resampled") == "images" for board in boards.values()) and len(images) < FEWEST_IMAGES:
        found.append(
            f"The systems were judged on only {len(images)} images, so their intervals are rough and may be too wide."
        )
    rated = evidence.answers[(evidence.answers["task"] == RATING) & (evidence.answers["system_a"] != "")]
    if (rated.groupby("system_a")["key"].nunique() < FEWEST_ITEMS).any():
        found.append(
            f"A system has fewer than {FEWEST_ITEMS} rated items, so its interval may be too narrow."
        )
    if evidence.scale_was_inferred:
        found.append(
            f"The rating scale was taken to be {evidence.scale[0]} to {evidence.scale[1]}, from the ratings given. "
            "Gwet's AC1 depends on it: if it was wider, pass --scale."
        )
    return found


def _named(systems: set[str]) -> str:
    names = [f"“{name}”" for name in sorted(systems)]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [plural(len(names) - _MOST_NAMES, "other")]
    return listed(names)


def _not_judged(boards: dict[str, Any]) -> Iterator[str]:
    for name in ("comparisons", "ratings"):
        if missing := boards.get(name, {}).get("not_judged"):
            systems = _named({each["name"] for each in missing})
            yield f"Not judged, and so not on the leaderboard from {name}: {systems}. For each, {missing[0]['reason']}."


def _automatic_ties(evidence: Evidence) -> Iterator[str]:
    if ties := int(evidence.answers["automatic"].sum()):
        stored = ties + evidence.left_out.get(NOT_REACHED, 0)
        yield (
            f"The answers used include {ties:,} of the {plural(stored, 'automatic tie')} between identical "
            "captions. They count as far as people have answered the same systems' other questions. If the study "
            "has not reached all its images, they may still draw the scores together."
        )


def _who_judged(boards: dict[str, Any]) -> Iterator[str]:
    """Warn where annotators' biases may pass for the systems' quality."""
    for name in ("comparisons", "ratings"):
        board, title = boards.get(name, {}), f"leaderboard from {name}"
        if len(board.get("systems", [])) < 2:
            continue
        if board["holds_for"] == THIS_ANNOTATOR:
            yield (
                f"One annotator gave every answer on the {title}. Its intervals and tests hold for that person's "
                "taste only, and another annotator may rank the systems otherwise."
            )
        if board["holds_for"] == THESE_COLUMNS:
            yield (
                f"The ratings name no annotators, so the {title} holds only for whoever gave them. If different "
                "people rated different systems, their bias cannot be told from the systems' quality."
            )
        reasons = [pair.get("reason") for pair in board["pairs"]]
        systems = {each["name"] for each in board["systems"] if each.get("reason") == ONE_ANNOTATOR}
        if systems or ONE_ANNOTATOR in reasons:
            withheld = [f"the score of {_named(systems)}"] if systems else []
            if ONE_ANNOTATOR in reasons:
                withheld.append(plural(reasons.count(ONE_ANNOTATOR), "difference"))
            yield (
                f"On the {title}, there is no interval or test for {', nor for '.join(withheld)}. Each rests on "
                "one annotator, whose bias cannot be told from a system's quality. Have the same annotators "
                "judge every system."
            )
        if TWO_ANNOTATORS in reasons:
            yield f"On the {title}, some pairs have no test: {TWO_ANNOTATORS}. Have both judge every system alike."
        if separate := reasons.count(SEPARATE_ANNOTATORS):
            yield (
                f"On the {title}, {plural(separate, 'pair')} of systems had mostly different annotators. Their "
                "biases cannot be told from the systems' quality, so those intervals are wider. Have the same "
                "annotators judge every system."
            )
