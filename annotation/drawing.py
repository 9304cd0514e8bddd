"""Draw a question at random, at a cost that does not grow with the study."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.models import Item, Study
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE, question_key

Pair = tuple[int, int | None]
TRIES = 20


def askable_items(study: Study) -> QuerySet[Item]:
    """Items that can be shown. An unfinished import's are numbered beyond the study's count."""
    return Item.objects.filter(study=study, askable_number__lt=study.askable)


def draw(study: Study, task: str) -> Pair | None:
    """The ids of a random question's items, or None if this try found none."""
    pool = study.paired if task == SAME_IMAGE else study.askable
    if pool < (1 if task == RATING else 2):
        return None
    items = Item.objects.filter(study=study)
    if task == RATING:
        return items.values_list("pk", flat=True).get(askable_number=random.randrange(pool)), None
    if task == CROSS_PAIR:
        drawn = items.filter(askable_number__in=random.sample(range(pool), 2)).values_list("pk", "image_id")
        (first, first_image), (second, second_image) = random.sample(list(drawn), 2)
        return (first, second) if first_image != second_image else None
    first, image = items.values_list("pk", "image_id").get(paired_number=random.randrange(pool))
    others = Item.objects.filter(image=image, paired_number__lt=pool).exclude(pk=first)
    return first, random.choice(others.values_list("pk", flat=True))


def draws(study: Study, task: str) -> Iterator[Pair]:
    """A few random questions, for a caller that may refuse some."""
    return filter(None, (draw(study, task) for _ in range(TRIES)))


def unasked(study: Study, task: str, asked: set[str]) -> Pair | None:
    """Search every possible question. Only for when `draws` found nothing, and so few can be left."""
    by_image: dict[int | None, list[int]] = defaultdict(list)
    for item, image in askable_items(study).values_list("pk", "image_id"):
        by_image[image].append(item)
    groups = [random.sample(group, len(group)) for group in by_image.values()]
    random.shuffle(groups)
    pairs: Iterator[Pair]
    if task == RATING:
        pairs = ((item, None) for group in groups for item in group)
    elif task == SAME_IMAGE:
        pairs = (pair for group in groups for pair in itertools.combinations(group, 2))
    else:
        pairs = (pair for two in itertools.combinations(groups, 2) for pair in itertools.product(*two))
    return next((pair for pair in pairs if question_key(task, *pair) not in asked), None)
