"""Where a worker leaves the questions it chose."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F

from annotation.drawing import Pair
from annotation.models import Question, Study
from annotation.vocabulary import ACTIVE, AUDIT, RATING, question_key


def replace_active_questions(study: Study, chosen: Sequence[tuple[str, Pair]]) -> int:
    """Withdraw the active questions not yet dealt and queue `chosen`, best first. Returns how many were."""
    by_key = {question_key(task, *pair): (task, pair) for task, pair in chosen}
    with transaction.atomic():
        Study.lock(study.pk)
        questions = Question.objects.filter(study=study, repeat=0)
        undealt = questions.filter(origin=ACTIVE, taken__lt=F("wanted"))
        undealt.filter(tickets=None).delete()
        undealt.update(wanted=F("taken"))

        known = list(questions.filter(key__in=by_key, origin__in=(ACTIVE, AUDIT)))
        # A pair may have become an audit question while the round was choosing.
        held_out = {each.key for each in known if each.origin == AUDIT and each.task != RATING}
        again = {each.key: each for each in known if each.origin == ACTIVE}
        new = []
        for priority, (key, (task, (first, second))) in enumerate(by_key.items()):
            if key in again:
                again[key].wanted, again[key].priority = again[key].taken + 1, priority
            elif key not in held_out:
                new.append(
                    Question(
                        study=study,
                        task=task,
                        item_a_id=first,
                        item_b_id=second,
                        origin=ACTIVE,
                        key=key,
                        wanted=1,
                        priority=priority,
                    )
                )
        Question.objects.bulk_update(again.values(), ["wanted", "priority"])
        Question.objects.bulk_create(new)
    return len(new) + len(again)
