"""Read the objects that a user lists for each image, and a vocabulary of objects."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from annotation.files import limits
from annotation.files.caption_lists import captions_in
from annotation.files.tables import MISSING, read_table
from annotation.files.texts import GUESSED, Text, TextEncoding, read_text
from annotation.importing.images import study_catalogue
from annotation.models import Study
from captioning.core.hallucination import LONGEST_NAME, words_of
from jobs.errors import UserError

#: The names of an image's objects, by the image's name.
Objects = dict[str, list[str]]

MOST_WORDS = 100_000
_COLUMNS = ("object", "objects", "label", "labels", "category", "categories")
_SEPARATOR = re.compile(r"[,;|\t\r\n]")
_AROUND_NAMES = " .*'\"‘’“”"
_INSTANCE_KEYS = ("images", "annotations", "categories", "id", "name", "file_name", "image_id", "category_id")


def read_objects(study: Study, path: Path, source: str, encoding: TextEncoding = GUESSED) -> Objects:
    """Read a table, a JSON map or COCO's instances, and keep the images that the study has."""
    listed = _coco_instances(path, source, encoding) or _table(path, source, encoding)
    catalogue, matched, owners = study_catalogue(study), Objects(), dict[str, str]()
    for image, names in listed.items():
        found = catalogue.find(image)
        if len(found) > 1:
            raise UserError(f"{source}: the image {image} could be the study's {found[0]} or {found[1]}.")
        if not found:
            continue
        if (other := owners.setdefault(found[0], image)) != image:
            raise UserError(f"{source}: the images {image} and {other} both match the study's {found[0]}.")
        matched[found[0]] = sorted({_checked(name, f"{source}, image {image}") for name in names})
    if not matched:
        raise UserError(
            f"None of the images in {source}, such as {next(iter(listed), '')}, is in {study.slug}."
        )
    if not any(matched.values()):
        raise UserError(f"{source} names no object for any image of {study.slug}.")
    return matched


def _table(path: Path, source: str, encoding: TextEncoding) -> Objects:
    table = read_table(path, ("image", "image_id", *_COLUMNS), name=source, encoding=encoding)
    image = next((name for name in ("image", "image_id") if name in table.columns), "")
    # The table reader calls a JSON map's values captions.
    names = (*_COLUMNS, "caption") if table.format == table.format.CAPTION_MAP else _COLUMNS
    column = next((name for name in names if name in table.columns), "")
    if not (image and column):
        raise table.lacks(
            "no 'objects' column" if image else "no 'image' column", "It needs image and objects."
        )
    listed: Objects = defaultdict(list)
    for row in table.rows:
        parts = [part.strip() for cell in captions_in(row, column) for part in _SEPARATOR.split(cell)]
        listed[row.text(image, required=True, limit=1000)] += [x for x in parts if x.lower() not in MISSING]
    return listed


def _coco_instances(path: Path, source: str, encoding: TextEncoding) -> Objects | None:
    """Read COCO's object annotations. Returns None for any other file."""
    if not source.lower().endswith(".json"):
        return None
    try:
        # The outlines would take most of the memory.
        document = json.loads("".join(_text(path, source, encoding)), object_hook=_without_outlines)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(document, dict) and {"annotations", "categories"} <= document.keys()):
        return None
    try:
        names = {each["id"]: str(each["name"] or "") for each in document["categories"]}
        images = {each["id"]: str(each.get("file_name") or each["id"]) for each in document["images"]}
        listed: Objects = {image: [] for image in images.values()}
        for note in document["annotations"]:
            listed[images[note["image_id"]]].append(names[note["category_id"]])
    except (KeyError, TypeError, AttributeError):
        raise UserError(
            f"{source} is not whole as COCO instances: each of its annotations needs an image_id among its images, "
            "and a category_id among its categories."
        ) from None
    return listed


def _without_outlines(record: dict[str, Any]) -> dict[str, Any]:
    return {key: record[key] for key in _INSTANCE_KEYS if key in record}


def read_vocabulary(path: Path, source: str, encoding: TextEncoding = GUESSED) -> list[list[str]]:
    """Read a line for each object: its name and then other words for it, between commas."""
    rows, object_of = [], dict[str, str]()
    for number, line in enumerate(_text(path, source, encoding), 1):
        where = f"{source}, line {number}"
        parts = [part.strip().strip('"').lower() for part in _SEPARATOR.split(line)]
        if not (words := [_checked(part, where) for part in parts if part]):
            continue
        rows.append(words)
        for word in words:
            if (other := object_of.setdefault(word, words[0])) != words[0]:
                raise UserError(
                    f"{where}: {word!r} means {words[0]!r} here, and {other!r} on an earlier line."
                )
        if len(object_of) > MOST_WORDS or len(rows) > MOST_WORDS:
            raise UserError(f"{source} has more than the limit of {MOST_WORDS:,} words.")
    if not rows:
        raise UserError(f"{source} is empty.")
    return rows


def _text(path: Path, source: str, encoding: TextEncoding) -> Text:
    if not path.is_file():
        raise UserError(f"{path} is not a file.")
    limits.check_size(source, path.stat().st_size)
    return read_text(lambda: path.open("rb"), source, encoding)


def _checked(name: str, where: str) -> str:
    """Tidy an object's name, or refuse it. With a full stop or quotes around it, it would be another object."""
    name = " ".join(name.replace("_", " ").split()).strip(_AROUND_NAMES) or name
    is_word = any(map(str.isalpha, name)) and name.isprintable() and not set(name) & set('[]{}"')
    if not is_word or len(name) > 100 or len(words_of(name)) > LONGEST_NAME:
        raise UserError(f"{where}: {name[:100]!r} is not an object's name of up to {LONGEST_NAME} words.")
    return name
