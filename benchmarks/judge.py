"""A local judge beside Flickr8k-Expert's three experts, through the commands that a researcher would run.

python -m benchmarks.judge [--model M] [--source image] [--items N] [--pairs N] [--development]
"""

import argparse
import io
import os
import tempfile
import time
from pathlib import Path

import django
import numpy as np
import pandas as pd
from django.core.management import call_command
from scipy import stats

from benchmarks.flickr import FOLDER, RATINGS, expert_items, reference_vectors
from captioning.core import local_replies
from captioning.core.overlap import Cider
from captionjury.home import make_home

DEVELOPMENT_FOLD, DEVELOPMENT_IMAGES = 0, 16
RESAMPLES = 2000


def command(*arguments: object) -> str:
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def shuffled(*, development: bool) -> pd.DataFrame:
    """List the items of one sample's images. No image is in both samples."""
    table = expert_items()
    table = table[(table["fold"] == DEVELOPMENT_FOLD) == development].sample(frac=1, random_state=0)
    table = table.assign(id=[f"e{row}" for row in table.index], mean=table[RATINGS].mean(axis=1))
    return table.set_index("id")


def development_items(table: pd.DataFrame) -> pd.DataFrame:
    """Take three items from each of a few images."""
    table = table[table.groupby("image")["image"].transform("size") >= 3]
    return table[table["image"].isin(table["image"].unique()[:DEVELOPMENT_IMAGES])].groupby("image").head(3)


def unequal_pairs(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Take one pair of items whose mean ratings differ from each of the last `count` images that have one."""
    unequal = table.drop_duplicates(["image", "mean"]).groupby("image").head(2)
    pairs = [tuple(own.index) for _, own in unequal.groupby("image", sort=False) if len(own) == 2]
    return pd.DataFrame(pairs[::-1][:count], columns=["item_a", "item_b"])


def make_study(folder: Path, rated: pd.DataFrame, compared: pd.DataFrame, pairs: pd.DataFrame) -> None:
    unrated = compared.drop(rated.index, errors="ignore").drop(columns=RATINGS)
    pd.concat([rated, unrated])[["image", "caption", *RATINGS]].to_csv(folder / "items.csv")
    pairs.to_csv(folder / "pairs.csv", index=False)
    command("create_study", "flickr", "--scale", "1-4", "--selection", "fixed")
    command("import_items", "flickr", folder / "items.csv", "--images", FOLDER)
    command("import_references", "flickr", FOLDER / "references.csv")
    if len(pairs):
        command("import_questions", "flickr", folder / "pairs.csv")


def baselines(items: pd.DataFrame) -> pd.DataFrame:
    """Score items by CIDEr, with the whole set's word frequencies, and by SigLIP 2's cosine."""
    references = pd.read_csv(FOLDER / "references.csv").groupby("image")["reference"].apply(list)
    cider = Cider([*references]).score([*items["caption"]], [*references[items["image"]]])
    image, caption = (part.vectors[part.rows] for part in reference_vectors(items).parts.values())
    return pd.DataFrame({"CIDEr": cider, "cosine": (image * caption).sum(axis=1)}, index=items.index)


def print_correlations(rated: pd.DataFrame, judged: pd.Series) -> None:
    """Print Spearman's ρ to the mean rating, with percentile intervals that resample images."""
    scores = baselines(rated).assign(judge=judged).dropna()
    truth = rated.loc[scores.index, "mean"].to_numpy()
    images = [*scores.groupby(rated["image"]).indices.values()]
    draws = np.random.default_rng(0).integers(len(images), size=(RESAMPLES, len(images)))
    samples = [np.arange(len(scores)), *(np.concatenate([images[n] for n in draw]) for draw in draws)]
    found = pd.DataFrame(
        {
            name: [stats.spearmanr(own.to_numpy()[at], truth[at])[0] for at in samples]
            for name, own in scores.items()
        }
    )
    for name in ("CIDEr", "cosine"):
        found[f"judge - {name}"] = found["judge"] - found[name]
    print(f"Spearman to the mean rating, on {len(scores)} items:")
    for name, values in found.items():
        low, high = values[1:].quantile([0.025, 0.975])
        print(f"  {name}: {values[0]:.2f} ({low:.2f} to {high:.2f})")


def print_pair_accuracy(compared: pd.DataFrame, calls: pd.DataFrame) -> None:
    """Print the share of pairs in the experts' order, with Wilson's interval. A tie counts as wrong."""
    known = baselines(compared).assign(mean=compared["mean"])
    gaps = known.loc[calls["first_item"]].set_axis(calls.index) - known.loc[calls["second_item"]].to_numpy()
    gaps["judge"] = calls["first_score"] - calls["second_score"]
    truth = gaps.pop("mean")
    print(f"In the experts' order, of {len(gaps)} pairs:")
    for name, gap in gaps.items():
        right = int((gap * truth > 0).sum())
        low, high = stats.binomtest(right, len(gaps)).proportion_ci(method="wilson")
        print(f"  {name}: {right} = {right / len(gaps):.2f} ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="", help="by default, the judge command's")
    parser.add_argument("--source", choices=["references", "image"], default="references")
    parser.add_argument("--items", type=int, default=80, help="each of another image")
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--development", action="store_true", help="the items to choose a model or method on")
    parser.add_argument("--home", type=Path, help="a new data folder to keep the study in")
    parser.add_argument("--no-reasons", action="store_true", help="the same scores, sooner")
    given = parser.parse_args()
    if given.no_reasons:
        local_replies.FREE_TOKENS = 0
    table = shuffled(development=given.development)
    rated = (
        development_items(table) if given.development else table.drop_duplicates("image").head(given.items)
    )
    pairs = unequal_pairs(table, given.pairs)
    compared = table.loc[pairs.to_numpy().ravel()]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CAPTIONJURY_HOME=str(given.home or folder), CAPTIONJURY_ENCODER="none")
        os.environ.update(DJANGO_SETTINGS_MODULE="captionjury.settings", DATABASE_URL="", BROKER_URL="")
        os.environ.update(CAPTIONJURY_JUDGE_URL="")
        make_home()
        django.setup()
        command("migrate")
        make_study(Path(folder), rated, compared, pairs)
        wall, processor = time.monotonic(), time.process_time()
        flags = [f"--model={given.model}", f"--source={given.source}", "--questions=listed"]
        print(command("judge", "flickr", *flags))
        print(f"{time.monotonic() - wall:.0f} s, {time.process_time() - processor:.0f} s of processor time")
        calls = pd.read_csv(io.StringIO(command("judge", "flickr", "--calls")))
    is_rating = calls["second_item"].isna()
    print("First reasons:", calls["text"].head(3).tolist())
    print_correlations(rated, calls[is_rating].set_index("first_item")["first_score"])
    if len(pairs):
        print_pair_accuracy(compared, calls[~is_rating])


if __name__ == "__main__":
    main()
