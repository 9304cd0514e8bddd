"""Answers as arrays."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotation.task_types import CrossPair, Rating, SameImage

#: The tasks whose answers score an item. In arrays, a task is its place here. Any other task is left out.
SCORED_TASKS = (Rating.name, CrossPair.name, SameImage.name)
RATING, CROSS_PAIR, SAME_IMAGE = range(len(SCORED_TASKS))


@dataclass(frozen=True)
class Questions:
    task: np.ndarray
    first: np.ndarray
    #: -1 for a rating.
    second: np.ndarray

    def __len__(self) -> int:
        return len(self.task)

    def __getitem__(self, which: np.ndarray | slice) -> "Questions":
        return Questions(self.task[which], self.first[which], self.second[which])

    @classmethod
    def of(cls, rows: object) -> "Questions":
        """Read rows of (task, first, second)."""
        return cls(*np.array(rows, dtype=np.int64).reshape(-1, 3).T.copy())

    @classmethod
    def ratings(cls, items: np.ndarray) -> "Questions":
        return cls(np.full(len(items), RATING), items, np.full(len(items), -1))

    @classmethod
    def join(cls, *parts: "Questions") -> "Questions":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__match_args__))

    def islands(self, count: int) -> np.ndarray:
        """Number each item's part of the comparison graph, or -1 if never asked. The scale joins all rated items."""
        ends = (self.first, np.where(self.second < 0, count, self.second))
        graph = sparse.coo_array((np.ones(len(self)), ends), shape=(count + 1, count + 1))
        part = connected_components(graph, directed=False)[1]
        return np.where(np.bincount(part)[part] > 1, part, -1)[:count]

    def keys(self) -> np.ndarray:
        """Give each question one number, whichever of its items comes first."""
        return (np.maximum(self.first, self.second) << 31) + np.minimum(self.first, self.second) + 1


@dataclass(frozen=True)
class Answers:
    questions: Questions
    #: A rating; or 1 if the first item won, -1 if the second did, 0 for a tie.
    value: np.ndarray
    #: Numbered from 0.
    annotator: np.ndarray

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, which: np.ndarray | slice) -> "Answers":
        return Answers(self.questions[which], self.value[which], self.annotator[which])

    @classmethod
    def of(cls, rows: object) -> "Answers":
        """Read rows of (task, first, second, value, annotator), with any numbers for annotators."""
        table = np.array(rows, dtype=np.float64).reshape(-1, 5)
        return cls(Questions.of(table[:, :3]), table[:, 3], np.unique(table[:, 4], return_inverse=True)[1])

    @classmethod
    def join(cls, *parts: "Answers") -> "Answers":
        values = np.concatenate([part.value for part in parts])
        annotators = np.concatenate([part.annotator for part in parts])
        return cls(Questions.join(*(part.questions for part in parts)), values, annotators)

    def per_item(self, count: int) -> np.ndarray:
        items = np.concatenate([self.questions.first, self.questions.second])
        return np.bincount(items[items >= 0], minlength=count)
