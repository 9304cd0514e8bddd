"""LoRA on a captioner's decoder. The frozen model is the same one with its adapter switched off."""

import re
from contextlib import AbstractContextManager
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from torch import Tensor

from captioning.core.archives import write_archive
from captioning.core.captioner import Captioner


class Adapter:
    def __init__(self, captioner: Captioner, rank: int, seed: int = 0) -> None:
        model = captioner.model
        decoder = next(name for name, module in model.named_modules() if module is model.get_decoder())
        self._config = {
            "r": rank,
            "lora_alpha": 2 * rank,
            "target_modules": re.escape(decoder) + r"\..*\.(q_proj|v_proj)",
        }
        self._about = {"model": captioner.name, "prompt": captioner.prompt, "tokens": captioner.tokens}
        torch.manual_seed(seed)
        # This changes the captioner's model in place. The adapter's own weights are float32.
        self._peft = get_peft_model(model, LoraConfig(**self._config)).eval()
        self.parameters = [each for each in model.parameters() if each.requires_grad]

    def off(self) -> AbstractContextManager[None]:
        return self._peft.disable_adapter()

    def weights(self) -> dict[str, Tensor]:
        found = get_peft_model_state_dict(self._peft, save_embedding_layers=False)
        return {name: each.detach().cpu().clone() for name, each in found.items()}

    def load(self, weights: dict[str, Tensor]) -> None:
        given, own = ({name: each.shape for name, each in side.items()} for side in (weights, self.weights()))
        if given != own:
            raise ValueError(f"does not fit {self._about['model']}")
        set_peft_model_state_dict(self._peft, weights)

    def file(self, about: dict[str, Any]) -> bytes:
        """Write the adapter as a zip. Unzipped, it is a folder that peft loads."""
        config = {"peft_type": "LORA", "base_model_name_or_path": self._about["model"], **self._config}
        about = about | self._about | {"rank": self._config["r"]}
        return write_archive(about, self.weights(), adapter_config=config)
