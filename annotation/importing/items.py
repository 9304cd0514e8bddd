"""Bring an items file and its images into a study."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from annotation.files.answers import AnswerRow, Entries
from annotation.files.disk_list import DiskList
from annotation.files.formats import REFERENCE_FORMATS, Format
from annotation.files.items import ItemRow
from annotation.importing.batches import Writer
from annotation.importing.history import ITEMS
from annotation.importing.images import is_url, store_images
from annotation.importing.list_size import require_room_for
from annotation.importing.numbering import NUMBERS, can_be_asked, number_askable
from annotation.importing.overlaps import FILE, SHOWN, Facts, image_facts, item_facts
from annotation.importing.references import store_references
from annotation.importing.replacing import Replacing, importing_file
from annotation.importing.sources import Source
from annotation.importing.storing import add_annotators, store_answers
from annotation.importing.undo_plan import Kept
from annotation.models import Image, Item, Study
from annotation.study.locks import adding_images
from annotation.vocabulary import RATING, UNATTRIBUTED
from jobs.kinds import Progress

_FACTS = ("caption", "system", "context", "truth", "fold")
_OF_NEW = ("code", "image_id", *_FACTS, "withdrawn")


@dataclass
class _Changes:
    """What a file's rows come to, once each has been checked against the study."""

    #: In parts, the values of `_OF_NEW` and of `extra`.
    new: DiskList = field(default_factory=DiskList)
    added: int = 0
    withdrawn: int = 0
    #: The study's items that the file fills in, by id.
    completed: dict[int, Item] = field(default_factory=dict)
    #: For each image's id, how many new items can be asked about.
    captions: Counter[int | None] = field(default_factory=Counter)
    has_ratings: bool = False

    def add(self, items: Collection[Item]) -> None:
        self.new.add([([getattr(item, name) for name in _OF_NEW], json.dumps(item.extra)) for item in items])
        self.added += len(items)
        self.withdrawn += sum(item.withdrawn for item in items)
        self.captions.update(item.image_id for item in items if can_be_asked(item, image_is_shown=True))


@adding_images()
def import_items(
    study: Study,
    rows: Sequence[ItemRow],
    source: Source,
    progress: Progress = lambda *_: None,
    *,
    download: bool = False,
    replacing: Replacing | None = None,
) -> str:
    """Add the items that are new, or refuse the whole file. Returns a summary."""
    if download and not any(is_url(row.image) for row in rows):
        rows[0].row.table.no_effect("downloading", "--download", "because no image is given as an address")
    files = store_images(study, rows, source, progress, download, may_differ=replacing is not None)
    file_format = rows[0].row.table.format
    kept = partial(unchanged_rows, study, rows, files)
    with importing_file(study, rows[0].row.table.source, ITEMS, replacing, kept) as writer:
        require_room_for(study, rows, files)
        images = _images(writer, rows, files)
        stored_systems = Item.objects.of(study).values_list("system", flat=True).distinct()
        systems = {row.system for row in rows}
        rows[0].row.table.notices.warn_of_similar("systems", systems, stored_systems)
        changes = _compare(writer, rows, images)
        writer.change([*changes.completed.values()], [*_FACTS, "image", "extra"])
        _number_and_add(writer, changes, {*images.values()})
        ratings = _store_ratings(writer, rows) if changes.has_ratings else 0
        references = 0
        if file_format in REFERENCE_FORMATS:
            references = store_references(writer, ((images[row.image], row.caption) for row in rows))
    summary = f"Added {changes.added:,} items to {study.slug}"
    summary += f", with {ratings:,} earlier ratings." if ratings else "."
    if changes.withdrawn:
        summary += f" The file marks {changes.withdrawn:,} as withdrawn, so nobody is asked about those."
    if changes.completed:
        summary += f" Filled in details of {len(changes.completed):,}."
    if unchanged := len(rows) - changes.added - len(changes.completed):
        summary += f" {unchanged:,} were there already."
    if references:
        summary += f" Stored {references:,} captions as references too."
    if file_format == Format.LABEL_STUDIO:
        summary += " Import the same file as answers to add its annotations."
    elif len(named := sorted(systems - {""})) in range(1, 11):
        summary += f" Systems: {', '.join(named)}."
    return writer.summary(summary)


def _compare(writer: Writer, rows: Sequence[ItemRow], images: Mapping[str, int]) -> _Changes:
    """Check every row against the study's item of its id, if there is one. No item is written."""
    changes = _Changes()
    for some in _in_whole_lines(writer, rows):
        found = Item.objects.of(writer.study).filter(code__in=[row.code for row in some])
        stored, new = {item.code: item for item in found}, dict[str, Item]()
        for row in some:
            changes.has_ratings |= bool(row.ratings)
            if item := stored.get(row.code):
                before = after = item_facts(item)
                if _fill(item, row, images[row.image]):
                    changes.completed[item.pk] = item
                    after = item_facts(item)
                writer.overlaps.add(Item, item.pk, _given(row) & after, after - before)
            else:
                item = new.setdefault(row.code, Item(code=row.code, withdrawn=row.withdrawn))
                _fill(item, row, images[row.image])
        changes.add(new.values())
    return changes


def _in_whole_lines(writer: Writer, rows: Sequence[ItemRow]) -> Iterator[list[ItemRow]]:
    """Yield the rows in parts, with those of one line of the file together. Only they can share an id."""
    waiting: list[ItemRow] = []
    for some in writer.in_parts(rows):
        last_line = some[-1].row.line
        yield [row for row in waiting + some if row.row.line != last_line]
        waiting = [row for row in waiting + some if row.row.line == last_line]
    yield waiting


