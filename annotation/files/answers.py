"""The answers file: what `export` writes, and what `import_answers` and `analyze` read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from annotation import vocabulary as words
from annotation.files.tables import MISSING, Row, Table, read_table


class AnswerRow(NamedTuple):
    """The fields are the file's columns, in order."""

    annotator: str
    task: str
    item_a: str
    item_b: str
    answer: float | str
    criterion: str = words.DEFAULT_CRITERION
    seconds: float | None = None
    origin: str = words.FIXED
    truth_a: float | None = None
    truth_b: float | None = None
    system_a: str = ""
    system_b: str = ""
    image_a: str = ""
    image_b: str = ""
    left_item: str = ""
    answered_at: str = ""
    annotator_kind: str = words.PERSON
    excluded: bool = False
    scale_min: int | None = None
    scale_max: int | None = None
    exclusion_reason: str = ""
    length_a: int | None = None
    length_b: int | None = None
    hidden_seconds: float | None = None
    late: bool = False


ROLES = (*AnswerRow._fields, "image", "caption_a", "caption_b")
# Files that name systems and no items. Each maps a role to that layout's column.
PWCMP = {
    "annotator": "observer",
    "system_a": "condition_a",
    "system_b": "condition_b",
    "answer": "is_a_selected",
    "image": "scene",
}
LLMFAO = {
    "annotator": "worker",
    "system_a": "left",
    "system_b": "right",
    "answer": "winner",
    "image": "prompt",
}
KNOWN = {*ROLES, *PWCMP.values(), *LLMFAO.values()}

_OUTCOMES = {"a": "a", "first": "a", "b": "b", "second": "b", "tie": "tie", "equal": "tie", "draw": "tie"}


@dataclass
class AnswerFile:
    table: Table
    answers: list[AnswerRow] = field(default_factory=list)
    #: The row that each of `answers` came from.
    rows: list[Row] = field(default_factory=list)
    #: Rows whose answer is empty, NA or the like.
    missing: int = 0


def read_answers(path: Path, roles: Mapping[str, str] | None = None, *, name: str = "") -> AnswerFile:
    return parse_answers(read_table(path, KNOWN, roles, name=name))


def parse_answers(table: Table) -> AnswerFile:
    for layout in (PWCMP, LLMFAO):
        needed = [role for role in layout if role != "image" and role not in table.columns]
        if needed and all(layout[role] in table.columns for role in needed):
            table.columns = {
                r: table.columns[c] for r, c in layout.items() if c in table.columns
            } | table.columns
    by_system = "item_a" not in table.columns and "system_a" in table.columns
    table.require("annotator", "system_a" if by_system else "item_a", "answer")
    result = AnswerFile(table)
    facts: dict[tuple[str, str], tuple[object, int]] = {}
    for row in table.rows:
        if row.text("answer").lower() in MISSING:
            row.text("system_a" if by_system else "item_a", required=True)
            result.missing += 1
            continue
        answer = _read_row(row, by_system)
        _check_against_earlier_rows(row, answer, facts)
        result.answers.append(answer)
        result.rows.append(row)
    return result


def infer_task(item_b: str, image_a: str, image_b: str) -> str:
    if not item_b:
        return words.RATING
    return words.SAME_IMAGE if image_a and image_a == image_b else words.CROSS_PAIR


