"""The doubt about a score that messages between items cannot see.

Comparisons within a group of items say nothing of where the group lies, however many there are; but each message
takes the other item's score as independently known. The groups are an image's captions, and islands of the whole
comparison graph.
"""

import numpy as np
import torch
from torch import Tensor

from learning.core.answers import CROSS_PAIR, SAME_IMAGE, Questions


class Levels:
    def __init__(self, questions: Questions, count: int, device: torch.device) -> None:
        self.groupings = []
        for tasks in ([SAME_IMAGE], [SAME_IMAGE, CROSS_PAIR]):
            group = questions[np.isin(questions.task, tasks)].islands(count) + 1
            self.groupings.append((tasks, torch.as_tensor(group, device=device).long()))

    def variance(self, precision: Tensor, offset_variance: Tensor) -> Tensor:
        """Estimate each score's variance from its groups' levels. `precision` is that of its messages, by task."""
        total = precision.sum(0) + 1 / offset_variance
        unseen = torch.zeros_like(total)
        for tasks, group in self.groupings:
            inside = sum(precision[task] for task in tasks)
            terms = torch.stack([torch.ones_like(total), total - inside])
            sums = total.new_zeros(2, len(total) + 2).index_add(1, group, terms)
            size, outside = sums[:, group]
            # A shift of every item at once means nothing.
            level = (1 - size / len(total)) / outside.clamp(min=1e-3)
            unseen = torch.maximum(unseen, level * (inside / total) ** 2)
        return unseen
