"""Look up the stored questions that an annotator has not met."""

from typing import Any

from annotation.answering.claims import CLAIM
from annotation.answering.tickets import QUESTION_COLUMNS, QUESTION_JOINS, Question
from annotation.answering.visit import Visit
from annotation.plan.seats import LANE
from annotation.vocabulary import AUDIT, EXPIRED, FIXED, PROBLEM, SPANS

# How far down the queue to look for a question that follows the last one well.
LOOK_AHEAD = 12

# An expired ticket may be dealt again. It may yet be answered, so it bars other questions on the same items.
_UNMET = f"""q.study_id = %s AND q.origin = %s
    AND (q.batch_id IS NULL OR (SELECT published FROM annotation_batch WHERE id = q.batch_id))
    AND (SELECT 1 FROM annotation_item i WHERE i.id IN (q.item_a_id, q.item_b_id) AND i.withdrawn LIMIT 1) IS NULL
    AND (SELECT 1 FROM annotation_ticket t WHERE t.annotator_id = %s AND t.key = q.key
        AND (t.state <> '{EXPIRED}' OR t.question_id <> q.id) LIMIT 1) IS NULL"""
_SHOWS_NONE_OF = """(SELECT 1 FROM annotation_item i WHERE i.id IN (q.item_a_id, q.item_b_id)
    AND i.image_id IN ({}) LIMIT 1) IS NULL"""
_SELECT = f"SELECT {QUESTION_COLUMNS} FROM annotation_question q {QUESTION_JOINS}"
_FREE, _DEALING_ORDER = "q.taken < q.wanted", "q.priority, q.id"
_UNREPORTED = (
    f"NOT EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = q.id AND t.state = '{PROBLEM}')"
)


def waiting(
    visit: Visit, origin: str, task: str = "", limit: int = LOOK_AHEAD, *, claim: bool = False
) -> list[Question]:
    """List those with a place free, in dealing order. With `claim`, claim them, and pass over others' claims."""
    if origin in visit.empty_origins:
        return []
    limit_clause = f"{limit} {CLAIM}" if claim and visit.shared else limit
    if task:
        return _unmet(visit, origin, f"{_FREE} AND q.task = %s", _DEALING_ORDER, limit_clause, task)
    return _unmet(visit, origin, _FREE, _DEALING_ORDER, limit_clause)


def claim_next(visit: Visit, origin: str, task: str = "") -> Question | None:
    """Claim the first with a place free."""
    return next(iter(waiting(visit, origin, task, limit=1, claim=True)), None)


def claim_listed(visit: Visit) -> Question | None:
    """Claim the first fixed or audit question with a place free, taking both origins in one dealing order."""
    # One look-up for each origin, since the index is in dealing order only within an origin.
    first = f"(SELECT q.id {_free_in_order(visit)} LIMIT 1 {CLAIM if visit.shared else ''})"
    statement = f"{_SELECT} WHERE q.id IN ({first}, {first}) ORDER BY {_DEALING_ORDER} LIMIT 1"
    study, annotator = visit.study.pk, visit.annotator.pk
    rows = visit.sql.rows(statement, study, FIXED, annotator, study, AUDIT, annotator)
    return Question.from_row(rows[0]) if rows else None


def count_waiting(visit: Visit, origin: str, most: int) -> int:
    some = f"SELECT 1 {_free_in_order(visit)} LIMIT {most}"
    return visit.sql.value(
        f"SELECT COUNT(*) FROM ({some}) AS found", visit.study.pk, origin, visit.annotator.pk
    )


def least_answered(visit: Visit, origin: str) -> list[Question]:
    """List those with the fewest answers, full or not. This reads them all, so it is for when others run out."""
    # Spans questions keep to their quota in every study.
    may_reopen = f"q.repeat = 0 AND q.task <> '{SPANS}' AND {_UNREPORTED}"
    return _unmet(visit, origin, may_reopen, "q.taken, q.id", LOOK_AHEAD)


def in_lane(visit: Visit, start: int, limit: int) -> list[Question]:
    """List those in one lane of a seat, full or not, by priority."""
    in_range = "q.repeat = 0 AND q.priority >= %s AND q.priority < %s"
    return _unmet(visit, FIXED, in_range, "q.priority", limit, start, start + LANE)


def by_id(visit: Visit, question_id: int) -> Question:
    return Question.from_row(visit.sql.rows(f"{_SELECT} WHERE q.id = %s", question_id)[0])


def _unmet(
    visit: Visit, origin: str, condition: str, order: str, limit: int | str, *values: Any
) -> list[Question]:
    statement = f"{_SELECT} WHERE {_may_be_dealt(visit)} AND {condition} ORDER BY {order} LIMIT {limit}"
    rows = visit.sql.rows(statement, visit.study.pk, origin, visit.annotator.pk, *values)
    return [Question.from_row(row) for row in rows]


def _free_in_order(visit: Visit) -> str:
    return f"FROM annotation_question q WHERE {_may_be_dealt(visit)} AND {_FREE} ORDER BY {_DEALING_ORDER}"


def _may_be_dealt(visit: Visit) -> str:
    """Write the condition that the annotator has not met a question, and that none of its images failed for them."""
    if not visit.failed_images:
        return _UNMET
    images = ", ".join(f"{image:d}" for image in visit.failed_images)
    return f"{_UNMET} AND {_SHOWS_NONE_OF.format(images)}"
