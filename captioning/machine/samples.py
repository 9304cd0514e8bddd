"""Made-up pictures, captions, vectors and answers, which are the same on every machine."""

from importlib.resources import files
from itertools import cycle, islice, product

import numpy as np
from PIL import Image

from learning.core.answers import CROSS_PAIR, SAME_IMAGE, Questions
from learning.core.features import Features
from learning.core.labels import Labelled
from learning.core.vectors import ItemVectors, Lookup
from learning.core.worlds import NoisyWorld

IMAGES, CAPTIONS_EACH, WIDTH = 150, 3, 768
_TOPICS = 6
_PHOTOGRAPHS = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg")


def pictures(count: int) -> list[Image.Image]:
    """Turn scikit-image's photographs by different angles."""
    folder, names = files("skimage") / "data", islice(cycle(_PHOTOGRAPHS), count)
    return [Image.open(str(folder / name)).convert("RGB").rotate(at) for at, name in enumerate(names)]


def captions() -> list[str]:
    subjects = ("A dog", "An astronaut", "A striped cat", "A child in a red coat")
    acts = ("sits", "waits", "runs", "smiles at the camera")
    places = ("indoors", "on a wet beach", "beside a rocket", "near a cup of coffee")
    return [f"{' '.join(words)}." for words in product(subjects, acts, places)]


def study() -> Labelled:
    """Simulate a study in which a caption is as good as its vector is near its image's."""
    rng, count = np.random.default_rng(0), IMAGES * CAPTIONS_EACH
    items, images = np.arange(count), np.arange(count) // CAPTIONS_EACH
    seen, other = rng.normal(size=(IMAGES, _TOPICS)), rng.normal(size=(count, _TOPICS))
    share = rng.random((count, 1))
    # A caption also has a quality of its own, which a network finds sooner than a match.
    truth = 3 * share[:, 0] + 2 * other[:, 0]
    said = share * seen[images] + other
    topics = rng.normal(size=(_TOPICS, WIDTH))
    parts = {
        name: Lookup((rows @ topics + rng.normal(size=(len(rows), WIDTH))).astype(np.float32), places)
        for name, rows, places in (("image", seen, images), ("caption", said, items))
    }
    world = NoisyWorld(features=Features.none(count), images=images, truth=truth - truth.mean(), scale=(1, 5))
    neighbours = images * CAPTIONS_EACH + (items + 1) % CAPTIONS_EACH
    questions = Questions.join(
        Questions.ratings(np.tile(items, 2)),
        Questions(np.full(count, SAME_IMAGE), items, neighbours),
        Questions(np.full(count, CROSS_PAIR), items, (items + CAPTIONS_EACH) % count),
    )
    answers = world.answer(questions, rng)
    return Labelled(ItemVectors(count, parts, shared_space=True), images, answers)
