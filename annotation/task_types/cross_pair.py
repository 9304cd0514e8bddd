"""Compare two items that have different images."""

from collections.abc import Iterator
from itertools import combinations, product
from math import comb

from annotation.task_types.base import DrawnItem, Pair, RandomItems
from annotation.task_types.comparison import Comparison
from annotation.vocabulary import CROSS_PAIR


class CrossPair(Comparison):
    name, title, key_prefix = CROSS_PAIR, "Cross-pair comparison", "c"
    one_image = False
    answers_described = "comparisons of two image-caption pairs"

    def draw(self, items: RandomItems) -> list[DrawnItem]:
        first, second = items.sample(2)
        return [first, second] if first.image != second.image else []

    def every_question(self, items_by_image: list[list[int]]) -> Iterator[Pair]:
        return (pair for two_images in combinations(items_by_image, 2) for pair in product(*two_images))

    def count_questions(self, items_per_image: list[int]) -> int:
        return comb(sum(items_per_image), 2) - sum(comb(count, 2) for count in items_per_image)