def _read_row(row: Row, by_system: bool) -> AnswerRow:
    system_a, system_b = row.name("system_a", required=by_system), row.name("system_b")
    image_a = row.text("image_a", limit=1000) or row.text("image", limit=1000)
    image_b = row.text("image_b", limit=1000) or row.text("image", limit=1000)
    if by_system:
        item_a = f"{system_a} @ {image_a}" if image_a else system_a
        item_b = f"{system_b} @ {image_b}" if image_b and system_b else system_b
    else:
        item_a, item_b = row.name("item_a", required=True, limit=300), row.name("item_b", limit=300)
        # pandas writes the whole numbers of a column that has gaps as 3.0.
        if item_a.isdigit() and item_b.removesuffix(".0").isdigit():
            item_b = item_b.removesuffix(".0")
    # R writes NA for a rating's second item; but in a comparison, "none" may be a system's name.
    if (
        item_b.lower() in MISSING
        and not _is_flag(row)
        and row.text("answer").lower() not in (*_OUTCOMES, "left", "right")
    ):
        item_b = ""
    task = row.word("task", words.TASKS, infer_task(item_b, image_a, image_b))
    if (task == words.RATING) == bool(item_b):
        raise row.error(f"a {task} answer needs {'one item, but has two' if item_b else 'item_b'}.")
    if item_a == item_b:
        raise row.error(f"{item_a!r} is compared with itself.")
    paired = bool(item_b)
    left_item = _left_item(row, item_a, item_b) if paired else ""
    return AnswerRow(
        annotator=row.name("annotator", required=True),
        task=task,
        item_a=item_a,
        item_b=item_b,
        answer=_outcome(row, b_was_left=left_item == item_b) if paired else row.number("answer") or 0.0,
        criterion=row.name("criterion", limit=40) or words.DEFAULT_CRITERION,
        seconds=_amount(row, "seconds"),
        origin=row.word("origin", words.ORIGINS, words.FIXED),
        truth_a=row.number("truth_a"),
        truth_b=row.number("truth_b") if paired else None,
        system_a=system_a,
        system_b=system_b if paired else "",
        image_a=image_a,
        image_b=image_b if paired else "",
        left_item=left_item,
        answered_at=_moment(row),
        annotator_kind=row.word("annotator_kind", words.KINDS, words.PERSON),
        excluded=row.flag("excluded"),
        scale_min=_whole(row, "scale_min"),
        scale_max=_whole(row, "scale_max"),
        exclusion_reason=row.text("exclusion_reason"),
        length_a=_whole(row, "length_a") or len(row.text("caption_a")) or None,
        length_b=(_whole(row, "length_b") or len(row.text("caption_b")) or None) if paired else None,
        hidden_seconds=_amount(row, "hidden_seconds"),
        late=row.flag("late"),
    )


def _left_item(row: Row, item_a: str, item_b: str) -> str:
    columns = row.table.columns
    if "left" in columns and columns["left"] == columns.get("system_a"):
        return item_a
    left = row.name("left_item", limit=300)
    if left in (item_a, item_b):
        return left
    if left.lower() not in (*MISSING, "a", "b"):
        raise row.error(f"left_item is {left!r}, which is neither item_a nor item_b.")
    return {"a": item_a, "b": item_b}.get(left.lower(), "")


def _is_flag(row: Row) -> bool:
    return row.table.columns.get("is_a_selected") == row.table.columns["answer"]


def _outcome(row: Row, *, b_was_left: bool) -> str:
    if _is_flag(row):
        return "a" if row.flag("answer") else "b"
    text = row.text("answer").lower()
    if text in ("left", "right"):
        return "b" if (text == "left") == b_was_left else "a"
    if text not in _OUTCOMES:
        raise row.error(f"the answer to a comparison must be a, b or tie, not {row.text('answer')!r}.")
    return _OUTCOMES[text]


def _amount(row: Row, role: str) -> float | None:
    if (number := row.number(role)) is not None and number < 0:
        raise row.error(f"{role} is negative.")
    return number


def _whole(row: Row, role: str) -> int | None:
    if (number := row.number(role)) is not None and not number.is_integer():
        raise row.error(f"{role} must be a whole number.")
    if number is not None and not (0 if role.startswith("length") else -1e6) <= number <= 1e6:
        raise row.error(f"{role} is out of range.")
    return None if number is None else int(number)


def _moment(row: Row) -> str:
    text = row.text("answered_at")
    if text.lower() in MISSING:
        return ""
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        raise row.error(f"answered_at is {text!r}. Write it as 2025-01-31T14:05:00Z (ISO 8601).") from None


def _check_against_earlier_rows(
    row: Row, answer: AnswerRow, facts: dict[tuple[str, str], tuple[object, int]]
) -> None:
    """One id must mean one item, or answers about different things would be pooled."""
    for owner, fact, value in (
        (answer.item_a, "truth", answer.truth_a),
        (answer.item_b, "truth", answer.truth_b),
        (answer.item_a, "system", answer.system_a),
        (answer.item_b, "system", answer.system_b),
        (answer.item_a, "image", answer.image_a),
        (answer.item_b, "image", answer.image_b),
        (answer.annotator, "annotator_kind", answer.annotator_kind),
        (answer.annotator, "excluded", answer.excluded),
    ):
        if value is not None and value != "":
            known, line = facts.setdefault((owner, fact), (value, row.line))
            if known != value:
                raise row.error(f"{owner!r} has {fact} {value!r} here but {known!r} on row {line}.")
    low, high, rating = answer.scale_min, answer.scale_max, answer.answer
    if low is not None and high is not None and not isinstance(rating, str) and not low <= rating <= high:
        raise row.error(f"the rating {rating:g} is outside the scale {low}-{high}.")
