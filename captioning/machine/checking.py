"""Run one step on the processor and then on the accelerator."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch

from captioning.machine.agreement import Comparison, Tolerance, compare
from learning.tasks.hub import cause_of

Results = dict[str, np.ndarray]
PROCESSOR = torch.device("cpu")


class Unavailable(Exception):
    """A step lacks a package or a download, which is no fault of the machine's."""


@dataclass(frozen=True)
class Work:
    #: Done twice. The first time warms the device up, and the second is timed.
    do: Callable[[], Any]
    #: Makes the results from what the first time returned.
    results: Callable[[Any], Results]
    #: Says what the work ran in, once it has.
    note: Callable[[], str] = lambda: ""


@dataclass(frozen=True)
class Step:
    name: str
    #: Loads what the work needs. It is called for the processor first.
    prepare: Callable[[torch.device], Work]
    #: By the name of a result.
    tolerances: dict[str, Tolerance]


@dataclass(frozen=True)
class Side:
    seconds: float
    note: str


@dataclass
class Outcome:
    step: str
    #: `ran` is for a step with no accelerator to compare with.
    state: Literal["agrees", "ran", "differs", "failed", "skipped"] = "ran"
    processor: Side | None = None
    accelerator: Side | None = None
    speed_up: float | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    reason: str = ""
    traceback: str = ""

    @property
    def is_fault(self) -> bool:
        return self.state in ("differs", "failed")


def check_step(step: Step, accelerator: torch.device | None) -> Outcome:
    outcome, where = Outcome(step.name), "the processor"
    try:
        reference, outcome.processor = _run(step, PROCESSOR)
        if accelerator:
            where = str(accelerator)
            results, outcome.accelerator = _run(step, accelerator)
            outcome.speed_up = outcome.processor.seconds / outcome.accelerator.seconds
            for name, tolerance in step.tolerances.items():
                outcome.comparisons.append(compare(name, tolerance, reference[name], results[name]))
            outcome.state = "agrees" if all(each.agrees for each in outcome.comparisons) else "differs"
    except Unavailable as lack:
        outcome.state, outcome.reason = "skipped", str(lack)
    except Exception as error:  # finding out what breaks is the purpose
        outcome.state, outcome.traceback = "failed", traceback.format_exc()
        outcome.reason = f"On {where}: {type(error).__name__}: {cause_of(error)}."
    return outcome


def _run(step: Step, device: torch.device) -> tuple[Results, Side]:
    work = step.prepare(device)
    results = work.results(work.do())
    for name, values in results.items():
        if not np.isfinite(values).all():
            raise FloatingPointError(f"the {name} are not all finite")
    _synchronise(device)
    began = time.perf_counter()
    work.do()
    _synchronise(device)
    return results, Side(time.perf_counter() - began, work.note())


def _synchronise(device: torch.device) -> None:
    """Wait until the device has done what it was given."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
