"""Load a captioner, or say in one line why that failed."""

import torch

from captioning.core.captioner import Captioner
from jobs.errors import UserError
from learning.tasks.hub import cause_of


def load_captioner(name: str, device: torch.device, prompt: str, tokens: int) -> Captioner:
    try:
        return Captioner(name, device, prompt, tokens)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        cause = cause_of(error)
        raise UserError(f"The captioner {name} could not be downloaded or loaded ({cause}).") from error
