"""What only the whole of an answers file can show, gathered while it is read part by part."""

from collections import defaultdict
from typing import Any

from annotation.files.dates import Dates
from annotation.files.naming import system_item
from annotation.files.tables import Row, Table

#: A list for each field of `AnswerRow`.
Columns = dict[str, list[Any]]
#: The columns that say something of an item or an annotator, each after the column that names it.
_SOURCES = {
    **{fact: [(f"item_{side}", f"{fact}_{side}") for side in "ab"] for fact in ("truth", "system", "image")},
    **{fact: [("annotator", fact)] for fact in ("annotator_kind", "excluded")},
}
_DURATIONS_KEPT = 50_000
_NAMES = {"annotators": ("annotator",), "systems": ("system_a", "system_b"), "criteria": ("criterion",)}


class Facts:
    def __init__(self) -> None:
        self.dates = Dates()
        #: Durations that earlier parts had, by role and text. They recur, but seldom within one part.
        self.durations: defaultdict[str, dict[str, float | None]] = defaultdict(dict)
        #: The names of the file's annotators, systems and criteria.
        self.names: dict[str, set[str]] = {what: set() for what in _NAMES}
        #: What earlier rows said of each item or annotator, by fact.
        self._earlier: defaultdict[str, dict[str, object]] = defaultdict(dict)
        self._system_by_id: dict[str, str] = {}
        #: Whether an id has several systems, and so stands for what they captioned.
        self._ids_are_shared = False

    def add(self, table: Table, columns: Columns) -> None:
        """Take in the rows of one part. Refuses an id that means two things, since their answers would be pooled."""
        if sum(map(len, self.durations.values())) > _DURATIONS_KEPT:
            self.durations.clear()
        for what, roles in _NAMES.items():
            self.names[what].update(*(columns[role] for role in roles))
        if _may_share_ids(table):
            for item, system in zip(columns["item_a"], columns["system_a"], strict=True):
                if system and self._system_by_id.setdefault(item, system) != system:
                    self._ids_are_shared = True
            columns = columns | {"item_a": _ids_with_systems(columns)}
        self._check_consistency(table.rows, columns)

    def _check_consistency(self, rows: list[Row], columns: Columns) -> None:
        if any(columns["marks"]):
            for item, marks, row in zip(columns["item_a"], columns["marks"], rows, strict=True):
                if marks and self._earlier["caption"].setdefault(item, marks.caption) != marks.caption:
                    raise row.error(f"{item!r} has another caption on an earlier row.")
        for fact, sources in _SOURCES.items():
            known = self._earlier[fact]
            for owners, values in sources:
                if {*columns[values]} <= {None, ""}:
                    continue
                for owner, value in dict.fromkeys(zip(columns[owners], columns[values], strict=True)):
                    if value is not None and value != "" and known.setdefault(owner, value) != value:
                        at = [*zip(columns[owners], columns[values], strict=True)].index((owner, value))
                        raise rows[at].error(
                            f"{owner!r} has {fact} {value!r} here but {known[owner]!r} on another row."
                        )

    def close(self, table: Table) -> None:
        """Decide what was left open and give the file's warnings, once every part has been added."""
        self._earlier.clear()
        self._system_by_id.clear()
        self.durations.clear()
        self.dates.decide(table)
        table.warn_of_unused()
        for what, names in self.names.items():
            table.notices.warn_of_similar(what, names)

    def settled(self, columns: Columns) -> Columns:
        """Apply to a part what `close` decided."""
        columns = columns | {"answered_at": self.dates.settled(columns["answered_at"])}
        if not self._ids_are_shared:
            return columns
        images = [image or item for image, item in zip(columns["image_a"], columns["item_a"], strict=True)]
        return columns | {"item_a": _ids_with_systems(columns), "image_a": images}


def _may_share_ids(table: Table) -> bool:
    """Say whether these are ratings with ids and a plain `system`. Under `system_a`, an id is one caption."""
    columns = table.columns
    is_plain = "system" in columns and columns["system"] == columns.get("system_a")
    return is_plain and "item_a" in columns and "item_b" not in columns


def _ids_with_systems(columns: Columns) -> list[str]:
    pairs = zip(columns["system_a"], columns["item_a"], strict=True)
    return [system_item(system, item) or item for system, item in pairs]
