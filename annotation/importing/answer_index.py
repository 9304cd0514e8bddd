"""The answers and questions that a study had before an import. They are kept on disk, since there may be millions."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC

from annotation.files.disk_database import disk_database
from annotation.files.marks import Span, StoredMarks
from annotation.importing.batches import Writer
from annotation.models import Annotator, Item, Question, Study
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose

#: An annotator, a question's key and a criterion.
Slot = tuple[int, str, str]

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -64000;
CREATE TABLE stored (who, key, criterion, id, item_a, value, repeat, spans, moment,
    PRIMARY KEY (who, key, criterion, id)) WITHOUT ROWID;
CREATE TABLE seen (who, key, criterion, times, PRIMARY KEY (who, key, criterion)) WITHOUT ROWID;
CREATE TABLE question (key, origin, repeat, id, item_a, PRIMARY KEY (key, origin, repeat)) WITHOUT ROWID;
"""
_SLOT = "who = ?1 AND key = ?2 AND criterion = ?3"
_TWIN = f"""SELECT id, item_a, value, spans FROM stored WHERE {_SLOT} AND (?4 = '' OR moment IN ('', ?4))
    ORDER BY id LIMIT 1"""
_FEW = 500


def spans_key(marks: StoredMarks | None) -> str:
    """Write an answer's spans so that the same ones, in any order, are the same text."""
    return repr(sorted(Span(**each) for each in marks["spans"])) if marks else ""


@contextmanager
def answer_index(
    writer: Writer, annotators: Iterable[Annotator], items: Iterable[Item]
) -> Iterator["AnswerIndex"]:
    with disk_database() as database:
        index = AnswerIndex(database, {each.pk for each in annotators if each.batch_id != writer.batch.pk})
        if any(item.batch_id != writer.batch.pk for item in items):
            index.load(writer.study)
        yield index


class AnswerIndex:
    def __init__(self, database: sqlite3.Connection, known_annotators: set[int]) -> None:
        self._cursor = database.executescript(_TABLES)
        self._known = known_annotators
        #: The annotators who have stored answers.
        self.annotators: set[int] = set()
        self.has_questions = False

    def load(self, study: Study) -> None:
        answers = counted_answers(study, Purpose.RECORD)
        if len(self._known) <= _FEW:
            answers = answers.filter(annotator__in=self._known)
        stored = answers.values_list(
            "annotator",
            "question__key",
            "criterion",
            "pk",
            "question__item_a",
            "value",
            "question__repeat",
            "marks",
            "answered_at",
        )
        self._cursor.executemany(
            "INSERT INTO stored VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (*each, spans_key(marks), moment.astimezone(UTC).isoformat() if moment else "")
                for *each, marks, moment in stored.iterator()
                if each[0] in self._known
            ),
        )
        # An undone import may have left a gap in the repeats.
        self._cursor.execute(
            "INSERT INTO seen SELECT who, key, criterion, MAX(COUNT(*), MAX(repeat)) FROM stored GROUP BY 1, 2, 3"
        )
        questions = Question.objects.of(study).filter(repeat__gt=0)
        self._cursor.executemany(
            "INSERT INTO question VALUES (?, ?, ?, ?, ?)",
            questions.values_list("key", "origin", "repeat", "pk", "item_a").iterator(),
        )
        self.has_questions = self._cursor.rowcount > 0
        self.annotators = {who for (who,) in self._cursor.execute("SELECT DISTINCT who FROM seen")}

    def take_twin(self, slot: Slot, moment: str) -> tuple[int, int, float, str] | None:
        """Take a stored answer that no row has accounted for yet, and return its id, first item, value and spans."""
        twin = self._cursor.execute(_TWIN, (*slot, moment)).fetchone()
        if twin is None:
            return None
        self._cursor.execute(f"DELETE FROM stored WHERE {_SLOT} AND id = ?4", (*slot, twin[0]))
        return twin

    def count(self, slot: Slot) -> int:
        """Return the last repeat that the slot's stored answers take up."""
        found = self._cursor.execute(f"SELECT times FROM seen WHERE {_SLOT}", slot).fetchone()
        return found[0] if found else 0

    def question(self, key: str, origin: str, repeat: int) -> tuple[int, int] | None:
        """Return a stored question's id and its first item."""
        find = "SELECT id, item_a FROM question WHERE key = ? AND origin = ? AND repeat = ?"
        return self._cursor.execute(find, (key, origin, repeat)).fetchone()
