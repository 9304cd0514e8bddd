"""Draw a question at random, at a cost that does not grow with the study."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from annotation.answering.sql import Sql
from annotation.models import Item, Study
from annotation.vocabulary import CROSS_PAIR, RATING, SAME_IMAGE

Pair = tuple[int, int | None]
TRIES = 20
_ITEM = "SELECT id, image_id FROM annotation_item WHERE study_id = %s AND {} = %s"
_OTHER_CAPTIONS = (
    "SELECT id, image_id FROM annotation_item WHERE image_id = %s AND paired_number < %s AND id <> %s"
)


def askable_items(study: Study) -> QuerySet[Item]:
    """Items that can be shown. An unfinished import's are numbered beyond the study's count."""
    return Item.objects.filter(study=study, askable_number__lt=study.askable)


def draws(sql: Sql, study: int, task: str, askable: int, paired: int) -> Iterator[tuple[Pair, set[int]]]:
    """A few random questions, each with its images, for a caller that may refuse some."""
    pool, size = paired if task == SAME_IMAGE else askable, 1 if task == RATING else 2
    for _ in range(TRIES if pool >= size else 0):
        if task == SAME_IMAGE:
            [(first, image)] = items = sql.rows(_ITEM.format("paired_number"), study, random.randrange(pool))
            items.append(random.choice(sql.rows(_OTHER_CAPTIONS, image, pool, first)))
        else:
            items = [
                sql.rows(_ITEM.format("askable_number"), study, at)[0]
                for at in random.sample(range(pool), size)
            ]
        images = {image for _, image in items}
        if task != CROSS_PAIR or len(images) == 2:
            yield (items[0][0], None if task == RATING else items[1][0]), images


def every_question(study: int, askable: int, task: str) -> Iterator[Pair]:
    """In a shuffled order. This reads every item."""
    by_image: dict[int | None, list[int]] = defaultdict(list)
    for item, image in Item.objects.filter(study=study, askable_number__lt=askable).values_list(
        "pk", "image_id"
    ):
        by_image[image].append(item)
    groups = [random.sample(group, len(group)) for group in by_image.values()]
    random.shuffle(groups)
    if task == RATING:
        return ((item, None) for group in groups for item in group)
    if task == SAME_IMAGE:
        return (pair for group in groups for pair in itertools.combinations(group, 2))
    return (pair for two in itertools.combinations(groups, 2) for pair in itertools.product(*two))
