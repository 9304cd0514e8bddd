"""Ids for items, and the names under which a published file's images are really kept."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePosixPath

_COCO_NAME = re.compile(r"(?:COCO_[a-z]+\d{4}_)?0*(\d+)")


def content_id(image: str, caption: str, system: str, context: str) -> str:
    """Make an id from the content, so that the same row has the same id in any file and in any order."""
    return "i" + hashlib.sha256(json.dumps([image, caption, system, context]).encode()).hexdigest()[:14]


def path_parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts or ("",)


def same_ending(first: str, second: str) -> bool:
    """Say whether one path ends with the other. People name a file from its own folder or from one above."""
    return all(a == b for a, b in zip(path_parts(first)[::-1], path_parts(second)[::-1], strict=False))


class Catalogue:
    """The images in one place. Listing a folder is slow, so it waits until a name is looked up."""

    def __init__(
        self, names: Callable[[], Iterable[str]], ids: Callable[[], Iterable[tuple[str, str]]] = tuple
    ) -> None:
        self._names, self._ids = names, ids

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self._names():
            found[path_parts(name)[-1]].append(name)
        return found

    @cached_property
    def _by_id(self) -> dict[str, set[str]]:
        stated, implied = defaultdict(set), defaultdict(set)
        for image_id, name in self._ids():
            stated[image_id].add(name)
        for file_name, names in self._by_file_name.items():
            stem = PurePosixPath(file_name).stem
            coco = _COCO_NAME.fullmatch(stem)
            for key in (file_name, stem, coco[1] if coco else stem):
                implied[key].update(names)
        return {**implied, **stated}

    def named(self, name: str) -> list[str]:
        alike = self._by_file_name.get(path_parts(name)[-1], [])
        return [name] if name in alike else [each for each in alike if same_ending(each, name)]

    def numbered(self, image_id: str) -> list[str]:
        return sorted(self._by_id.get(image_id, ()))
