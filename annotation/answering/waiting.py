"""The questions that an annotator could be given."""

from typing import Any

from annotation.answering.tickets import ASKED, SIDES, Asked
from annotation.answering.visit import Desk
from annotation.vocabulary import EXPIRED, PROBLEM

# How far down the queue to look for a question that follows the last one well.
LOOK_AHEAD = 12

# An expired ticket may be dealt again. It may yet be answered, so it bars the question's twins.
_UNMET = f"""q.study_id = %s AND q.origin = %s
    AND (q.batch_id IS NULL OR (SELECT published FROM annotation_batch WHERE id = q.batch_id))
    AND (SELECT 1 FROM annotation_ticket t WHERE t.annotator_id = %s AND t.key = q.key
        AND (t.state <> '{EXPIRED}' OR t.question_id <> q.id) LIMIT 1) IS NULL"""
_SELECT = f"SELECT {ASKED} FROM annotation_question q {SIDES}"
_FREE = "q.taken < q.wanted"


def _unmet(desk: Desk, origin: str, condition: str, order: str, limit: int, *values: Any) -> list[Asked]:
    statement = f"{_SELECT} WHERE {_UNMET} AND {condition} ORDER BY {order} LIMIT {limit}"
    return [*map(Asked.of, desk.sql.rows(statement, desk.study, origin, desk.annotator, *values))]


def waiting(desk: Desk, origin: str, task: str = "", limit: int = LOOK_AHEAD) -> list[Asked]:
    """Those with a place free, in dealing order."""
    if origin in desk.dry:
        return []
    if task:
        return _unmet(desk, origin, f"{_FREE} AND q.task = %s", "q.priority, q.id", limit, task)
    return _unmet(desk, origin, _FREE, "q.priority, q.id", limit)


def count_waiting(desk: Desk, origin: str, most: int) -> int:
    some = f"SELECT 1 FROM annotation_question q WHERE {_UNMET} AND {_FREE} ORDER BY q.priority, q.id LIMIT {most}"
    return desk.sql.value(f"SELECT COUNT(*) FROM ({some}) AS found", desk.study, origin, desk.annotator)


def least_answered(desk: Desk, origin: str) -> list[Asked]:
    """Full or not. This reads them all, so it is for a study that has run out of others."""
    sound = (
        f"NOT EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = q.id AND t.state = '{PROBLEM}')"
    )
    return _unmet(desk, origin, f"q.repeat = 0 AND {sound}", "q.taken, q.id", LOOK_AHEAD)


def between(desk: Desk, origin: str, lowest: int, beyond: int, limit: int) -> list[Asked]:
    """Full or not, by priority."""
    return _unmet(
        desk,
        origin,
        "q.repeat = 0 AND q.priority >= %s AND q.priority < %s",
        "q.priority",
        limit,
        lowest,
        beyond,
    )


def by_id(desk: Desk, question: int) -> Asked:
    return Asked.of(desk.sql.rows(f"{_SELECT} WHERE q.id = %s", question)[0])
