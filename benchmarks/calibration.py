"""How often a score's 90% interval holds the true score, under the noise model that `simulate` states.

python -m benchmarks.calibration
"""

import numpy as np

from benchmarks import efficiency
from learning.core import simulation
from learning.core.answers import RATING, SAME_IMAGE, Questions
from learning.core.features import Features
from learning.core.ranker import Fit
from learning.core.worlds import NoisyWorld

SEEDS, ANSWERS = range(100, 105), (500, 1500)


def coverage(fit: Fit, truth: np.ndarray) -> float:
    """Only differences between scores mean anything, so both sides are centred."""
    return float((np.abs(fit.scores - fit.scores.mean() - truth + truth.mean()) < 1.645 * fit.sd).mean())


def within_images(seed: int) -> float:
    rng, images = np.random.default_rng(seed), np.arange(200) // 5
    world = NoisyWorld.draw(Features.none(200), images, (1, 5), True, rng)
    rated = Questions.of([(RATING, item, -1) for item in range(0, 200, 5)])
    questions = Questions.join(simulation.random_questions([SAME_IMAGE], images, 4000, rng), rated)
    return coverage(simulation.fit_in(world, world.answer(questions, rng)), world.truth)


def main() -> None:
    print("| Questions | Encoder |", " | ".join(f"{n:,} answers" for n in ANSWERS), "|\n|---|---|---|---|")
    for name, tasks in (("all tasks", efficiency.EVERY_TASK), ("pairs", efficiency.PAIRS)):
        for how in ("random", "active"):
            for encoder in (True, False):
                found = []
                for seed in SEEDS:
                    real, rng = efficiency.world("main", False, seed), np.random.default_rng(seed)
                    features = real.features if encoder else Features.none(len(real.images))
                    world = NoisyWorld.draw(features, real.images, (1, 5), True, rng)
                    if how == "random":
                        questions = simulation.random_questions([*tasks], world.images, ANSWERS[-1], rng)
                        answers = world.answer(questions, rng)
                    else:
                        design = simulation.Design(ANSWERS[-1], tasks, audit_share=0, round_size=100)
                        *_, (answers, _) = simulation.rounds(world, design, rng)
                    found.append(
                        [coverage(simulation.fit_in(world, answers[:n]), world.truth) for n in ANSWERS]
                    )
                cells = " | ".join(f"{100 * each:.1f}%" for each in np.mean(found, 0))
                print(f"| {how}, {name} | {'yes' if encoder else 'none'} | {cells} |")
    print(
        f"4,000 same-image answers on 40 images, with one rating an image: {np.mean([*map(within_images, SEEDS)]):.1%}"
    )


if __name__ == "__main__":
    main()
