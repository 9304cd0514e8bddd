"""Find, check and store the image files that an items file names."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from annotation.files.formats import Format
from annotation.files.items import ItemRow
from annotation.files.label_addresses import original_name
from annotation.files.naming import Catalogue
from annotation.files.published import MOST_LISTED
from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing import downloads
from annotation.importing.sources import Source, Uploaded
from annotation.models import Image, Item, Study
from jobs.errors import UserError, listed
from jobs.kinds import Progress

DOWNLOADS_AT_ONCE = 8
T = TypeVar("T")


def is_url(name: str) -> bool:
    return re.match(r"https?://", name, re.IGNORECASE) is not None


def study_catalogue(study: Study) -> Catalogue:
    def ids() -> list[tuple[str, str]]:
        items = Item.objects.of(study).filter(image__isnull=False).values_list("extra", "image__name")
        return [(text, name) for extra, name in items.iterator() for key, text in extra if key == "image_id"]

    return Catalogue(lambda: Image.objects.of(study).values_list("name", flat=True), ids)


def places(study: Study, source: Source) -> list[Catalogue]:
    """List where to look for images. The study comes first, so that one image keeps one name."""
    return [study_catalogue(study), source.catalogue]


def store_images(
    study: Study,
    rows: Sequence[ItemRow],
    source: Source,
    progress: Progress,
    download: bool,
    *,
    may_differ: bool = False,
) -> dict[str, str]:
    """Store the images, and return their hashes (none for an address). One error names every bad one.

    Only if they `may_differ` can a file have other content than the study's image of its name.
    """
    names, stored, aliases = _image_names(rows), _stored_digests(study), _aliases(rows)
    digests, problems = {}, {}
    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
        for start in range(0, len(names), DOWNLOADS_AT_ONCE):
            progress(0.9 * start / len(names), f"Reading image {start + 1:,} of {len(names):,}")
            some = names[start : start + DOWNLOADS_AT_ONCE]
            wanted = [name for name in some if download and is_url(name) and name not in stored]
            fetched = {name: pool.submit(downloads.download, name) for name in wanted}
            for name in some:
                try:
                    if is_url(name):
                        digests[name] = storage.store(fetched[name].result()) if name in fetched else ""
                    else:
                        data = _look_up(name, aliases.get(name), source.read, is_stored=name in stored)
                        digests[name] = stored[name] if data is None else storage.store(data)
                        if digests[name] != stored.get(name, digests[name]) and not may_differ:
                            raise BadImage("differs from the study's image of that name")
                except BadImage as problem:
                    problems[name] = str(problem)
    if problems:
        raise UserError(listed(_on_first_rows(rows, problems), MOST_LISTED))
    return digests


def require_images(study: Study, rows: Sequence[ItemRow], source: Uploaded) -> None:
    """Raise `UserError` if the rows name images that neither the source nor the study has. It stores nothing."""
    stored, aliases, problems = _stored_digests(study), _aliases(rows), {}
    for name in _image_names(rows):
        try:
            if not is_url(name):
                _look_up(name, aliases.get(name), source.find, is_stored=name in stored)
        except BadImage as problem:
            problems[name] = str(problem)
    if problems:
        advice = "Discard this upload, and send the file again with a zip of its images."
        raise UserError(f"{listed(_on_first_rows(rows, problems), 3)}\n{advice}")


def resent_digests(study: Study, rows: Sequence[ItemRow], source: Source) -> dict[str, str]:
    """Hash the source's files for the images that the study has too. The rows' other images get no hash."""
    digests, aliases = {row.image: "" for row in rows}, _aliases(rows)
    for name in digests.keys() & _stored_digests(study).keys():
        with suppress(BadImage):
            if data := _look_up(name, aliases.get(name), source.read, is_stored=False):
                digests[name] = storage.content_hash(data)
    return digests


def _image_names(rows: Sequence[ItemRow]) -> list[str]:
    """List the rows' images, once each and in the file's order."""
    return [*dict.fromkeys(row.image for row in rows)]


def _on_first_rows(rows: Sequence[ItemRow], problems: Mapping[str, str]) -> list[str]:
    """Word each image's problem as an error of the first row that has it."""
    errors: dict[str, str] = {}
    for row in rows:
        if row.image in problems and row.image not in errors:
            errors[row.image] = str(row.row.error(f"the image {row.image} {problems[row.image]}."))
    return [*errors.values()]


def _stored_digests(study: Study) -> dict[str, str]:
    return dict(Image.objects.of(study).exclude(digest="").values_list("name", "digest"))


def _aliases(rows: Sequence[ItemRow]) -> dict[str, str]:
    """Give the names that a Label Studio export's images had before, where no two had the same."""
    if rows[0].row.table.format != Format.LABEL_STUDIO:
        return {}
    originals = {name: original_name(name) for name in _image_names(rows)}
    counts = Counter(originals.values())
    return {name: original for name, original in originals.items() if counts[original] == 1}


def _look_up(name: str, alias: str | None, get: Callable[[str], T], *, is_stored: bool) -> T | None:
    """Get the image's file from a source. Returns None if the source lacks it and the study has it."""
    try:
        return get(name)
    except BadImage:
        if alias and alias != name:
            return _look_up(alias, None, get, is_stored=is_stored)
        if is_stored:
            return None
        raise
