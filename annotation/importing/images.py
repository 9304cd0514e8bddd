"""Find, check and store the image files that an items file names."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from annotation.files.formats import Format
from annotation.files.items import ItemRow
from annotation.files.naming import Catalogue
from annotation.files.published import MOST_LISTED
from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing import downloads
from annotation.importing.sources import Source
from annotation.models import Image, Item, Study
from jobs.errors import UserError, listed
from jobs.kinds import Progress

DOWNLOADS_AT_ONCE = 8


def is_url(name: str) -> bool:
    return re.match(r"https?://", name, re.IGNORECASE) is not None


def study_catalogue(study: Study) -> Catalogue:
    def ids() -> list[tuple[str, str]]:
        items = Item.objects.of(study).filter(image__isnull=False).values_list("extra", "image__name")
        return [(text, name) for extra, name in items.iterator() for key, text in extra if key == "image_id"]

    return Catalogue(lambda: Image.objects.of(study).values_list("name", flat=True), ids)


def places(study: Study, source: Source) -> list[Catalogue]:
    """List where to look for images. The study comes first, so that one image keeps one name."""
    return [study_catalogue(study), Catalogue(source.names)]


def store_images(
    study: Study, rows: Sequence[ItemRow], source: Source, progress: Progress, download: bool
) -> dict[str, str]:
    """Store the images, and return their hashes (none for an address). One error names every bad one."""
    first_rows = {row.image: row.row for row in reversed(rows)}
    names = sorted(first_rows, key=lambda name: first_rows[name].line)
    stored = dict(Image.objects.of(study).exclude(digest="").values_list("name", "digest"))
    aliases = _names_before_upload(names) if rows[0].row.table.format == Format.LABEL_STUDIO else {}
    digests, problems = {}, []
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
                        digests[name] = _store(name, aliases.get(name), source, stored.get(name))
                except BadImage as problem:
                    problems.append(str(first_rows[name].error(f"the image {name} {problem}.")))
    if problems:
        raise UserError(listed(problems, MOST_LISTED))
    return digests


def _names_before_upload(names: Sequence[str]) -> dict[str, str]:
    """Strip the eight hex digits that Label Studio puts before the name of an uploaded file."""
    originals = {name: re.sub(r"^[0-9a-f]{8}-", "", name) for name in names}
    counts = Counter(originals.values())
    return {name: original for name, original in originals.items() if counts[original] == 1}


def _store(name: str, alias: str | None, source: Source, stored: str | None) -> str:
    try:
        data = source.read(name)
    except BadImage:
        if alias and alias != name:
            return _store(alias, None, source, stored)
        if stored:
            return stored
        raise
    digest = storage.store(data)
    if stored and digest != stored:
        raise BadImage("differs from the study's image of that name")
    return digest
