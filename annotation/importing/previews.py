"""Show how a file would be read, and check it, without storing any of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from annotation.files import answers, hugging_face, items, label_tasks, layouts
from annotation.files.formats import Format
from annotation.files.layouts import label_studio_flat
from annotation.files.long_tables import read_long_table
from annotation.files.systems import guess_systems
from annotation.files.tables import Roles, Table, read_table
from annotation.files.texts import TextEncoding
from annotation.importing import questions, references
from annotation.importing.images import require_images, resent_digests
from annotation.importing.items import unchanged_rows
from annotation.importing.list_size import require_room_for
from annotation.importing.sources import Uploaded
from annotation.importing.undo_plan import UndoPlan, plan_undo
from annotation.models import Study
from jobs.errors import UserError

HEAD, SHOWN = 300, 5
#: The roles that a column may play, by what the file holds.
ROLES = {
    "items": items.ROLES,
    "questions": questions.ROLES,
    "answers": answers.ANY_ROLES,
    "references": references.ROLES,
}
_KNOWN = {**ROLES, "answers": answers.KNOWN, "references": references.KNOWN}
_ANSWER_COLUMNS = (*answers.AnswerRow._fields[:7], "system_a", "system_b")


@dataclass
class Guess:
    """How a file reads when the user has said nothing."""

    table: Table
    offered: list[str]
    #: Each column's role, by its position.
    roles: dict[int, str]
    systems: list[str]


@dataclass
class Sample:
    headers: Sequence[str]
    rows: list[list[object]]


@dataclass(frozen=True)
class Previewed:
    """A local copy of an upload."""

    what: str
    path: Path
    name: str
    encoding: TextEncoding

    def read(self, roles: Roles, head: int | None = HEAD) -> Table:
        known = _KNOWN[self.what]
        if self.what == "items" and head is None:
            return read_long_table(self.path, known, roles, name=self.name, encoding=self.encoding)
        return read_table(self.path, known, roles, name=self.name, encoding=self.encoding, head=head)


def guess(file: Previewed) -> Guess:
    table = file.read({})
    if file.what in ("items", "references"):
        hugging_face.name_roles(table)
    offered = [*ROLES[file.what]]
    aliases: dict[str, str] = {}
    systems: list[str] = []
    if table.format == Format.LABEL_STUDIO:
        offered = [*label_tasks.ROLES]
    elif file.what == "answers":
        layouts.name_columns(table)
    elif file.what == "references":
        if len(found := references.caption_columns(table)) == 1:
            aliases = {"caption": found[0]}
    elif file.what == "items" and label_studio_flat.needs_reading_as_tasks(table):
        offered = [*label_tasks.ROLES]
        label_studio_flat.name_fields(table)
    elif file.what == "items":
        aliases = items.rating_columns(table)
        numbered = (f"rating_{number}" for number in range(1, min(len(table.headers), 21)))
        offered = [*dict.fromkeys((*offered, *numbered, *aliases))]
        systems = guess_systems(table, items.ROLES)
    names = {role: aliases.get(role, role) for role in offered}
    if file.what == "answers" and table.format != Format.LABEL_STUDIO and not table.has_spans:
        names = {role: role for role in answers.ROLES}
    roles = {table.columns[name]: role for role, name in names.items() if name in table.columns}
    return Guess(table, offered, roles, systems)


def labels_to_explain(file: Previewed, roles: Roles) -> list[str]:
    if file.what != "answers":
        return []
    with suppress(UserError):
        table = file.read(roles)
        if table.format == Format.LABEL_STUDIO:
            return label_tasks.unknown_labels(table)[:50]
        if label_studio_flat.recognises(table):
            return label_studio_flat.unknown_labels(table)[:50]
        return layouts.unknown_labels(table)[:50]
    return []


def sample(file: Previewed, roles: Roles, reading: items.Reading) -> Sample:
    """Read the first rows as they would be stored. Raises `UserError` as the import would."""
    # The wanted split may begin anywhere in the file.
    table = file.read(roles, None if reading.split else HEAD)
    rows: list[dict[str, object]]
    if file.what == "answers":
        found, _ = answers.parse_answers(table)
        rows = [{column: getattr(answer, column) for column in _ANSWER_COLUMNS} for answer in found[:SHOWN]]
    elif file.what == "questions":
        rows = [{role: row.text(role) for role in questions.ROLES} for row in table.rows[:SHOWN]]
    elif file.what == "references":
        pairs = references.parse_references(table, roles)[:SHOWN]
        rows = [{"image": row.text("image"), "caption": text} for row, text in pairs]
    else:
        rows = [
            {role: getattr(item, role) for role in items.ROLES[1:]}
            | {"earlier ratings": ", ".join(f"{rating:g}" for rating in item.ratings.values())}
            for item in items.parse_items(table, reading)[:SHOWN]
        ]
    headers = [key for key in (rows[0] if rows else ()) if any(row[key] not in (None, "") for row in rows)]
    return Sample(headers, [[_shown(row[header]) for header in headers] for row in rows])


def check_whole(
    study: Study,
    file: Previewed,
    roles: Roles,
    reading: items.Reading,
    source: Uploaded,
    replaces: int | None,
) -> UndoPlan | None:
    """Work out what the file would remove, if it `replaces` an import.

    It reads all of an items file, and raises `UserError` for missing images or too long a list, as the import would.
    """
    if file.what != "items":
        return plan_undo(study, replaces, {}) if replaces else None
    rows = items.parse_items(file.read(roles, None), reading)
    if not replaces:  # otherwise only the import can tell, once the earlier items have gone
        require_room_for(study, rows, digests={})
    require_images(study, rows, source)
    if not replaces:
        return None
    return plan_undo(study, replaces, unchanged_rows(study, rows, resent_digests(study, rows, source)))


def _shown(value: object) -> object:
    return f"{value:g}" if isinstance(value, float) else value or ""
