"""Flickr8k-Expert (Hodosh, Young and Hockenmaier, 2013), from a folder that is not part of this project."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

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
