"""Pretrained models, each turning one batch of images or captions into vectors."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoImageProcessor, AutoModel


class SentenceModel:
    """Anything that sentence-transformers loads."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.model = SentenceTransformer(name, device=str(device))
        # Static embeddings, for one, have no transformer inside.
        self.network = getattr(self.model[0], "auto_model", None)
        config = getattr(self.network, "config", None)
        self.max_tokens: int = getattr(
            getattr(config, "text_config", None), "max_position_embeddings", self.model.max_seq_length
        )
        # SigLIP reads its vector off the last position and was trained on lower-case text padded to full
        # length. Padded only to the longest of its batch, a caption's vector would depend on its neighbours.
        self._siglip = config is not None and config.model_type.startswith("siglip")

    def takes(self, modality: str) -> bool:
        return modality in self.model.modalities

    def images(self, pictures: Sequence[Image]) -> torch.Tensor:
        return self._encode(list(pictures))

    def captions(self, captions: Sequence[str]) -> torch.Tensor:
        if self.network is None and not self.takes("image"):
            return self._encode(list(captions))
        text = {"max_length": self.max_tokens, "truncation": True}
        padding = {"padding": "max_length"} if self._siglip else {}
        # sentence-transformers takes a string that looks like an image's path or address for an image, and
        # opens it. A caption must stay text, so it goes in under its modality's name.
        inputs = [{"text": each} for each in self._prepared(captions)]
        return self._encode(inputs, processing_kwargs={"text": text | padding})

    def too_long(self, captions: Sequence[str]) -> list[bool]:
        if self.network is None:
            return [False] * len(captions)
        texts = self._prepared(captions)
        tokens = self.model.tokenizer(texts, truncation=False, padding=False, verbose=False)
        return [len(ids) > self.max_tokens for ids in tokens["input_ids"]]

    def _prepared(self, captions: Sequence[str]) -> list[str]:
        return [caption.lower() if self._siglip else caption for caption in captions]

    def _encode(self, inputs: list[Any], **options: Any) -> torch.Tensor:
        return self.model.encode(
            inputs, batch_size=len(inputs), convert_to_tensor=True, show_progress_bar=False, **options
        )


class ImageModel:
    """A transformers vision model without its classifier, such as ResNet, ViT or DINOv2."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.processor = AutoImageProcessor.from_pretrained(name)
        self.network, loading = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
        self.network.to(device)
        # A ViT saved as a classifier has no pooler, and transformers makes up a new one at each load.
        self._pooler_is_random = any("pooler" in key for key in loading["missing_keys"])

    @torch.inference_mode()
    def images(self, pictures: Sequence[Image]) -> torch.Tensor:
        pixels = self.processor(images=list(pictures), return_tensors="pt")
        output = self.network(**pixels.to(self.network.device))
        if not self._pooler_is_random and output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1)
        states = output.last_hidden_state
        return states.mean((2, 3)) if states.ndim == 4 else states[:, 0]


def open_image_model(name: str, device: torch.device) -> ImageModel | SentenceModel:
    if _takes_only_images(name):
        return ImageModel(name, device)
    model = SentenceModel(name, device)
    if not model.takes("image"):
        raise ValueError(f"{name} does not take images; a pair is IMAGE+TEXT")
    return model


def open_text_model(name: str, device: torch.device) -> SentenceModel:
    if _takes_only_images(name) or not (model := SentenceModel(name, device)).takes("text"):
        raise ValueError(f"{name} does not take text; a pair is IMAGE+TEXT")
    return model


def _takes_only_images(name: str) -> bool:
    try:
        config = AutoConfig.from_pretrained(name)
    except (OSError, ValueError):
        return False  # sentence-transformers may find it in a subfolder, and otherwise says what is wrong
    return not hasattr(config, "text_config") and not hasattr(config, "vocab_size")
