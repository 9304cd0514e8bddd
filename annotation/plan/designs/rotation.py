"""Ratings against comparisons: three pools of images, each with a list of questions for every task."""

import random

from annotation.models import Item, Question
from annotation.plan.designs.question_list import QuestionList, same_words
from annotation.plan.seats import lane_start, second_caption_ratings
from annotation.vocabulary import CHECKS, CROSS_PAIR, FIRST_TASKS, FIXED, RATING, SAME_IMAGE

_POOLS = len(FIRST_TASKS)


def add_rotation(listing: QuestionList, rng: random.Random) -> None:
    """List the questions of every pool. A pool has two images for each question of a block, for cross-pairs."""
    if listing.images_in(FIXED):
        return
    checked = listing.images_in(*CHECKS)
    images = [items for image, items in sorted(listing.by_image.items()) if image not in checked]
    rng.shuffle(images)
    pairs = [_pair(items, rng) for items in images]
    paired = [pair for pair in pairs if pair]
    usable_images = min(len(images), listing.plan.sample_images or len(images))
    # How many questions each pool could have, were there one set of pools.
    room = min(usable_images // (2 * _POOLS), len(paired) // _POOLS)
    if not (block := min(listing.plan.questions_per_annotator // _POOLS, room)):
        return
    sets = room // block if listing.plan.sample_images else 1
    paired = paired[: sets * _POOLS * block]
    taken = {listing.image_of[first.pk] for first, _ in paired}
    others = [rng.choice(items) for items in images if listing.image_of[items[0].pk] not in taken]
    questions = []
    for pool in range(sets * _POOLS):
        part = slice(pool * block, (pool + 1) * block)
        questions += _pool(listing, pool, paired[part], others[part])
    listing.save(questions)


def _pair(items: list[Item], rng: random.Random) -> tuple[Item, Item] | None:
    """Draw two captions of the image that differ, since there is no tie to give."""
    first, *rest = rng.sample(items, len(items))
    rivals = (
        each
        for each in rest
        if each.image_id == first.image_id and not same_words(each.caption, first.caption)
    )
    return next(((first, each) for each in rivals), None)


def _pool(
    listing: QuestionList, pool: int, paired: list[tuple[Item, Item]], others: list[Item]
) -> list[Question]:
    """List the pool's questions. The same items are in all three tasks, which so differ in nothing else."""
    second_ratings = second_caption_ratings(listing.plan)
    first_ratings = listing.plan.answers_per_question - second_ratings
    questions = []
    for place, ((item, second), other) in enumerate(zip(paired, others, strict=True)):
        questions += [
            listing.question(
                RATING, item, None, priority=lane_start(pool, RATING) + place, wanted=first_ratings
            ),
            listing.question(CROSS_PAIR, item, other, priority=lane_start(pool, CROSS_PAIR) + place),
            listing.question(SAME_IMAGE, item, second, priority=lane_start(pool, SAME_IMAGE) + place),
        ]
        if second_ratings:
            priority = lane_start(pool, RATING, second_caption=True) + place
            questions.append(listing.question(RATING, second, None, priority=priority, wanted=second_ratings))
    return questions
