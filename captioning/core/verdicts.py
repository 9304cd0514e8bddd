"""What a judge is asked, and how its reply is read. It scores each caption from 0 to 100, as in Moratelli et al."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from PIL.Image import Image

TOP = 100


@dataclass(frozen=True)
class Candidate:
    caption: str
    #: What stands for the scene: the image, or the captions that people wrote for it.
    scene: Image | tuple[str, ...]
    context: str = ""


@dataclass(frozen=True)
class Prompt:
    parts: list[str | Image]
    #: The reply's key for each caption's score, in the order shown.
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    scores: tuple[float, ...]
    reason: str


class Refused(Exception):
    """The judge would not take this question, and so charged nothing for it."""


def write_prompt(candidates: Sequence[Candidate], question: str, *, one_scene: bool) -> Prompt:
    """Write the prompt. Texts are quoted as JSON, so that a caption cannot pass for a line of the instructions."""
    several = len(candidates) > 1
    labels = [f" {n}" for n in range(1, len(candidates) + 1)] if several else [""]
    parts: list[str | Image] = []
    for at, (label, each) in enumerate(zip(labels, candidates, strict=True)):
        if not (one_scene and at):
            name = "the image" if one_scene else f"image{label}"
            if isinstance(each.scene, tuple):
                lines = "".join(f"- {_quoted(text)}\n" for text in each.scene)
                parts.append(f"People wrote these reference captions for {name}:\n{lines}")
            else:
                parts += [f"This is {name}:", each.scene]
        if each.context:
            parts.append(f"Context of caption{label}: {_quoted(each.context)}\n")
        whose = "" if one_scene else f", of image{label}"
        parts.append(f"Candidate caption{label}{whose}: {_quoted(each.caption)}\n")
    keys = tuple(f"score{label}".replace(" ", "_") for label in labels)
    fields = "".join(f'"{key}" (a number from 0 to {TOP}), ' for key in keys)
    parts.append(
        f"{question}\nScore {'each' if several else 'the'} candidate caption from 0 (worst) to {TOP} (best). "
        f'Reply with one JSON object and nothing else, with the keys {fields}and "reason" (one short sentence).'
    )
    return Prompt(parts, keys)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def read_verdict(reply: str, keys: Sequence[str]) -> Verdict | None:
    """Parse a reply, or return None if it is malformed. Prose or a code fence may surround the one object."""
    try:
        found = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
    scores, reason = tuple(found.get(key) for key in keys), found.get("reason")
    if not isinstance(reason, str) or not all(type(x) in (int, float) and 0 <= x <= TOP for x in scores):
        return None
    return Verdict(scores, reason)


def nearest_point(score: float, scale: tuple[int, int]) -> int:
    """Map a score from 0 to 100 onto the scale. Halves go up."""
    low, high = scale
    return low + math.floor(score * (high - low) / TOP + 0.5)
