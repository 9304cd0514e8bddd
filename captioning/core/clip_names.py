"""Which encoders get CLIP-S's prompt, and which may bear its published name (Hessel et al., 2021)."""

from pathlib import PurePath

#: The authors' code puts it before captions and references alike.
PROMPT = "A photo depicts "
PUBLISHED_CLIP = ("openai/clip-vit-base-patch32", "sentence-transformers/clip-vit-b-32")
NO_PROMPT = "no prompt"


def is_published(encoder: str) -> bool:
    return encoder.lower() in PUBLISHED_CLIP


def prompt_for(encoder: str) -> str:
    """Return the prompt for any model that has CLIP in its own name, and nothing for others, such as SigLIP."""
    return PROMPT if "clip" in PurePath(encoder).name.lower() else ""


def without_prompt(name: str) -> str:
    """Rename a figure that lacks the prompt, if its name is a published one."""
    return f"{name} ({NO_PROMPT})" if name in ("CLIP-S", "RefCLIP-S") else name
