"""A study's stored vectors."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotation.models import Item, Study
from jobs.errors import UserError
from learning.core.vectors import ItemVectors, Lookup
from learning.models import Encoding, Vector, VectorSpace

_KEYS_PER_QUERY = 900


class Entry(NamedTuple):
    """What learning needs of an item. It leaves out the truth, so that no model can see it."""

    pk: int
    code: str
    caption: str
    image_id: int | None
    image_name: str | None
    image_digest: str | None
    askable_number: int | None


def entries(study: Study) -> list[Entry]:
    columns = ("pk", "code", "caption", "image_id", "image__name", "image__digest", "askable_number")
    return [Entry(*row) for row in Item.objects.of(study).order_by("pk").values_list(*columns)]


def text_key(text: str | None) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


def keys(space: VectorSpace, items: Sequence[Entry]) -> dict[str, list[str]]:
    """List every item's key in the space, for each part: "" if it has nothing to encode."""
    if space.joint:
        return {"item": [text_key(item.code) for item in items]}
    return {
        "image": [text_key(item.image_name) if space.study_id else item.image_digest or "" for item in items],
        "caption": [text_key(item.caption) for item in items],
    }


def stored(space: VectorSpace, part: str, wanted: Collection[str], column: str) -> Iterator[tuple]:
    """Yield (key, column) for those of the wanted vectors that exist."""
    distinct = sorted(set(wanted))
    for start in range(0, len(distinct), _KEYS_PER_QUERY):
        some = space.vectors.filter(part=part, key__in=distinct[start : start + _KEYS_PER_QUERY])
        yield from some.order_by("key").values_list("key", column)


def read(space: VectorSpace, part: str, keys: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Read the vectors that exist, each under the name that `keys` gives its key."""
    data = dict(stored(space, part, keys.values(), "data"))
    return {name: np.frombuffer(data[key], "<f4") for name, key in keys.items() if key in data}


def store(
    space: VectorSpace, part: str, vectors: Mapping[str, np.ndarray], truncated: Collection[str] = ()
) -> None:
    rows = [
        Vector(space=space, part=part, key=key, data=row.astype("<f4").tobytes(), truncated=key in truncated)
        for key, row in vectors.items()
    ]
    for start in range(0, len(rows), _KEYS_PER_QUERY):
        Vector.objects.bulk_create(rows[start : start + _KEYS_PER_QUERY], ignore_conflicts=True)


def load_vectors(study: Study, items: Sequence[Entry]) -> ItemVectors:
    """Load the vectors of `items`, which come from `entries`. There are none until encoding has once finished."""
    encoding = Encoding.objects.filter(study=study, revision__gt=0).select_related("space").first()
    if encoding is None:
        return ItemVectors(len(items), {})
    space = encoding.space
    if space.format > VectorSpace.FORMAT:
        raise UserError("These vectors were stored by a newer Caption Jury. Upgrade to use them.")
    parts = {}
    for part, item_keys in keys(space, items).items():
        row_of, data = dict[str, int](), bytearray()
        for key, vector in stored(space, part, item_keys, "data"):
            row_of[key] = len(row_of)
            data += vector
        if not row_of:
            return ItemVectors(len(items), {})
        matrix = np.frombuffer(data, "<f4").reshape(len(row_of), -1)
        parts[part] = Lookup(matrix, np.array([row_of.get(key, -1) for key in item_keys]))
    return ItemVectors(len(items), parts, space.shared_space)


def count_missing(space: VectorSpace, items: Sequence[Entry]) -> int:
    lacking: set[int] = set()
    for part, item_keys in keys(space, items).items():
        have = dict(stored(space, part, item_keys, "truncated"))
        lacking |= {at for at, key in enumerate(item_keys) if key not in have}
    return len(lacking)
