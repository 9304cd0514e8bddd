"""Find the accelerator to check, or say why there is none."""

import platform
from dataclasses import dataclass

import torch

from jobs.errors import UserError
from learning.core.devices import describe_device, pick_device


@dataclass(frozen=True)
class Machine:
    torch: str
    processor: str
    accelerator: str | None
    #: Why there is no accelerator.
    reason: str = ""

    def __str__(self) -> str:
        found = (
            self.accelerator or f"none, so the processor runs alone and nothing is compared. {self.reason}"
        )
        return f"torch {self.torch}\nProcessor: {self.processor}\nAccelerator: {found}"


def find_machine(asked: str | None, configured: str) -> tuple[torch.device | None, Machine]:
    """Open the device that was asked for, or else the one that jobs would use."""
    processor = (
        f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}"
    )
    name, reasons = asked or configured, list[str]()
    try:
        device = pick_device(name, reasons.append)
    except ValueError as error:
        raise UserError(f"Check {'--device' if asked else 'CAPTIONJURY_DEVICE'}: {error}") from None
    if device.type != "cpu" or asked == "cpu":
        return device, Machine(torch.__version__, processor, describe_device(device))
    if name != "auto":
        reasons.append(f"The device is set to {name}.")
    reason = " ".join(reasons) or "This torch was built without CUDA and MPS."
    return None, Machine(torch.__version__, processor, None, reason)
