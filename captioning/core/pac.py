"""The fine-tuned CLIP behind PAC-S, from a checkpoint in the layout of OpenAI's CLIP code."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

from captioning.core.clip_names import PROMPT
from learning.core.batching import batch_size, in_batches

PAC_WEIGHT = 2.0
HUB_TOKENIZER = "openai/clip-vit-base-patch32"
MEAN, STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
HEAD_WIDTH = 64

Weights = dict[str, torch.Tensor]

# OpenAI's names, and transformers', in the order in which they are replaced.
_RENAMED = {
    "visual.transformer.resblocks.": "vision_model.encoder.layers.",
    "transformer.resblocks.": "text_model.encoder.layers.",
    "visual.conv1.": "vision_model.embeddings.patch_embedding.",
    "visual.class_embedding": "vision_model.embeddings.class_embedding",
    "visual.positional_embedding": "vision_model.embeddings.position_embedding.weight",
    "visual.ln_pre.": "vision_model.pre_layrnorm.",
    "visual.ln_post.": "vision_model.post_layernorm.",
    "token_embedding.": "text_model.embeddings.token_embedding.",
    "positional_embedding": "text_model.embeddings.position_embedding.weight",
    "ln_final.": "text_model.final_layer_norm.",
    ".ln_1.": ".layer_norm1.",
    ".ln_2.": ".layer_norm2.",
    ".attn.": ".self_attn.",
    ".c_fc.": ".fc1.",
    ".c_proj.": ".fc2.",
}
_TRANSPOSED = {"visual.proj": "visual_projection.weight", "text_projection": "text_projection.weight"}
_NOT_WEIGHTS = ("input_resolution", "context_length", "vocab_size")


class PacModel:
    """Unit vectors, in float32. Captions get the prompt that the authors' code puts before them."""

    def __init__(self, model: Any, tokenizer: Any, device: torch.device) -> None:
        self._model, self._tokenizer, self._device = model.to(device).eval(), tokenizer, device

    def images(self, pictures: Sequence[Image]) -> np.ndarray:
        return self._encode(self._images, pictures)

    def captions(self, texts: Sequence[str]) -> np.ndarray:
        return self._encode(self._captions, texts)

    def _encode(self, work: Callable[[list[Any]], torch.Tensor], inputs: Sequence[Any]) -> np.ndarray:
        if not len(inputs):
            return np.zeros((0, 0), np.float32)
        with torch.inference_mode():
            batches = in_batches(work, inputs, batch_size(self._device), lambda size: None)
            return torch.nn.functional.normalize(torch.cat([rows for _, rows in batches])).cpu().numpy()

    def _images(self, pictures: list[Image]) -> torch.Tensor:
        side = self._model.config.vision_config.image_size
        pixels = torch.from_numpy(np.stack([_pixels(each, side) for each in pictures])).to(self._device)
        return self._model.visual_projection(self._model.vision_model(pixel_values=pixels).pooler_output)

    def _captions(self, texts: list[str]) -> torch.Tensor:
        tokens = self._tokenizer(
            [PROMPT + text for text in texts],
            padding=True,
            padding_side="right",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )["input_ids"].to(self._device)
        return self._model.text_projection(self._model.text_model(input_ids=tokens).pooler_output)


def _pixels(picture: Image, side: int) -> np.ndarray:
    width, height = (side * length // min(picture.size) for length in picture.size)
    left, top = round((width - side) / 2), round((height - side) / 2)
    square = picture.convert("RGB").resize((width, height), Resampling.BICUBIC)
    square = square.crop((left, top, left + side, top + side))
    return ((np.asarray(square) / 255 - MEAN) / STD).astype(np.float32).transpose(2, 0, 1)


def open_pac(checkpoint: Path, device: torch.device) -> PacModel:
    """Load a checkpoint, with the tokenizer beside it or else the hub's. Raises ValueError, with a reason."""
    weights = _read(checkpoint)
    try:
        text, vision, width = _shapes(weights)
    except (KeyError, IndexError) as error:
        raise ValueError(f"it is not a ViT in the layout of OpenAI's CLIP (at {error})") from None
    if vision["patch_size"] == 14:
        raise ValueError(
            "it is a ViT-L/14, whose weights do not say whether they are for OpenAI's network or OpenCLIP's. "
            "Use the ViT-B/32 checkpoint"
        )
    tokenizer = _tokenizer(checkpoint.parent)
    if len(tokenizer) != text["vocab_size"]:
        raise ValueError(f"it has {text['vocab_size']:,} tokens, and the tokenizer has {len(tokenizer):,}")
    text |= {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    model = CLIPModel(CLIPConfig(text_config=text, vision_config=vision, projection_dim=width))
    try:
        missing, unknown = model.load_state_dict(_converted(weights), strict=False)
    except RuntimeError:
        raise ValueError("the shapes of its weights do not fit each other") from None
    if missing or unknown:
        raise ValueError(f"it {'lacks' if missing else 'has the unknown weight'} {(missing or unknown)[0]}")
    return PacModel(model, tokenizer, device)


def _read(path: Path) -> Weights:
    try:
        if path.suffix == ".safetensors":
            content: Any = load_file(path)
        else:
            content = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror or error})") from None
    except (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, LookupError, ValueError):
        raise ValueError("it is not a file of plain tensors, and nothing else is ever unpickled") from None
    state = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(state, dict):
        raise ValueError("it holds no state dict")
    named = {str(name).removeprefix("module."): value for name, value in state.items()}
    tensors = {name: value for name, value in named.items() if torch.is_tensor(value)}
    return {name: value for name, value in tensors.items() if name not in _NOT_WEIGHTS}


def _shapes(weights: Weights) -> tuple[dict[str, Any], dict[str, Any], int]:
    def tower(blocks: str) -> dict[str, Any]:
        inner, width = weights[f"{blocks}0.mlp.c_fc.weight"].shape
        return {
            "hidden_size": width,
            "intermediate_size": inner,
            "num_attention_heads": max(width // HEAD_WIDTH, 1),
            "num_hidden_layers": sum(n.startswith(blocks) and n.endswith("ln_1.weight") for n in weights),
            "hidden_act": "quick_gelu",
        }

    patch = weights["visual.conv1.weight"].shape[-1]
    side = patch * round((len(weights["visual.positional_embedding"]) - 1) ** 0.5)
    text = tower("transformer.resblocks.")
    text["vocab_size"] = len(weights["token_embedding.weight"])
    text["max_position_embeddings"] = len(weights["positional_embedding"])
    vision = tower("visual.transformer.resblocks.") | {"patch_size": patch, "image_size": side}
    return text, vision, weights["text_projection"].shape[1]


def _converted(weights: Weights) -> Weights:
    converted = {}
    for name, value in weights.items():
        if name in _TRANSPOSED:
            converted[_TRANSPOSED[name]] = value.T
            continue
        for old, new in _RENAMED.items():
            name = name.replace(old, new)
        if name.endswith(("in_proj_weight", "in_proj_bias")):
            for letter, third in zip("qkv", value.chunk(3), strict=True):
                converted[name.replace("in_proj_", f"{letter}_proj.")] = third
        else:
            converted[name] = value
    return converted


def _tokenizer(folder: Path) -> Any:
    beside = any((folder / name).is_file() for name in ("tokenizer.json", "vocab.json"))
    try:
        return CLIPTokenizer.from_pretrained(str(folder) if beside else HUB_TOKENIZER)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        raise ValueError(
            f"CLIP's tokenizer could not be loaded. Put the tokenizer files of {HUB_TOKENIZER} beside it"
        ) from error
