"""Counterbalancing. An annotator's seat fixes the order of their tasks, and the pool of images for each.

The questions of one task on one pool are a lane: a range of priorities. Where both captions of a pair are rated,
the second captions have a lane of their own, for half of the seats.
"""

from collections import Counter

from django.db.models import Exists, F, Max, OuterRef, Q

from annotation.models import Annotator, Question, Ticket
from annotation.plan.settings import Plan
from annotation.vocabulary import CHECKS, FIRST_TASKS, FIXED, RATING

LANE = 2**19
# Every three seats are a Latin square, and every six have all the orders.
_ORDERS = ((0, 1, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0), (0, 2, 1), (1, 0, 2))


def lane_start(pool: int, task: str, *, second_caption: bool = False) -> int:
    return (2 * (len(FIRST_TASKS) * pool + FIRST_TASKS.index(task)) + second_caption) * LANE


def second_caption_ratings(plan: Plan) -> int:
    """Count the seats of a pool that rate its second captions. Agreement needs two ratings of each caption."""
    half = plan.answers_per_question // 2
    return half if plan.rate_both_captions and half >= 2 else 0


def lanes(seat: int, plan: Plan) -> list[int]:
    """List the priority at which each of the seat's blocks starts, in order."""
    first_pool = 3 * (seat // (3 * plan.answers_per_question))
    turn = seat + seat // len(_ORDERS)
    # Of every three seats, one rates each pool.
    earlier_raters = seat // 3 % plan.answers_per_question
    rates_second = second_caption_ratings(plan) > 0 and earlier_raters % 2 == 1
    starts = []
    for number in _ORDERS[seat % len(_ORDERS)]:
        task, pool = FIRST_TASKS[number], first_pool + (number + turn) % 3
        starts.append(lane_start(pool, task, second_caption=rates_second and task == RATING))
    return starts


def seat_count(study_id: int, plan: Plan) -> int:
    listed = Question.objects.filter(study=study_id, origin=FIXED, repeat=0)
    last_priority = listed.aggregate(last=Max("priority", default=-1))["last"]
    sets_of_pools = last_priority // lane_start(3, RATING) + 1
    return sets_of_pools * 3 * plan.answers_per_question


def free_seat(study_id: int, plan: Plan) -> int | None:
    """Find a seat. That of someone who left or was excluded is free again, so the design ends up whole."""
    present = Exists(Ticket.objects.filter(annotator=OuterRef("pk"), state=Ticket.State.OPEN))
    holders = Annotator.objects.filter(present | Q(finished_at__isnull=False), study=study_id, excluded=False)
    held, seats = set(holders.values_list("seat", flat=True)), range(seat_count(study_id, plan))
    if vacant := [seat for seat in seats if seat not in held]:
        return vacant[0]
    # A run that ended early, or with a problem reported, leaves gaps. Those at work will fill their own lanes.
    working = holders.filter(present).values_list("seat", flat=True)
    busy = {start for seat in working if seat is not None for start in lanes(seat, plan)}
    questions = Question.objects.filter(study=study_id, repeat=0)
    # Nobody meets a question twice, so one that is also a check might draw in people without end.
    checks = questions.filter(origin__in=CHECKS).values("key")
    unfilled = questions.filter(origin=FIXED, taken__lt=F("wanted")).exclude(key__in=checks)
    gaps = Counter(priority // LANE * LANE for priority in unfilled.values_list("priority", flat=True))
    filled = {seat: sum(gaps[start] for start in lanes(seat, plan) if start not in busy) for seat in seats}
    return max((seat for seat in seats if filled[seat]), key=filled.__getitem__, default=None)
