"""What an annotator's browser is told. It never includes an id, file name, system or truth.

Nor does it tell a question's origin, except that practice is marked.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from annotation.answering import drawing
from annotation.answering.dealing import Hand
from annotation.answering.recording import Receipt
from annotation.answering.sql import Sql
from annotation.answering.tickets import Asked, Side
from annotation.images import storage
from annotation.models import Image, Item, Question, Study
from annotation.plan.platforms import completion
from annotation.plan.settings import Plan
from annotation.vocabulary import A_WINS, AUDIT, B_WINS, FIXED, PRACTICE, RATING, SAME_IMAGE, TIE

PREVIEWS_PER_TASK = 3


def next_payload(plan: Plan, receipt: Receipt, hand: Hand) -> dict[str, Any]:
    payload = {
        "saved": receipt.saved,
        "rejected": receipt.rejected,
        "state": hand.state,
        "progress": {"answered": hand.answered, "of": hand.of},
        "questions": [_question(plan, card.code, card.question, card.a_is_left) for card in hand.tickets],
    }
    if hand.state == "done" and hand.answered and (plan.completion_code or plan.completion_url):
        payload["completion"] = completion(plan)
    return payload


def preview_questions(study: Study) -> list[dict[str, Any]]:
    """The practice, and a few questions of each task, as annotators would get them. Nothing is stored."""
    listed = Question.objects.of(study).filter(repeat=0, wanted__gt=0).order_by("priority", "pk")
    chosen = list(listed.filter(origin=PRACTICE)[:50])
    for task in study.plan.tasks:
        if study.plan.selection == FIXED:
            chosen += listed.filter(task=task, origin__in=(FIXED, AUDIT))[:PREVIEWS_PER_TASK]
        else:
            pairs = dict(drawing.draws(Sql(), study.pk, task, study.askable, study.paired))
            chosen += [Question(task=task, item_a_id=a, item_b_id=b) for a, b in [*pairs][:PREVIEWS_PER_TASK]]
    return [_question(study.plan, f"preview-{at}", _asked(each), True) for at, each in enumerate(chosen)]


def _asked(question: Question) -> Asked:
    def side(item: Item) -> Side:
        image = item.image or Image()
        return Side(item.pk, item.caption, item.context, image.pk, image.digest, image.url)

    sides = tuple(map(side, question.items))
    return Asked(
        0, question.task, question.origin, "", json.dumps(question.expected), question.feedback, sides
    )


@lru_cache(maxsize=20_000)
def _address(digest: str | None, url: str | None) -> str:
    return storage.signed_url(Image(digest=digest or "", url=url or "")) if digest or url else ""


def _question(plan: Plan, ticket: str, question: Asked, a_is_left: bool) -> dict[str, Any]:
    sides = []
    for side in question.sides if a_is_left else question.sides[::-1]:
        # A decoy's caption is shown as if it were written for the other item's image.
        host = question.sides[0] if question.task == SAME_IMAGE and len(question.images) > 1 else side
        shown = {"image": _address(host.digest, host.url), "caption": side.caption}
        sides.append(shown | {"context": host.context} if host.context else shown)
    payload: dict[str, Any] = {
        "ticket": ticket,
        "task": question.task,
        "criteria": plan.criterion_names,
        "sides": sides,
    }
    if question.origin == PRACTICE:
        expected = json.loads(question.expected or "null") or {}
        on_screen = {name: _on_screen(question.task, values, a_is_left) for name, values in expected.items()}
        payload["practice"] = {"expected": on_screen, "feedback": question.feedback}
    return payload


def _on_screen(task: str, values: Sequence[int], a_is_left: bool) -> list[Any]:
    words = {A_WINS: "left", TIE: "tie", B_WINS: "right"}
    return [value if task == RATING else words[value if a_is_left else -value] for value in values]
