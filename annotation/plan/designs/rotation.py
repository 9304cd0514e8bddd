"""Ratings against comparisons: three pools of images, each with a list of questions for every task."""

import random

from annotation.models import Item, Question
from annotation.plan.designs.stock import Stock, same_words
from annotation.plan.seats import lane_start, second_caption_ratings
from annotation.vocabulary import CHECKS, CROSS_PAIR, FIRST_TASKS, FIXED, RATING, SAME_IMAGE

_POOLS = len(FIRST_TASKS)


def add_rotation(stock: Stock, rng: random.Random) -> None:
    """A cross-pair question takes two images, so a pool has two for each question of a block."""
    if stock.images_in(FIXED):
        return
    checked = stock.images_in(*CHECKS)
    images = [items for image, items in sorted(stock.by_image.items()) if image not in checked]
    rng.shuffle(images)
    pairs = [_pair(items, rng) for items in images]
    paired = [pair for pair in pairs if pair]
    most = min(len(images), stock.plan.sample_images or len(images))
    block = min(stock.plan.questions_per_annotator // _POOLS, most // (2 * _POOLS), len(paired) // _POOLS)
    if not block:
        return
    sets = (
        min(most // (2 * _POOLS * block), len(paired) // (_POOLS * block)) if stock.plan.sample_images else 1
    )
    paired = paired[: sets * _POOLS * block]
    taken = {stock.image_of[first.pk] for first, _ in paired}
    others = [rng.choice(items) for items in images if stock.image_of[items[0].pk] not in taken]
    questions = []
    for pool in range(sets * _POOLS):
        part = slice(pool * block, (pool + 1) * block)
        questions += _pool(stock, pool, paired[part], others[part])
    stock.save(questions)


def _pair(items: list[Item], rng: random.Random) -> tuple[Item, Item] | None:
    """Two captions of the image that differ, since there is no tie to give."""
    first, *rest = rng.sample(items, len(items))
    rivals = (
        each
        for each in rest
        if each.image_id == first.image_id and not same_words(each.caption, first.caption)
    )
    return next(((first, each) for each in rivals), None)


def _pool(stock: Stock, pool: int, paired: list[tuple[Item, Item]], others: list[Item]) -> list[Question]:
    """List the pool's questions. The same items are in all three tasks, which so differ in nothing else."""
    second_ratings = second_caption_ratings(stock.plan)
    first_ratings = stock.plan.answers_per_question - second_ratings
    questions = []
    for place, ((item, twin), other) in enumerate(zip(paired, others, strict=True)):
        questions += [
            stock.question(
                RATING, item, None, priority=lane_start(pool, RATING) + place, wanted=first_ratings
            ),
            stock.question(CROSS_PAIR, item, other, priority=lane_start(pool, CROSS_PAIR) + place),
            stock.question(SAME_IMAGE, item, twin, priority=lane_start(pool, SAME_IMAGE) + place),
        ]
        if second_ratings:
            priority = lane_start(pool, RATING, second_caption=True) + place
            questions.append(stock.question(RATING, twin, None, priority=priority, wanted=second_ratings))
    return questions
