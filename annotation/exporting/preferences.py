"""Which of two captions of one image people preferred, as a table for TRL's DPO trainer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.files.writing import Export
from annotation.models import Answer, Item, Study
from annotation.plan.designs.question_list import same_words
from annotation.study.counting import choose_criterion, counted_answers
from annotation.study.purposes import Purpose
from annotation.vocabulary import RATING, SAME_IMAGE, SIMULATED

PROMPT = "Describe this image in one sentence."
COLUMNS = ("prompt", "image", "chosen", "rejected")


class _Caption(NamedTuple):
    image: str
    context: str
    text: str


def export_preferences(
    study: Study, criterion: str | None = None, *, prompt: str = PROMPT, conversational: bool = False
) -> Export:
    """Write a row for each pair with a winner. Audit answers stay held out."""
    answers = counted_answers(study, Purpose.TRAINING, cutoff=study.revision)
    answers = answers.filter(
        criterion=choose_criterion(study, criterion), question__task__in=(RATING, SAME_IMAGE)
    )
    shown = Item.objects.of(study).exclude(image=None).exclude(caption="").order_by("pk")
    captions = {
        pk: _Caption(*rest) for pk, *rest in shown.values_list("pk", "image__name", "context", "caption")
    }
    leads = _leads(answers, captions)
    is_simulated = answers.filter(annotator__kind=SIMULATED).exists()
    mark = {"basis": "includes simulated answers"} if is_simulated else {}

    def said(role: str, text: str) -> object:
        return [{"role": role, "content": text}] if conversational else text

    def rows() -> Iterator[list[object]]:
        for (a, b), lead in sorted(leads.items()):
            if not (lead and a in captions and b in captions):
                continue
            chosen, rejected = (captions[a], captions[b]) if lead > 0 else (captions[b], captions[a])
            if chosen.context == rejected.context and not same_words(chosen.text, rejected.text):
                asked = said("user", f"{chosen.context}\n\n{prompt}" if chosen.context else prompt)
                replies = (said("assistant", each.text) for each in (chosen, rejected))
                yield [asked, chosen.image, *replies, *mark.values()]

    return Export([*COLUMNS, *mark], rows())


def _leads(answers: QuerySet[Answer], captions: dict[int, _Caption]) -> dict[tuple[int, int], float]:
    """Work out how far the first item of each pair leads: in votes, or if it has none in mean rating."""
    leads, ratings = defaultdict[tuple[int, int], float](float), defaultdict[int, list[float]](list)
    for a, b, value in (
        answers.order_by("pk").values_list("question__item_a", "question__item_b", "value").iterator()
    ):
        if b is None:
            ratings[a].append(value)
        else:
            leads[min(a, b), max(a, b)] += value if a < b else -value
    rated = defaultdict(list)
    for pk in filter(ratings.__contains__, captions):
        rated[captions[pk].image, captions[pk].context].append(pk)
    for group in rated.values():
        for a, b in combinations(group, 2):
            leads.setdefault((a, b), round(fmean(ratings[a]) - fmean(ratings[b]), 9))
    return leads
