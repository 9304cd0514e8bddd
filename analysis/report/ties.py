"""Choose the automatic ties that count.

A fixed list stores its ties between identical captions before anyone answers. Each counts only as far as people
have come with the questions like it, which is read from the answers alone, so that a study and its export agree.
"""

import numpy as np
import pandas as pd
from scipy.special import comb

from analysis.report.answer_table import select
from analysis.stats.judgments import linked
from annotation.vocabulary import IDENTICAL

NOT_REACHED = "automatic ties beyond what people have been asked"
#: No figure about systems is worked out from these columns.
_NOT_ABOUT_SYSTEMS = ["item_a", "item_b", "left_item", "image_a", "image_b", "seconds", "moment"]


def between_systems(answers: pd.DataFrame) -> pd.DataFrame:
    """Select the comparisons of two different systems, less the columns `_NOT_ABOUT_SYSTEMS`."""
    first, second = answers["system_a"].to_numpy(), answers["system_b"].to_numpy()
    narrow = answers.drop(columns=_NOT_ABOUT_SYSTEMS, errors="ignore")
    return select(narrow, (first != "") & (second != "") & (first != second))


def linked_by_people(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Drop the automatic ties between systems that people's answers do not link, even through others."""
    if not comparisons["automatic"].any():
        return comparisons
    rows = _numbered(comparisons)
    group = _groups(rows)
    return comparisons[group[rows["low"]] == group[rows["high"]]]


def counted_ties(answers: pd.DataFrame) -> pd.Index:
    """Return the rows of the automatic ties that count."""
    if not answers["automatic"].any():
        return answers.index[:0]
    comparisons = linked_by_people(between_systems(answers))
    # A leaderboard study records its ties as the answers come in, so they all count.
    in_proportion = comparisons["automatic"] & (comparisons["origin"] == IDENTICAL)
    return comparisons.index[in_proportion].append(_reached(comparisons[~in_proportion]))


def _reached(comparisons: pd.DataFrame) -> pd.Index:
    """Return the rows of the ties, stored in advance, that people have come to."""
    if not comparisons["automatic"].any():
        return comparisons.index[:0]
    rows = _numbered(comparisons)
    ties, given = rows[rows["automatic"]], rows[~rows["automatic"]]
    quota = int(ties["key"].value_counts().max())
    # A person beyond a question's quota brings the study no nearer to its end.
    given = given.assign(within_quota=given.groupby("key").cumcount() < quota)
    ties = _in_order_of_use(ties, given)
    if (ties["image"] < 0).any():
        return _without_images(ties, given, quota)
    return _with_images(ties, given[given["image"] >= 0], quota, _groups(rows))


def _numbered(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Number each row's systems (`low` and `high`) and their `pair`. `value` is from the side of `low`."""
    numbers, names = pd.factorize(pd.concat([comparisons["system_a"], comparisons["system_b"]]), sort=True)
    first, second = numbers.reshape(2, -1)
    low, high = np.minimum(first, second), np.maximum(first, second)
    one_image = comparisons["image_number_a"] == comparisons["image_number_b"]
    return comparisons[["key", "automatic"]].assign(
        low=low,
        high=high,
        pair=low * len(names) + high,
        value=comparisons["value"] * np.sign(second - first),
        image=comparisons["image_number_a"].where(one_image, -1),
    )


def _groups(rows: pd.DataFrame) -> np.ndarray:
    """Give systems the same number if people's answers link them."""
    given = rows[~rows["automatic"]]
    return linked(given["low"], given["high"], rows["high"].max() + 1)


def _in_order_of_use(ties: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """Sort the ties so that those that count spread over the images, the most answered first.

    Images are told apart by what was answered on them, so that renaming them changes no interval.
    """
    rows = pd.concat([ties, given])
    content = pd.util.hash_pandas_object(rows[["pair", "value", "automatic"]], index=False)
    order = ties.assign(
        copy=ties.groupby("key").cumcount(),
        answers=ties["image"].map(given["image"].value_counts()).fillna(0),
        content=ties["image"].map(content.groupby(rows["image"]).sum()),
    )
    return order.sort_values(["copy", "answers", "content"], ascending=[True, False, True])


def _without_images(ties: pd.DataFrame, given: pd.DataFrame, quota: int) -> pd.Index:
    by_pair = given.groupby("pair")
    filled = by_pair["within_quota"].sum() / (quota * by_pair["key"].nunique())
    return _first(ties, filled, most=by_pair.size())


def _with_images(ties: pd.DataFrame, given: pd.DataFrame, quota: int, group: np.ndarray) -> pd.Index:
    asked = ties["image"].isin(given["image"])
    # Where all the systems wrote the same caption there is nothing to ask, however far the study goes.
    systems = np.bincount(group)[group[ties["low"]]]
    nothing_to_ask = ~asked & (ties.groupby("image")["pair"].transform("nunique") >= comb(systems, 2))
    to_ask = asked[~nothing_to_ask].groupby(ties["image"]).any()
    reached = to_ask.mean() if len(to_ask) else 1.0
    if _all_answered(ties[asked], given, quota):
        filled, most = pd.Series(1.0, index=ties["pair"].unique()), None
    else:
        filled, most = _filled(ties, given, quota), given["pair"].value_counts()
    return _first(ties[asked], filled).append(_first(ties[nothing_to_ask], filled * reached, most))


def _all_answered(ties: pd.DataFrame, given: pd.DataFrame, quota: int) -> bool:
    """Tell whether every pair of the systems seen on an image is tied there or has its quota of answers."""
    if given.empty or given["key"].value_counts().min() < quota:
        return False
    rows = pd.concat([ties, given])
    systems = rows.melt("image", ["low", "high"], value_name="system").groupby("image")["system"].nunique()
    return bool((rows.groupby("image")["pair"].nunique() >= comb(systems.to_numpy(), 2)).all())


def _filled(ties: pd.DataFrame, given: pd.DataFrame, quota: int) -> pd.Series:
    """Find, for each pair with ties, the share of its answers that are in, on the images asked about."""
    pairs = pd.concat([ties, given]).groupby("pair")[["low", "high"]].first()
    tied = ties[ties["image"].isin(given["image"])].groupby("pair")["image"].nunique()
    pairs["wanted"] = quota * (given["image"].nunique() - tied.reindex(pairs.index, fill_value=0))
    pairs["given"] = given.groupby("pair")["within_quota"].sum().reindex(pairs.index, fill_value=0)
    # Two systems that are the same on all those images have come as far as the less judged of them.
    sides = pairs.melt(["wanted", "given"], ["low", "high"], value_name="system").groupby("system")
    by_system = sides["given"].sum() / sides["wanted"].sum().clip(lower=1)
    less_judged = np.minimum(pairs["low"].map(by_system), pairs["high"].map(by_system))
    own = pairs["given"] / pairs["wanted"].clip(lower=1)
    return own.where(pairs["wanted"] > 0, less_judged).clip(upper=1)


def _first(ties: pd.DataFrame, share: pd.Series, most: pd.Series | None = None) -> pd.Index:
    """Take the first `share` of each pair's ties, and no more than `most`. Both are by pair."""
    by_pair = ties.groupby("pair")
    count = np.floor(by_pair["key"].transform("size") * ties["pair"].map(share).fillna(0) + 0.5)
    if most is not None:
        count = np.minimum(count, ties["pair"].map(most).fillna(0))
    return ties.index[by_pair.cumcount() < count]
