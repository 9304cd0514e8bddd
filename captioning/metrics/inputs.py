"""What a study gives to measure: its captions, their references, and people's answers."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from annotation import vocabulary as words
from annotation.models import Item, Reference, Study
from captioning.core.treebank import tokenize
from captioning.core.validity import NOBODY, Judged
from captioning.metrics.queueing import HUMAN
from learning import vectors
from learning.answers import scored_answers
from learning.core.answers import SCORED_TASKS

#: By task; and under "pairs", both kinds of comparison.
Answers = dict[str, Judged]


@dataclass(frozen=True)
class Metric:
    name: str
    #: For each item; NaN where it has none.
    values: np.ndarray
    variant: str = ""
    lower_is_better: bool = False
    #: Whether it runs from 0 to 1.
    is_share: bool = False
    #: How many objects each item names, where `values` are shares of those.
    mentions: np.ndarray | None = None


@dataclass
class Measured:
    metrics: list[Metric] = field(default_factory=list)
    #: The metrics for which lower is better.
    faults: list[Metric] = field(default_factory=list)
    #: By an item's position, the object of each mention that its image lacks.
    invented: dict[int, list[str]] = field(default_factory=dict)
    #: What was left out, and why.
    notes: list[str] = field(default_factory=list)

    @property
    def every_metric(self) -> list[Metric]:
        return [*self.metrics, *self.faults]


class MetricInputs:
    def __init__(self, study: Study) -> None:
        self.study, self.items = study, vectors.entries(study)
        system_of = dict(Item.objects.of(study).values_list("pk", "system"))
        self.systems = [system_of[item.pk] for item in self.items]
        # One file under two names is one image. An item without an image is a unit by itself.
        units = [item.image_digest or f"{item.image_id or -item.pk}" for item in self.items]
        self.images = np.unique(units, return_inverse=True)[1]
        stored = Reference.objects.of(study)
        by_image = defaultdict(list)
        for image, text in stored.order_by("pk").values_list("image", "text"):
            if tokenize(text):
                by_image[image].append(text)
        self.corpus = list(by_image.values())
        self.references = [by_image.get(x.image_id or 0, []) if x.caption else [] for x in self.items]
        self.everything = np.ones(len(self.items), bool)
        self.referenced = np.array([bool(each) for each in self.references])

    def metric(
        self, name: str, have: np.ndarray, values: np.ndarray, variant: str = "", *, is_share: bool = False
    ) -> Metric:
        """Make a metric from the values of just the items that `have` one."""
        everywhere = np.full(len(self.items), np.nan)
        everywhere[have] = values
        return Metric(name, everywhere, variant, is_share=is_share)

    def answers(self, criterion: str) -> Answers:
        """Read the answers by people that count."""
        counted = scored_answers(self.study, HUMAN, cutoff=self.study.revision).filter(criterion=criterion)
        columns = ("question__task", "question__item_a", "question__item_b", "value", "annotator")
        at = {item.pk: number for number, item in enumerate(self.items)}
        rows = [
            (
                SCORED_TASKS.index(task),
                at[a],
                at[b or a],
                value,
                NOBODY if kind == words.UNATTRIBUTED else who,
            )
            for task, a, b, value, who, kind in counted.order_by("pk").values_list(
                *columns, "annotator__kind"
            )
        ]
        table = np.array(rows, float).reshape(-1, 5).T
        everything = Judged(table[1:3].astype(int), table[3], table[4].astype(int))
        found = {task: everything.where(table[0] == number) for number, task in enumerate(SCORED_TASKS)}
        rated = found[words.RATING]
        found[words.RATING] = Judged(rated.items[:1], rated.values, rated.annotators)
        return found | {"pairs": everything.where(table[0] != SCORED_TASKS.index(words.RATING))}
