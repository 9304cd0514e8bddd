"""Bring answers that were collected elsewhere into a study."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from annotation import vocabulary as words
from annotation.files.answers import ROLES, AnswerFile, AnswerRow, FilePart, read_answers
from annotation.files.tables import Roles, Row, Table
from annotation.importing.batches import Writer
from annotation.importing.history import ANSWERS
from annotation.importing.images import study_catalogue
from annotation.importing.numbering import NUMBERS, number_items
from annotation.importing.replacing import Replacing, importing_file
from annotation.importing.storing import add_annotators, store_parts
from annotation.leaderboard.limits import require_few_systems
from annotation.models import Annotator, Image, Item, Study
from annotation.plan.settings import make_plan
from annotation.study.configuring import change_settings
from annotation.study.span_labels import may_adopt
from annotation.task_types import infer_task
from jobs.errors import UserError

#: An item's id, truth, system, image, length and marked caption as some row gives them, and the first such line.
Mentions = dict[tuple[str, float | None, str, str, int | None, str], int]
_MENTIONED = ("item", "truth", "system", "image", "length")


@dataclass
class _Survey:
    """What a file says of items, and the first row of each annotator and of each label."""

    mentions: Mentions = field(default_factory=dict)
    people: dict[str, tuple[Row, AnswerRow]] = field(default_factory=dict)
    labels: dict[str, Row] = field(default_factory=dict)


def import_answers(
    study: Study,
    path: Path,
    roles: Roles | None = None,
    *,
    replacing: Replacing | None = None,
    **options: Any,
) -> str:
    """Add the answers that are new, or refuse the whole file. Returns a summary."""
    file = read_answers(path, roles, **options)
    with importing_file(study, file.table.source, ANSWERS, replacing) as writer:
        survey = _survey(writer, file)
        adopted = _labels_to_adopt(study, survey.labels)
        require_few_systems(study, study.plan, (system for _, _, system, *_ in survey.mentions))
        _warn_of_similar_names(study, file)
        items = _items(writer, file.table, survey.mentions)
        unknown = [code for code, item in items.items() if item.batch_id == writer.batch.pk]
        annotators = add_annotators(writer, survey.people.values())
        images = {code: str(item.image_id or "") for code, item in items.items()} | {"": ""}
        parts = (_as_the_study_knows_it(study, file.table, part, images) for part in file.parts())
        added = store_parts(writer, parts, items, annotators)
        if adopted:
            writer.batch.earlier_settings = {"span_labels": [*study.plan.span_labels]}
            writer.batch.save(update_fields=["earlier_settings"])
            writer.finish.append(partial(change_settings, changes={"span_labels": adopted}))
    summary = f"Added {added:,} answers to {study.slug}."
    if added < file.count:
        summary += f" {file.count - added:,} were there already."
    if adopted:
        summary += f" The study's span_labels are now the file's: {', '.join(adopted)}."
    if unknown:
        summary += f" {len(unknown):,} item ids were new to the study, such as {unknown[0]!r}."
    if file.missing:
        summary += f" {file.missing:,} rows have no answer."
    return writer.summary(summary)


def _survey(writer: Writer, file: AnswerFile) -> _Survey:
    survey = _Survey()
    for part in writer.kept_alive(file.parts()):
        columns, captions = part.columns, [""] * len(part.lines)
        sides = [[columns[f"{fact}_{side}"] for fact in _MENTIONED] for side in "ab"]
        seconds = zip(*sides[1], [*captions], strict=True)
        for at, marks in enumerate(columns["marks"] if any(columns["marks"]) else ()):
            if marks:
                captions[at] = marks.caption
                for label in (span.label for span in marks.spans if span.label not in survey.labels):
                    survey.labels[label] = part.row(at)
        note = survey.mentions.setdefault
        for line, first, second in zip(
            part.lines, zip(*sides[0], captions, strict=True), seconds, strict=True
        ):
            note(first, line)
            note(second, line)
        people = columns["annotator"]
        if not survey.people.keys() >= set(people):
            for at, code in enumerate(people):
                if code not in survey.people:
                    survey.people[code] = (part.row(at), part.answer(at))
    return survey


def _warn_of_similar_names(study: Study, file: AnswerFile) -> None:
    """Warn of the file's names that are spelled nearly as the study's are."""
    known = {
        "annotators": Annotator.objects.of(study).values_list("code", flat=True),
        "systems": Item.objects.of(study).values_list("system", flat=True).distinct(),
        "criteria": study.plan.criterion_names,
    }
    for what, names in known.items():
        file.table.notices.warn_of_similar(what, file.facts.names[what], names)


def _labels_to_adopt(study: Study, labels: Mapping[str, Row]) -> list[str]:
    """List the file's labels if the study is to take them for its own. Otherwise refuse any that it lacks."""
    known = study.plan.span_labels
    if not (unknown := [label for label in labels if label not in known]):
        return []
    if not may_adopt(study, [*labels]):
        raise labels[unknown[0]].error(
            f"the label {unknown[0][:100]!r} is not one of the study's span_labels: {', '.join(known)}. "
            "Correct it, or add it to that setting."
        )
    try:
        return [*make_plan({"span_labels": sorted(labels)}).span_labels]
    except UserError as cause:
        raise labels[unknown[-1]].error(
            f"the file's {len(labels):,} labels do not fit a study. {cause}"
        ) from None


