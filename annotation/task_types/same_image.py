"""Compare two captions of one image."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

from annotation.task_types.base import DrawnItem, Pair, RandomItems
from annotation.task_types.comparison import Comparison
from annotation.vocabulary import SAME_IMAGE


class SameImage(Comparison):
    name, title, key_prefix = SAME_IMAGE, "Same-image comparison", "s"
    one_image = True
    answers_described = "comparisons of two captions on the same image"

    def can_draw(self, items: RandomItems) -> bool:
        return items.paired >= 2

    def draw(self, items: RandomItems) -> list[DrawnItem]:
        return items.two_of_one_image()

    def every_question(self, items_by_image: list[list[int]]) -> Iterator[Pair]:
        return (pair for items in items_by_image for pair in combinations(items, 2))

    def count_questions(self, items_per_image: list[int]) -> int:
        return sum(comb(count, 2) for count in items_per_image)
