"""Load what turns a picture and a prompt into a model's inputs."""

from typing import Any

import transformers


def open_processor(name: str) -> Any:
    """Load a model's processor, from a hub name or a folder."""
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    # SmolVLM's own processor is Idefics3's with video added, for which it needs torchvision and num2words.
    reader = transformers.Idefics3Processor if config.model_type == "smolvlm" else transformers.AutoProcessor
    return reader.from_pretrained(name, trust_remote_code=False)
