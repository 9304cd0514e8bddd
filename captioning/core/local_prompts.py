"""Turn a prompt for scores into a question of yes or no on each caption by itself."""

from PIL.Image import Image

from captioning.core.verdicts import Prompt

#: The default criterion's questions, which a small model answers better when they are put directly.
_ON_MATCH = ("How well does the caption describe the image?", "Which caption describes its image better?")


def single_prompts(prompt: Prompt) -> list[list[str | Image]]:
    """List the parts of one prompt for each caption, in the order shown."""
    return [[*parts, f"{_closed(prompt.question)} Answer Yes or No."] for parts in prompt.alone]


def _closed(question: str) -> str:
    """Word a criterion's question so that yes or no answers it."""
    if question in _ON_MATCH:
        return "Does the candidate caption describe the image correctly?"
    return f"{question}\nIs the candidate caption good?"
