"""How many questions each annotator answered and how long they took, added up by the database."""

from typing import NamedTuple

from django.db import connection
from django.db.models import F, Window
from django.db.models.functions import RowNumber

from annotation.models import Study
from annotation.study.counting import counted_answers
from annotation.study.join_plans import without_nested_loops
from annotation.study.purposes import Purpose

_BY_PERSON = """
SELECT who, COUNT(*),
    AVG(CASE WHEN 2 * place BETWEEN timed AND timed + 2 THEN spent END),
    (COALESCE(SUM(spent), 0) + COALESCE(SUM(typing), 0)) / 60.0
FROM (
    SELECT who, spent, typing,
        ROW_NUMBER() OVER in_order AS place,
        COUNT(spent) OVER (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS timed
    FROM ({answers}) AS answers
    WHERE nth = 1
    WINDOW in_order AS (PARTITION BY who ORDER BY spent NULLS LAST)
) AS questions
GROUP BY who
"""


class Pace(NamedTuple):
    questions: int
    median_seconds: float | None
    minutes: float


def pace_by_person(study: Study) -> dict[int, Pace]:
    """Fetch one row for each annotator who has answered. A question's time is that of its first answer."""
    answers = counted_answers(study, Purpose.SCREENING).values(
        who=F("annotator"),
        spent=F("seconds"),
        typing=F("reason_seconds"),
        nth=Window(RowNumber(), partition_by=["annotator", "question"], order_by="pk"),
    )
    statement, values = answers.query.sql_with_params()
    with without_nested_loops(), connection.cursor() as cursor:
        cursor.execute(_BY_PERSON.format(answers=statement), values)
        return {who: Pace(*figures) for who, *figures in cursor.fetchall()}