def _as_the_study_knows_it(study: Study, table: Table, part: FilePart, images: Mapping[str, str]) -> FilePart:
    """Fill the blanks for which the study has a better default than the file alone, and add the other columns.

    `images` has the id of each item's image.
    """

    def typed(role: str) -> Sequence[str]:
        return part.cells[table.columns[role]] if role in table.columns else [""] * len(part.lines)

    columns, default = part.columns, study.plan.criterion_names[0]
    criteria = zip(typed("criterion"), columns["criterion"], strict=True)
    columns["criterion"] = [criterion if text else default for text, criterion in criteria]
    tasks = columns["task"]
    for at, (text, item_a, item_b) in enumerate(
        zip(typed("task"), columns["item_a"], columns["item_b"], strict=True)
    ):
        if not item_b:
            continue
        first, second = images[item_a], images[item_b]
        task = infer_task(item_b, first, second)
        if not text:
            tasks[at] = task
        elif first and second and task != tasks[at] and not _is_decoy(part.answer(at)):
            raise part.row(at).error(f"the task is {tasks[at]}, but these items' images make it {task}.")
    if others := table.others(ROLES):
        headers = [table.headers[at] for at in others]
        rows = [*zip(*(part.cells[at] for at in others), strict=True)]
        as_json = {cells: json.dumps([*zip(headers, cells, strict=True)]) for cells in set(rows)}
        columns["extra"] = [*map(as_json.__getitem__, rows)]
    return part


def _is_decoy(answer: AnswerRow) -> bool:
    """Say whether it may show one image with its own caption and another image's."""
    return answer.origin in words.CHECKS and answer.task == words.SAME_IMAGE


def _items(writer: Writer, table: Table, mentions: Mentions) -> dict[str, Item]:
    """Return the study's items, after adding a bare one for each id that it does not have."""
    study, batch = writer.study, writer.batch
    images = {image.name: image for image in Image.objects.of(study)}
    names = dict.fromkeys(name for _, _, _, name, *_ in mentions if name)
    known = study_catalogue(study).pair(names)
    images |= {name: images[kept] for name, kept in known.items()}
    for name in names.keys() & images.keys():
        writer.overlaps.add(Image, images[name].pk)
    unknown = [Image(study=study, batch=batch, name=name) for name in names if name not in images]
    images |= {image.name: image for image in writer.create(unknown)}

    items = {item.code: item for item in Item.objects.of(study)}
    completed = {}
    for (code, truth, system, image, length, caption), line in mentions.items():
        if not code:
            continue
        row = Row(table, line, [])
        if len(code) > 300:
            raise row.error("the system's and the image's names have over 300 characters between them.")
        if code not in items:
            if (whole := code.removesuffix(".0")).isdigit() and whole in items:
                raise row.error(f"the study has no item {code!r}, but has {whole!r}. Save ids as text.")
            items[code] = Item(study=study, batch=batch, code=code)
        item = items[code]
        facts = {"truth": truth, "system": system, "image_id": images[image].pk if image else None}
        facts |= {"caption": caption, "caption_length": None if item.caption or caption else length}
        given = [fact for fact, new in (facts | {"caption_length": length}).items() if new not in (None, "")]
        filled = []
        for fact, new in facts.items():
            old = getattr(item, fact)
            if new in (None, "", old):
                continue
            if old not in (None, ""):
                hint = " Offsets count from its first character, so even its spaces must match." * (
                    fact == "caption"
                )
                raise row.error(f"the study has {code!r} with another {fact.removesuffix('_id')}.{hint}")
            setattr(item, fact, new)
            filled.append(fact)
        if item.pk:
            writer.overlaps.add(Item, item.pk, given, filled)
            if filled:
                completed[code] = item
    # A spans file has captions, so on an image that the study shows its items can be asked.
    writer.change(
        [item for item in number_items(writer, items.values(), images.values()) if item.pk], NUMBERS
    )
    writer.create([item for item in items.values() if item.pk is None])
    writer.change([*completed.values()], ["truth", "system", "image", "caption", "caption_length"])
    return items
