"""How often a score's 95% interval holds the true score, with simulated annotators.

    python -m benchmarks.calibration [--seeds 10]

The constants of `learning.core.intervals` were chosen on seeds from 0. Reported figures use seeds from 100.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from benchmarks import efficiency
from learning.core import simulation
from learning.core.answers import CROSS_PAIR, RATING, SAME_IMAGE, Answers, Questions
from learning.core.features import Features
from learning.core.ranker import Fit
from learning.core.worlds import BIAS_SD, SCORE_SD, TIE_MARGIN, NoisyWorld

TASKS = {
    "ratings": [RATING],
    "pairs": [CROSS_PAIR, SAME_IMAGE],
    "all tasks": [RATING, CROSS_PAIR, SAME_IMAGE],
}


@dataclass(frozen=True, kw_only=True)
class Case:
    tasks: str
    answers_an_item: int
    items: int = efficiency.ITEMS
    annotators: int = 10
    bias_sd: float = BIAS_SD
    #: Part of the unit noise, which one annotator has for one item every time.
    taste_sd: float = 0.0
    score_sd: float = SCORE_SD
    encoder: bool = False
    active: bool = False


@dataclass(frozen=True, kw_only=True)
class WorldWithTastes(NoisyWorld):
    """The noise model of `simulate`, with any number of annotators, who have a taste for each item."""

    case: Case
    #: A row for each annotator.
    taste: np.ndarray

    def answer(self, questions: Questions, rng: np.random.Generator) -> Answers:
        who = rng.integers(self.case.annotators, size=len(questions))
        noise_sd = np.sqrt(1 - self.case.taste_sd**2)
        first, second = (
            rng.normal(self.truth[side] + self.taste[who, side], noise_sd)
            for side in (questions.first, questions.second)
        )
        cuts = np.hypot(self.case.score_sd, 1) * ndtri(np.arange(1, 5) / 5)
        rating = 1 + np.digitize(first + self.bias[who], cuts)
        outcome = np.sign(first - second) * (np.abs(first - second) > TIE_MARGIN)
        return Answers(questions, np.where(questions.task == RATING, rating, outcome), who)


def draw_world(case: Case, seed: int, rng: np.random.Generator) -> WorldWithTastes:
    features = efficiency.world("main", False, seed).features if case.encoder else Features.none(case.items)
    images = np.arange(case.items) // 3
    truth = NoisyWorld.draw(features, images, (1, 5), True, rng).truth
    return WorldWithTastes(
        features=features,
        images=images,
        truth=truth * case.score_sd / SCORE_SD,
        scale=(1, 5),
        case=case,
        bias=rng.normal(0, case.bias_sd, case.annotators),
        taste=rng.normal(0, case.taste_sd, (case.annotators, case.items)),
    )


def covered(fit: Fit, truth: np.ndarray, level: float) -> np.ndarray:
    """Say of each item whether its interval holds its truth. Only differences matter, so both sides are centred."""
    error = (fit.scores - fit.scores.mean()) - (truth - truth.mean())
    return np.abs(error) < ndtri((1 + level) / 2) * fit.sd


def coverage(fit: Fit, truth: np.ndarray, level: float = 0.9) -> float:
    return float(covered(fit, truth, level).mean())


def measure(case: Case, seeds: range) -> np.ndarray:
    """Return the coverage of all items, of the top tenth by score, and of the top tenth by truth."""
    found = []
    for seed in seeds:
        rng = np.random.default_rng([seed, case.answers_an_item])
        world, count = draw_world(case, seed, rng), case.answers_an_item * case.items
        if case.active:
            design = simulation.Design(count, dict.fromkeys(TASKS[case.tasks], 1.0), 0, round_size=100)
            *_, (_, fit) = simulation.rounds(world, design, rng)
        else:
            questions = simulation.random_questions(TASKS[case.tasks], world.images, count, rng)
            fit = simulation.fit_in(world, world.answer(questions, rng))
        held = covered(fit, world.truth, 0.95)
        tops = (np.argsort(-values)[: case.items // 10] for values in (fit.scores, world.truth))
        found.append([held.mean(), *(held[top].mean() for top in tops)])
    return np.mean(found, axis=0)


def within_images(seed: int) -> float:
    rng, images = np.random.default_rng(seed), np.arange(200) // 5
    world = NoisyWorld.draw(Features.none(200), images, (1, 5), True, rng)
    rated = Questions.of([(RATING, item, -1) for item in range(0, 200, 5)])
    questions = Questions.join(simulation.random_questions([SAME_IMAGE], images, 4000, rng), rated)
    return coverage(simulation.fit_in(world, world.answer(questions, rng)), world.truth, 0.95)


def cases() -> Iterator[tuple[str, Case]]:
    for tasks in TASKS:
        plain = Case(tasks=tasks, answers_an_item=3)
        for count in (1, 3, 10):
            yield "10 annotators", replace(plain, answers_an_item=count)
        for count in (3, 10):
            few = replace(plain, answers_an_item=count, annotators=3, bias_sd=0.5, taste_sd=0.6)
            yield "3 annotators with tastes", few
    mixed = Case(tasks="all tasks", answers_an_item=3)
    yield "encoder", replace(mixed, encoder=True)
    yield "encoder, active", replace(mixed, encoder=True, active=True)
    yield (
        "100 annotators, bias sd 0.8",
        Case(tasks="ratings", answers_an_item=10, annotators=100, bias_sd=0.8),
    )
    yield "scores of sd 1", replace(mixed, score_sd=1)
    for count in (1, 3, 10):
        yield "scores of sd 3", replace(mixed, answers_an_item=count, score_sd=3)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(100, 100 + parser.parse_args().seeds)
    print("| Case | Questions | Answers an item | All items | Top tenth by score | Top tenth by truth |")
    print("|---|---|---|---|---|---|")
    for name, case in cases():
        cells = " | ".join(f"{100 * each:.1f}" for each in measure(case, seeds))
        print(f"| {name} | {case.tasks} | {case.answers_an_item} | {cells} |", flush=True)
    within = np.mean([within_images(seed) for seed in seeds])
    print(f"4,000 same-image answers on 40 images, with one rating an image: {within:.1%}")


if __name__ == "__main__":
    main()
