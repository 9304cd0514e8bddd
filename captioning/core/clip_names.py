"""Which encoders get CLIP-S's prompt, and which may bear its published name (Hessel et al., 2021)."""

import json
from contextlib import suppress
from pathlib import Path

#: The authors' code puts it before captions and references alike.
PROMPT = "A photo depicts "
PUBLISHED_CLIP = ("openai/clip-vit-base-patch32", "sentence-transformers/clip-vit-b-32", "clip-vit-b-32")
NO_PROMPT = "no prompt"


def is_published(encoder: str) -> bool:
    return encoder.lower() in PUBLISHED_CLIP


def prompt_for(encoder: str) -> str:
    """Return the prompt for a CLIP, and nothing for others, such as SigLIP."""
    return PROMPT if "clip" in (_model_type(encoder) or Path(encoder).name).lower() else ""


def _model_type(encoder: str) -> str:
    """Read what kind of model a folder holds, since a folder may have any name."""
    # sentence-transformers may keep its first module one folder down.
    for config in (Path(encoder, "config.json"), Path(encoder, "0_CLIPModel", "config.json")):
        with suppress(OSError, ValueError, KeyError):
            return str(json.loads(config.read_bytes())["model_type"])
    return ""


def without_prompt(name: str) -> str:
    """Rename a figure that lacks the prompt, if its name is a published one."""
    return f"{name} ({NO_PROMPT})" if name in ("CLIP-S", "RefCLIP-S") else name
