"""How often the paired test of two metrics errs, in simulated studies where the metrics are equally good.

Each metric sees a caption's quality and a trait of its own. Annotators and images have tastes for the traits, and
both average zero. The last design gives one metric less noise, and so measures power.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.stats.estimates import LEVEL, Estimate
from analysis.stats.scaling import holm
from captioning.core import validity
from captioning.core.metric_tests import paired_difference
from captioning.core.validity import Judged

SYSTEMS, METRICS = 5, 6


@dataclass(frozen=True)
class Design:
    images: int = 40
    annotators: int = 8
    answers: int = 400
    #: The share of the answers that the first annotator gives, beyond their turn.
    busiest: float = 0.0
    #: The nth image is asked about in proportion to n to the power of minus this.
    image_skew: float = 0.0
    #: The share of the items on which the metrics differ at all.
    differing: float = 1.0
    first_noise: float = 1.0


DESIGNS = {
    "even": Design(),
    "small: 12 images, 3 people, 60 answers": Design(12, 3, 60),
    "one person gives 70%": Design(busiest=0.66),
    "4 images get half": Design(image_skew=1.0),
    "metrics differ on 5% of items": Design(differing=0.05),
    "power: one has half the noise": Design(first_noise=0.5),
}


def simulate(design: Design, rng: np.random.Generator) -> Iterator[tuple[str, list[Estimate]]]:
    """Yield each figure of one study, for every metric."""
    images, systems = np.divmod(np.arange(design.images * SYSTEMS), SYSTEMS)
    quality = 0.25 * systems + 0.5 * rng.normal(size=design.images)[images] + rng.normal(size=len(images))
    traits = rng.normal(size=(METRICS, len(images)))
    traits = np.where(rng.random(len(images)) < design.differing, traits, rng.normal(size=len(images)))
    metrics = quality + traits * np.array([design.first_noise, *[1] * (METRICS - 1)])[:, None]
    tastes, image_tastes = (0.2 * rng.normal(size=(METRICS, n)) for n in (design.annotators, design.images))

    turns = rng.integers(design.annotators, size=design.answers)
    who = np.where(rng.random(design.answers) < design.busiest, 0, turns)
    weights = np.arange(1, design.images + 1.0) ** -design.image_skew
    image, other_image = rng.choice(design.images, (2, design.answers), p=weights / weights.sum())
    system = rng.integers(SYSTEMS, size=design.answers)
    other_system = (system + rng.integers(1, SYSTEMS, design.answers)) % SYSTEMS
    first = image * SYSTEMS + system

    def felt(items: np.ndarray) -> np.ndarray:
        liking = ((tastes[:, who] + image_tastes[:, images[items]]) * traits[:, items]).sum(0)
        return np.asarray(quality[items] + liking + 0.7 * rng.normal(size=len(items)))

    def compared(second: np.ndarray) -> Judged:
        gap = felt(first) - felt(second)
        return Judged(np.array([first, second]), np.sign(gap) * (np.abs(gap) > 0.3), who)

    leniency = 0.4 * rng.normal(size=design.annotators)[who]
    ratings = Judged(first[None], np.clip(np.round(2.5 + felt(first) + leniency), 1, 5), who)
    same, cross = (compared(each * SYSTEMS + other_system) for each in (image, other_image))
    yield "τc", [validity.flat_tau_c(x, ratings, images) for x in metrics]
    yield "same image", [validity.pair_accuracy(x, same, images) for x in metrics]
    yield "two images", [validity.pair_accuracy(x, cross, images) for x in metrics]
    yield "r, ratings", [validity.system_pearson(x, ratings, images, systems) for x in metrics]
    yield "r, wins", [validity.system_pearson(x, same, images, systems) for x in metrics]


def rejections(figures: list[Estimate]) -> tuple[float, bool]:
    """Give the share of the first metric's pairs that are rejected alone, and whether Holm's method rejects any."""
    found = [paired_difference(*pair)[1] for pair in combinations(figures, 2)]
    p_values = np.array([1.0 if p is None else p for p in found])
    return float((p_values[: len(figures) - 1] < LEVEL).mean()), bool((holm(p_values) < LEVEL).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--designs", type=int, nargs="+", default=range(len(DESIGNS)), help="their numbers, from 0"
    )
    options = parser.parse_args()
    print("Percent rejected: one pair alone / any pair after Holm's correction")
    for number in options.designs:
        name, design = [*DESIGNS.items()][number]
        rng, rejected = np.random.default_rng([options.seed, number]), defaultdict(list)
        for _ in range(options.studies):
            for figure, estimates in simulate(design, rng):
                rejected[figure].append(rejections(estimates))
        rates = {figure: 100 * np.mean(rows, axis=0) for figure, rows in rejected.items()}
        cells = (f"{figure} {alone:4.1f} / {family:4.1f}" for figure, (alone, family) in rates.items())
        print(f"{name:<40}", *cells, sep="   ", flush=True)


if __name__ == "__main__":
    main()
