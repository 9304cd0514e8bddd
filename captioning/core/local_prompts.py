"""Turn a prompt for scores into a question of yes or no on each caption by itself."""

import re

from PIL.Image import Image

from captioning.core.verdicts import Prompt

#: How `write_prompt` begins a part that belongs to one of several captions. No user's text stands there.
_NUMBERED = re.compile(r"([A-Za-z ]+ )(image|caption) (\d+)(?:, of image \d+)?:")
_REQUEST = "Is the candidate caption good? Answer Yes or No."


def single_prompts(prompt: Prompt) -> list[list[str | Image]]:
    """List the parts of one prompt for each caption, in the order shown."""
    *material, task = prompt.parts
    question = str(task).rpartition("\nScore ")[0]
    numbers = range(1, len(prompt.keys) + 1)
    return [[*_material_of(material, number), f"{question}\n{_REQUEST}"] for number in numbers]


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
