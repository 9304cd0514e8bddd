"""Which of two captions of one image people preferred, as a table for TRL's DPO trainer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

from annotation.files.writing import Export
from annotation.models import Item, Study
from annotation.plan.designs.stock import same_words
from annotation.study.counting import choose_criterion, counted_answers
from annotation.study.purposes import Purpose
from annotation.vocabulary import RATING, SAME_IMAGE, SIMULATED

PROMPT = "Describe this image in one sentence."
COLUMNS = ("prompt", "image", "chosen", "rejected")


def export_preferences(
    study: Study, criterion: str | None = None, *, prompt: str = PROMPT, conversational: bool = False
) -> Export:
    """A row for each pair with a winner. Audit answers stay held out."""
    answers = counted_answers(study, Purpose.TRAINING, cutoff=study.revision)
    answers = answers.filter(criterion=choose_criterion(study, criterion))
    votes, ratings = defaultdict[tuple[int, int], float](float), defaultdict[int, list[float]](list)
    judged = answers.filter(question__task__in=(RATING, SAME_IMAGE)).order_by("pk")
    for a, b, value in judged.values_list("question__item_a", "question__item_b", "value").iterator():
        if b is None:
            ratings[a].append(value)
        else:
            votes[min(a, b), max(a, b)] += value if a < b else -value
    shown = Item.objects.of(study).exclude(image=None).exclude(caption="").order_by("pk")
    items = {pk: rest for pk, *rest in shown.values_list("pk", "image__name", "context", "caption")}
    rated = defaultdict(list)
    for pk in filter(ratings.__contains__, items):
        rated[items[pk][0], items[pk][1]].append(pk)
    for group in rated.values():
        for a, b in combinations(group, 2):
            # People who saw the two side by side have the last word.
            votes.setdefault((a, b), round(fmean(ratings[a]) - fmean(ratings[b]), 9))
    mark = (
        {"basis": "includes simulated answers"} if judged.filter(annotator__kind=SIMULATED).exists() else {}
    )

    def said(role: str, text: str) -> object:
        return [{"role": role, "content": text}] if conversational else text

    def rows() -> Iterator[list[object]]:
        for pair, lead in sorted(votes.items()):
            if lead and all(pk in items for pk in pair):
                (image, context, chosen), (_, other, rejected) = (
                    items[pk] for pk in pair[:: 1 if lead > 0 else -1]
                )
                if context == other and not same_words(chosen, rejected):
                    asked = said("user", f"{context}\n\n{prompt}" if context else prompt)
                    yield [
                        asked,
                        image,
                        said("assistant", chosen),
                        said("assistant", rejected),
                        *mark.values(),
                    ]

    return Export([*COLUMNS, *mark], rows())
