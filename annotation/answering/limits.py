"""How many more tickets an annotator may get, and how many they can expect."""

from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Max, Q, Sum

from annotation.answering.visit import Visit
from annotation.answering.waiting import count_waiting, in_lane
from annotation.models import Question
from annotation.plan import seats
from annotation.plan.presets import ROTATION
from annotation.vocabulary import AUDIT, FIXED, GOLD, PRACTICE

# The progress bar counts this many of a list's questions one by one, and estimates beyond that.
_COUNTED = 60


class _ListTotals(NamedTuple):
    #: Fixed and audit questions, and the answers that they want.
    questions: int
    places: int
    #: The answers that fixed questions want: all together, and the one that wants most.
    fixed_places: int
    most_places: int
    gold: int


def allowance(visit: Visit) -> int:
    """Count the tickets that the annotator's limit and the budget still allow. Practice counts towards neither."""
    plan, annotator = visit.plan, visit.annotator
    held = sum(ticket.question.origin != PRACTICE for ticket in visit.open_tickets)
    used = annotator.worked + held
    # A seat's run has a length of its own.
    own = seats.LANE if plan.preset == ROTATION else plan.questions_per_annotator - used
    return own if plan.budget is None else min(own, plan.budget - visit.study.taken)


def tickets_to_come(visit: Visit) -> int:
    """Estimate how many more tickets the annotator will get, for the progress bar."""
    allowed, plan, study = max(allowance(visit), 0), visit.plan, visit.study
    is_practising = visit.open_tickets[-1].question.origin == PRACTICE
    practice = count_waiting(visit, PRACTICE, _COUNTED) if is_practising else 0
    if not allowed or plan.selection != FIXED:
        return practice + allowed
    totals = _list_totals(study.pk, study.items_revision, study.settings)
    if (seat := visit.annotator.seat) is not None:
        listed = sum(len(in_lane(visit, start, seats.LANE)) for start in seats.lanes(seat, plan))
    elif (listed := _count_fixed(visit, totals)) == _COUNTED:
        unmet = totals.questions - visit.annotator.answered - len(visit.open_tickets)
        listed = max(listed, min(unmet, totals.places - study.taken))
    else:
        listed += count_waiting(visit, AUDIT, _COUNTED)
    gold = min(totals.gold, int(listed * plan.gold_share / (1 - plan.gold_share)))
    return practice + min(allowed, listed + gold)


def _count_fixed(visit: Visit, totals: _ListTotals) -> int:
    """Count the fixed questions that wait for the annotator, up to `_COUNTED`. Far from the end this needs no query."""
    fewest_unfilled = (totals.fixed_places - visit.study.taken) // totals.most_places
    most_met = visit.open_tickets[-1].position + 1
    if fewest_unfilled - most_met >= _COUNTED and not visit.failed_images:
        return _COUNTED
    return count_waiting(visit, FIXED, _COUNTED)


@lru_cache(maxsize=64)
def _list_totals(study_id: int, _items_revision: int, _settings: str) -> _ListTotals:
    """Count the questions on the study's list, the answers that they want, and its gold questions."""
    asked = Question.objects.filter(study=study_id, repeat=0, wanted__gt=0)
    totals = asked.filter(origin__in=(FIXED, AUDIT)).aggregate(
        questions=Count("pk"),
        places=Sum("wanted", default=0),
        fixed_places=Sum("wanted", filter=Q(origin=FIXED), default=0),
        most_places=Max("wanted", filter=Q(origin=FIXED), default=1),
    )
    return _ListTotals(**totals, gold=asked.filter(origin=GOLD).count())
