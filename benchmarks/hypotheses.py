"""How often the two hypotheses get a false verdict, how often a true one, and what their advice is worth.

python -m benchmarks.hypotheses [reliability] [time] [advice] [--studies 500] [--first-seed 10000]
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.report.agreement import task_statistics
from analysis.report.evidence import gather
from analysis.report.like_for_like import LikeForLike
from analysis.report.reliability import ReliabilityHypothesis, reliability_hypothesis
from analysis.report.time import TimeHypothesis, time_hypothesis
from analysis.report.verdicts import Outcome
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE
from benchmarks.two_tasks import Ticket, World, crossed, lopsided, rotation, separate_groups

Test = TimeHypothesis | ReliabilityHypothesis
PRESET, IMAGES_DIFFER = rotation(), World(image_sd=1.0, caption_sd=0.4)
RELIABILITY = {
    "preset": (PRESET, World()),
    "preset, images differ more than captions": (PRESET, IMAGES_DIFFER),
    "the same, with a rough truth": (PRESET, replace(IMAGES_DIFFER, truth_error=0.4)),
    "preset, noise of sd 0.35": (PRESET, World(noise=0.35)),
    "preset, very unlike raters": (PRESET, World(noise_sd=0.4, bias_sd=0.6)),
    "preset, half of all ratings are 1": (PRESET, World(cuts=(0, 0.9, 1.8))),
    "preset, one caption rated, 18 people": (rotation(18, both_captions=False), IMAGES_DIFFER),
    "preset, easy pairs only": (PRESET, World(caption_sd=0.3, least_gap=1.0)),
    "8 people, 60 pairs, ties allowed": (crossed(8, 60, both_captions=True), World(tie_margin=0.5)),
    "3 people, 100 pairs": (crossed(3, 100, both_captions=True), World()),
    "3 raters and 3 others, 100 pairs": (separate_groups(6, 100, both_captions=True), World()),
    "12 people, lopsided, 120 pairs": (lopsided(12, 120), World()),
}
TIME = {
    "preset": (PRESET, World()),
    "preset, comparing's times spread more": (PRESET, World(comparing_time_sd=0.5)),
    "8 people, 10 questions": (crossed(8, 10), World()),
    "30 people, 10 questions": (crossed(30, 10), World()),
    "16 people, 60 questions": (crossed(16, 60), World()),
    "the same, 1% pauses": (crossed(16, 60), World(pauses=0.01)),
    "3 people, 60 questions": (crossed(3, 60), World(pace_sd=0.2)),
    "12 people, lopsided": (lopsided(12, 120), World(pace_sd=0.2)),
    "two groups of 10": (separate_groups(20, 30), World()),
}
SAVING, SMALLEST_GAIN, POWER_STUDIES = 2.0, 0.1, 200


def reliability_tests(tickets: list[Ticket], world: World, seed: int) -> dict[str, ReliabilityHypothesis]:
    evidence = gather(world.answers(tickets, np.random.default_rng(seed)))
    tasks = {task: task_statistics(evidence, task) for task in evidence.tasks}
    rating = tasks.pop(RATING)
    tests = {task: reliability_hypothesis(rating, each, SMALLEST_GAIN) for task, each in tasks.items()}
    return {task: test for task, test in tests.items() if isinstance(test, ReliabilityHypothesis)}


def time_test(tickets: list[Ticket], world: World, seed: int) -> TimeHypothesis:
    return time_hypothesis(gather(world.answers(tickets, np.random.default_rng(seed))), SAME_IMAGE, 1.0)


def share(outcomes: Iterable[bool]) -> str:
    given = [*outcomes]
    return f"{100 * np.mean(given):.1f}" if given else "withheld"


def has_verdict(test: Test) -> bool:
    return test.verdict.outcome in (Outcome.SHOWN, Outcome.CONTRADICTED)


def is_shown(test: Test) -> bool:
    return test.verdict.outcome is Outcome.SHOWN


def covered(intervals: Iterable[tuple[float, float] | None], truth: float) -> str:
    return share(interval[0] <= truth <= interval[1] for interval in intervals if interval)


def reliability(seeds: range) -> None:
    print(
        "| % of studies | Task | False verdict | Interval covers | Shown at half the noise |\n"
        + "|---" * 5
        + "|"
    )
    for name, (tickets, world) in RELIABILITY.items():
        equal = [reliability_tests(tickets, world, seed) for seed in seeds]
        sharper = [
            reliability_tests(tickets, replace(world, comparing_noise=0.5), seed)
            for seed in seeds[:POWER_STUDIES]
        ]
        for task in (task for task in (CROSS_PAIR, SAME_IMAGE) if task in equal[0]):
            tested = [test for each in equal if isinstance(test := each[task].like_for_like, LikeForLike)]
            cells = (
                share(has_verdict(each[task]) for each in equal),
                covered((each.kappa_gain.ci95 for each in tested), 0),
                share(is_shown(each[task]) for each in sharper),
            )
            print(f"| {name} | `{task}` |", " | ".join(cells), "|", flush=True)


def time(seeds: range) -> None:
    print(
        f"| % of studies | False verdict | Interval covers {SAVING:g} s | Shown at {SAVING:g} s |\n"
        + "|---" * 4
        + "|"
    )
    for name, (tickets, world) in TIME.items():
        tickets = [each for each in tickets if each.task != CROSS_PAIR]
        equal = [time_test(tickets, world, seed) for seed in seeds]
        quicker = [time_test(tickets, replace(world, seconds_saved=SAVING), seed) for seed in seeds]
        cells = (
            share(map(has_verdict, equal)),
            covered((each.crossed_model.seconds_saved.ci95 for each in quicker), SAVING),
            share(map(is_shown, quicker)),
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def reliability_test(tickets: list[Ticket], world: World, seed: int) -> Test:
    return reliability_tests([each for each in tickets if each.task != CROSS_PAIR], world, seed)[SAME_IMAGE]


def preset_for(annotators: int, _questions: int) -> list[Ticket]:
    """Deal as many whole sets of the preset as come nearest to this many annotators."""
    return rotation(sets=max(round(annotators / 36), 1))


def advice(seeds: range) -> None:
    """Run a pilot, then a new study of the size that it advises, in which the smallest effect of interest is real."""
    quicker, sharper = World(seconds_saved=1.0), World(comparing_noise=0.763)
    assert abs(sharper.gain_in_kappa(SAME_IMAGE) - SMALLEST_GAIN) < 0.003
    cases: dict[
        str, tuple[Callable[..., Test], Callable[[int, int], list[Ticket]], tuple[int, int], World]
    ] = {
        "1: 8 people, 10 questions": (time_test, crossed, (8, 10), quicker),
        "1: 8 people, 30 alike questions": (time_test, crossed, (8, 30), replace(quicker, question_sd=0.05)),
        "1: 8 people, 30 questions, 1% pauses": (time_test, crossed, (8, 30), replace(quicker, pauses=0.01)),
        "1: preset": (time_test, preset_for, (36, 60), quicker),
        "2: 8 people, 40 pairs": (reliability_test, partial(crossed, both_captions=True), (8, 40), sharper),
        "2: preset": (reliability_test, preset_for, (36, 60), sharper),
    }
    print("| Hypothesis: pilot | Median annotators advised | Questions | Power, % |\n" + "|---" * 4 + "|")
    for name, (test, design, size, world) in cases.items():
        pilots = [test(design(*size), world, seed) for seed in seeds[:POWER_STUDIES]]
        sizes = [(each.annotators_needed or 0, each.questions_needed or 0) for each in pilots]
        power = share(
            is_shown(test(design(*each), world, seed)) for each, seed in zip(sizes, seeds[::-1], strict=False)
        )
        annotators, questions = np.median(sizes, axis=0)
        print(f"| {name} | {annotators:.0f} | {questions:.0f} | {power} |", flush=True)


def main() -> None:
    tables = {each.__name__: each for each in (reliability, time, advice)}
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=[*tables])
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=10_000)
    options = parser.parse_args()
    for name in options.tables:
        tables[name](range(options.first_seed, options.first_seed + options.studies))


if __name__ == "__main__":
    main()
