"""Turn a prompt for scores into a question of yes or no on each caption by itself."""

import re

from PIL.Image import Image

from captioning.core.verdicts import Prompt

#: How `write_prompt` begins a part that belongs to one of several captions. No user's text stands there.
_NUMBERED = re.compile(r"([A-Za-z ]+ )(image|caption) (\d+)(?:, of image \d+)?:")
#: The default criterion's questions, which a small model answers better when they are put directly.
_ON_MATCH = ("How well does the caption describe the image?", "Which caption describes its image better?")


def single_prompts(prompt: Prompt) -> list[list[str | Image]]:
    """List the parts of one prompt for each caption, in the order shown."""
    *material, task = prompt.parts
    request = _closed(str(task).rpartition("\nScore ")[0])
    numbers = range(1, len(prompt.keys) + 1)
    return [[*_material_of(material, number), f"{request} Answer Yes or No."] for number in numbers]


def _closed(question: str) -> str:
    """Word a criterion's question so that yes or no answers it."""
    if question in _ON_MATCH:
        return "Does the candidate caption describe the image correctly?"
    return f"{question}\nIs the candidate caption good?"


def _material_of(material: list[str | Image], number: int) -> list[str | Image]:
    """Keep the parts that are shared or this caption's, without their numbers. An image goes with its heading."""
    kept, is_kept = list[str | Image](), True
    for part in material:
        if isinstance(part, str):
            match = _NUMBERED.match(part)
            is_kept = not match or int(match[3]) == number
            if match:
                noun = "the image" if match[2] == "image" else "caption"
                part = f"{match[1]}{noun}:{part[match.end() :]}"
        if is_kept:
            kept.append(part)
    return kept
