"""Keep other shared visits off what this one is about to deal, until it commits.

No claim waits, so claims cannot deadlock. A visit that runs alone has no rival, and gets each without a query.
"""

from collections.abc import Sequence

from annotation.answering.tickets import Question
from annotation.answering.visit import Visit

#: Ends a query of `annotation_question q`. A row that changed since the query began must meet its conditions again.
CLAIM = "FOR NO KEY UPDATE OF q SKIP LOCKED"

_FIRST_FREE = f"""SELECT ranked.place FROM unnest(%s::bigint[]) WITH ORDINALITY AS ranked (id, place)
    JOIN annotation_question q ON q.id = ranked.id WHERE q.taken < q.wanted ORDER BY ranked.place LIMIT 1 {CLAIM}"""
_QUESTION = f"SELECT 1 FROM annotation_question q WHERE q.id = %s {CLAIM}"
_KEY = "SELECT pg_try_advisory_xact_lock(%s::int, hashtext(%s))"
_AUDIT_NUMBER = """SELECT 1 FROM annotation_study s,
    generate_series(s.taken_audit + %s::bigint + 1, floor(%s::float8 * (s.taken + %s::bigint + 1))::bigint) AS number
    WHERE s.id = %s AND pg_try_advisory_xact_lock(s.id::int, number::int) LIMIT 1"""


def claim_first(visit: Visit, ranked: Sequence[Question]) -> Question | None:
    """Claim the first of these questions that still has a place free."""
    if not (ranked and visit.shared):
        return next(iter(ranked), None)
    place = visit.sql.value(_FIRST_FREE, [question.pk for question in ranked])
    return ranked[place - 1] if place else None


def claim_question(visit: Visit, question: Question) -> None:
    """Claim this very question, full or not."""
    if visit.shared and not visit.sql.value(_QUESTION, question.pk):
        visit.require_alone()


def claim_key(visit: Visit, key: str) -> None:
    """Claim the right to add a question with this key. Only a later statement sees all that have it."""
    if visit.shared and not visit.sql.value(_KEY, visit.study.pk, key):
        visit.require_alone()


def claim_audit_place(visit: Visit) -> bool:
    """Say whether the next ticket is due to be an audit question's, and no other visit is dealing that one.

    This only makes a clash rare. The visit's last statement is what keeps the study within its share.
    """
    study, share = visit.study, visit.plan.audit_share
    is_due = study.taken_audit + 1 <= share * (study.taken + 1)
    if is_due and visit.shared:
        _, places, audit_places = visit.added
        is_due = bool(visit.sql.value(_AUDIT_NUMBER, audit_places, share, places, study.pk))
    visit.fills_audit_share |= is_due
    return is_due
