"""Flickr8k-Expert (Hodosh, Young and Hockenmaier, 2013), from a folder that is not part of this project."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from learning.core.answers import Answers, Questions
from learning.core.experiments.setup import Setup
from learning.core.labels import Labelled
from learning.core.vectors import ItemVectors, Lookup

DATA = Path(os.environ.get("CAPTIONJURY_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
FOLDER = DATA / "flickr8k"
RATINGS = ["rating_1", "rating_2", "rating_3"]


def expert_items() -> pd.DataFrame:
    return pd.read_csv(FOLDER / "expert.csv")


def reference_vectors(items: pd.DataFrame) -> ItemVectors:
    with np.load(FOLDER / "siglip2-base.npz") as file:
        parts = {
            part: Lookup(file[f"{part}_vectors"], pd.Index(file[f"{part}s"]).get_indexer(items[part]))
            for part in ("image", "caption")
        }
    return ItemVectors(len(items), parts, shared_space=True)


def expert_setup(recipes: Sequence[str], runs: int = 5) -> Setup:
    """The experts' ratings, to train on and to test against, with the file's own folds."""
    items = expert_items()
    ratings = items[RATINGS].to_numpy(float)
    item, column = np.indices(ratings.shape).reshape(2, -1)
    answers = Answers(Questions.ratings(item), ratings.ravel(), column)
    data = Labelled(reference_vectors(items), pd.factorize(items["image"])[0], answers, scale=(1, 4))
    return Setup(data, answers, items["fold"].to_numpy(str), recipes, runs)
