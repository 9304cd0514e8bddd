"""Where a worker leaves the questions it chose."""

import time
from collections.abc import Sequence

from annotation.answering.sql import Sql
from annotation.models import Study
from annotation.task_types import question_key
from annotation.task_types.base import Pair
from annotation.vocabulary import ACTIVE, AUDIT

#: Annotators wait while the study is locked, so the queue is written in short steps with rests between.
AT_ONCE, REST_SECONDS = 50, 0.05

_WITHDRAW = f"""UPDATE annotation_question SET wanted = taken
    WHERE study_id = %s AND origin = '{ACTIVE}' AND taken < wanted AND repeat = 0 RETURNING id, taken"""
_DROP = """DELETE FROM annotation_question WHERE id IN ({}) AND wanted = 0
    AND NOT EXISTS (SELECT 1 FROM annotation_ticket t WHERE t.question_id = annotation_question.id)"""
_HELD_OUT = f"""SELECT key FROM annotation_question
    WHERE study_id = %s AND key IN ({{}}) AND origin = '{AUDIT}' AND repeat = 0 AND item_b_id IS NOT NULL"""
_QUEUE = """INSERT INTO annotation_question
    (study_id, task, item_a_id, item_b_id, key, priority, origin, wanted, repeat, taken, feedback) VALUES {}
    ON CONFLICT (study_id, key, origin, repeat)
    DO UPDATE SET wanted = annotation_question.taken + 1, priority = excluded.priority"""
_ROW = f"(%s, %s, %s, %s, %s, %s, '{ACTIVE}', 1, 0, 0, '')"


def replace_active_questions(study: Study, chosen: Sequence[tuple[str, Pair]]) -> int:
    """Withdraw the active questions not yet dealt and queue `chosen`, best first. Returns how many were."""
    by_key = {question_key(task, *pair): (task, *pair) for task, pair in chosen}
    rows = [(study.pk, *question, key, priority) for priority, (key, question) in enumerate(by_key.items())]
    sql = Sql()
    with sql.transaction():
        sql.lock(study.pk)
        undealt = [pk for pk, taken in sql.rows(_WITHDRAW, study.pk) if not taken]
        queued = _queue(sql, study, rows[:AT_ONCE])
    for start in range(AT_ONCE, len(rows), AT_ONCE):
        time.sleep(REST_SECONDS)
        with sql.transaction():
            sql.lock(study.pk)
            queued += _queue(sql, study, rows[start : start + AT_ONCE])
    # Nobody can be dealt these any more, so this needs no lock.
    for start in range(0, len(undealt), AT_ONCE):
        some = undealt[start : start + AT_ONCE]
        sql.run(_DROP.format(_marks(some)), *some)
    return queued


def _queue(sql: Sql, study: Study, rows: Sequence[tuple]) -> int:
    # A pair may have become an audit question while the round was choosing.
    keys = [row[4] for row in rows]
    held_out = (
        {key for (key,) in sql.rows(_HELD_OUT.format(_marks(keys)), study.pk, *keys)} if rows else set()
    )
    if rows := [row for row in rows if row[4] not in held_out]:
        sql.run(_QUEUE.format(_marks(rows, _ROW)), *(value for row in rows for value in row))
    return len(rows)


def _marks(values: Sequence[object], mark: str = "%s") -> str:
    return ", ".join([mark] * len(values))
