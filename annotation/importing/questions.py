"""Bring a fixed list of questions into a study."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from django.db import IntegrityError

from annotation import vocabulary as words
from annotation.drawing import askable_items
from annotation.files.answers import infer_task
from annotation.files.tables import MISSING, Row, Table, read_table
from annotation.importing.batches import importing
from annotation.models import Item, Question, Study
from jobs.errors import UserError

ROLES = ("item_a", "item_b", "task", "answers", "origin")


def read_questions(path: Path, roles: Mapping[str, str] | None = None, *, name: str = "") -> Table:
    table = read_table(path, ROLES, roles, name=name)
    table.require("item_a")
    return table


def import_questions(study: Study, table: Table) -> str:
    """Add the questions that are new, or refuse the whole file. Returns a summary."""
    with importing(study, table.source) as writer:
        items = {item.code: item for item in askable_items(study)}
        known = defaultdict(list)
        for question in Question.objects.filter(study=study):
            known[question.key].append(question)
        new = []
        for row in table.rows:
            question = _question(study, row, items)
            if _is_new(row, question, known[question.key]):
                question.batch = writer.batch
                known[question.key].append(question)
                new.append(question)
        try:
            writer.create(new)
        except IntegrityError:
            raise UserError("One of these was drawn as an audit question meanwhile. Import again.") from None
    repeats = len(table.rows) - len(new)
    return f"Added {len(new):,} questions to {study.slug}." + (
        f" {repeats:,} were there already." if repeats else ""
    )


def _is_new(row: Row, question: Question, twins: list[Question]) -> bool:
    for twin in twins:
        if (twin.origin == words.AUDIT) != (question.origin == words.AUDIT) and question.item_b_id:
            raise row.error(
                f"the study has this pair as {twin.origin}, and an audit pair has no other origin."
            )
        if twin.origin == question.origin and twin.repeat == 0:
            if row.text("answers") and twin.wanted != question.wanted:
                raise row.error(f"the study has this question already, wanting {twin.wanted} answers.")
            return False
    return True


def _item(row: Row, role: str, items: Mapping[str, Item]) -> Item:
    code = row.name(role, required=True, limit=300)
    if code not in items:
        raise row.error(
            f"the study has no item {code!r} with an image and a caption. Import the items first."
        )
    return items[code]


def _question(study: Study, row: Row, items: Mapping[str, Item]) -> Question:
    first, other = _item(row, "item_a", items), row.name("item_b", limit=300)
    second = None if other not in items and other.lower() in MISSING else _item(row, "item_b", items)
    if first == second:
        raise row.error(f"{first.code!r} is compared with itself.")
    task = infer_task(second.code, str(first.image_id), str(second.image_id)) if second else words.RATING
    if (named := row.word("task", words.TASKS, task)) != task:
        raise row.error(f"the task is {named}, but these items make a {task} question.")
    if task not in study.plan.tasks:
        raise row.error(
            f"this is a {task} question, and the study's tasks are {', '.join(study.plan.tasks)}."
        )
    wanted = row.number("answers")
    if wanted is not None and not (wanted.is_integer() and 1 <= wanted <= 10_000):
        raise row.error("answers must be a whole number from 1 to 10,000.")
    return Question(
        study=study,
        task=task,
        item_a=first,
        item_b=second,
        origin=row.word("origin", (words.FIXED, words.AUDIT), words.FIXED),
        key=words.question_key(task, first.pk, second.pk if second else None),
        wanted=int(wanted or study.plan.answers_per_question),
    )