def _number_and_add(writer: Writer, changes: _Changes, images: set[int]) -> None:
    """Number the study's items that can now be asked or paired, and then write the new ones with their numbers."""
    shown = images.union(
        Image.objects.of(writer.study).exclude(digest="", url="").values_list("pk", flat=True)
    )
    stored = Item.objects.of(writer.study).only("image", "caption", "withdrawn", *NUMBERS).order_by("pk")

    def askable(items: Iterator[Item]) -> Iterator[Item]:
        as_completed = (changes.completed.get(item.pk, item) for item in items)
        return (item for item in as_completed if can_be_asked(item, item.image_id in shown))

    captions = changes.captions + Counter(item.image_id for item in askable(stored.iterator()))
    renumbered = []
    for item in askable(stored.filter(paired_number=None).iterator()):
        if item.askable_number is None or captions[item.image_id] > 1:
            number_askable(writer, item, captions[item.image_id])
            renumbered.append(item)
    writer.change(renumbered, NUMBERS)
    for part in changes.new:
        numbered = []
        for values, extra in part:
            item = Item(**dict(zip(_OF_NEW, values, strict=True)))
            if can_be_asked(item, image_is_shown=True):
                number_askable(writer, item, captions[item.image_id])
            numbered.append((*values, extra, item.askable_number, item.paired_number))
        writer.insert(Item, ("code", "image", *_OF_NEW[2:], "extra", *NUMBERS), numbered)


def _store_ratings(writer: Writer, rows: Sequence[ItemRow]) -> int:
    study = writer.study
    items: dict[str, Item] = {}
    for codes in writer.in_parts(row.code for row in rows if row.ratings):
        items |= {
            item.code: item for item in study.items.filter(code__in=codes).only("study", "code", "batch")
        }
    return store_answers(writer, _ratings(study, rows), items, add_annotators(writer, _ratings(study, rows)))


def _ratings(study: Study, rows: Sequence[ItemRow]) -> Entries:
    criterion = study.plan.criterion_names[0]
    for row in rows:
        for name, rating in row.ratings.items():
            answer = AnswerRow(name, RATING, row.code, "", rating, criterion, annotator_kind=UNATTRIBUTED)
            yield row.row, answer


def _images(writer: Writer, rows: Sequence[ItemRow], digests: dict[str, str]) -> dict[str, int]:
    """Add the images that are new and fill in the study's, so that all can be shown. Returns their ids by name."""
    ids: dict[str, int] = {}
    completed: list[Image] = []
    for names in writer.in_parts(digests):
        images = {image.name: image for image in Image.objects.of(writer.study).filter(name__in=names)}
        new: list[Image] = []
        for name in names:
            image = images.setdefault(name, Image(study=writer.study, batch=writer.batch, name=name))
            before = image_facts(image)
            if image.digest and digests[name] not in ("", image.digest):
                row = next(row for row in rows if row.image == name)
                raise row.row.error(f"the image {name} differs from the study's image of that name.")
            if not image.digest and (digests[name] or not image.url):
                image.digest = digests[name]
                image.url = name if is_url(name) and not image.digest else ""
                (completed if image.pk else new).append(image)
            if image.pk:
                given = (SHOWN, FILE) if digests[name] else (SHOWN,)
                writer.overlaps.add(Image, image.pk, given, image_facts(image) - before)
        writer.create(new)
        ids |= {name: images[name].pk for name in names}
    writer.change(completed, ["digest", "url"])
    return ids


def _fill(item: Item, row: ItemRow, image_id: int) -> bool:
    """Fill in what the item lacks, and say whether it lacked anything. What it has may not change."""
    if item.image_id not in (None, image_id):
        raise row.row.error(f"the study has the item {row.code!r} already, with another image.")
    filled = item.image_id is None
    item.image_id = image_id
    for fact in _FACTS:
        old, new = getattr(item, fact), getattr(row, fact)
        if new not in (None, "", old):
            if old not in (None, ""):
                raise row.row.error(f"the study has the item {row.code!r} already, with {fact} {old!r}.")
            setattr(item, fact, new)
            filled = True
    extra = dict(item.extra)
    for name, text in row.extra:
        if text and extra.get(name) not in (None, "", text):
            raise row.row.error(f"the study has the item {row.code!r} already, with {name} {extra[name]!r}.")
        filled |= bool(text) and not extra.get(name)
        extra[name] = text or extra.get(name, "")
    item.extra = [list(pair) for pair in extra.items()]
    return filled


def _given(row: ItemRow) -> Facts:
    """Name the facts that the row states."""
    stated = Item(image_id=0, extra=row.extra, **{fact: getattr(row, fact) for fact in _FACTS})
    return item_facts(stated)


def unchanged_rows(study: Study, rows: Sequence[ItemRow], digests: Mapping[str, str]) -> Kept:
    """Find the items that the rows show just as the study does. A replacement keeps them, and so their answers."""
    images = {
        image.name: image
        for image in Image.objects.of(study)
        if image.name in digests and digests[image.name] in ("", image.digest)
    }
    shown = {
        (row.code, images[row.image].pk, row.caption, row.context) for row in rows if row.image in images
    }
    stored = Item.objects.of(study).values_list("pk", "code", "image", "caption", "context")
    seen = frozenset(("image_id", "caption", "context"))
    return {
        Item: {pk: seen for pk, *facts in stored.iterator() if tuple(facts) in shown},
        Image: {image.pk: image_facts(image) for image in images.values()},
    }
