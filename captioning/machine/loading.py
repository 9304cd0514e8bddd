"""Load a pretrained model for a step, or say that the step must be skipped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import torch

from captioning.machine.checking import Unavailable
from learning.tasks.hub import cause_of

T = TypeVar("T")
NO_MODEL = "none"


@dataclass
class ModelName:
    name: str
    #: A default that cannot be downloaded is skipped. One that was asked for by name fails.
    is_default: bool
    _lack: str = ""
    _has_loaded: bool = False

    def load(self, opener: Callable[[str, torch.device], T], device: torch.device) -> T:
        if self.name == NO_MODEL:
            raise Unavailable(f"The model is set to {NO_MODEL}.")
        if self._lack:  # a download that fails can take minutes to
            raise Unavailable(self._lack)
        try:
            model = opener(self.name, device)
        except OSError as error:
            if self._has_loaded or not self.is_default:
                raise
            self._lack = f"{self.name} could not be downloaded ({cause_of(error)})."
            raise Unavailable(self._lack) from None
        self._has_loaded = True
        return model
