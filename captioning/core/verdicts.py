"""What a judge is asked, and how its reply is read. It scores each caption from 0 to 100, as in Moratelli et al."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PIL.Image import Image

from annotation.files.marks import Marks
from annotation.vocabulary import MOST_SPANS
from captioning.core.quotes import place_quotes

TOP = 100
_THINKING = "think|thinking|thought|reasoning"
#: Mistral's tag has square brackets. In those, the other words are headings that nothing closes.
_OPENS, _CLOSES = (rf"<{slash}(?:{_THINKING})>|\[{slash}think\]" for slash in ("", "/"))
_OBJECT_OR_TAG = re.compile(rf'\{{\s*"|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})', re.IGNORECASE)
_BEFORE_OBJECT = re.compile(rf"(?:.*(?:{_CLOSES}))?\s*(?:```\w*\s*)?", re.IGNORECASE | re.DOTALL)
#: Each takes time in proportion to the reply's length.
_MOST_BROKEN_OBJECTS = 500


@dataclass(frozen=True)
class Candidate:
    caption: str
    #: What stands for the scene: the image, or the captions that people wrote for it.
    scene: Image | tuple[str, ...]
    context: str = ""


@dataclass(frozen=True)
class Prompt:
    parts: list[str | Image]
    #: The reply's key for each caption's score, in the order shown. Empty if it asks for spans.
    keys: tuple[str, ...]
    #: If it asks for spans: the labels that they may have, and the caption to quote from.
    labels: tuple[str, ...] = ()
    caption: str = ""
    #: If it asks for scores: the criterion's question, and the parts that show each caption by itself.
    question: str = ""
    alone: tuple[list[str | Image], ...] = ()

    @property
    def schema(self) -> dict[str, Any]:
        """The reply's JSON schema. It has no bounds on numbers, which some servers refuse."""
        text = {"type": "string"}
        if not self.labels:
            return _object({key: {"type": "number"} for key in self.keys} | {"reason": text})
        label = text | {"enum": [*self.labels]}
        span = _object({"text": text, "occurrence": {"type": "integer"}, "label": label})
        return _object({"spans": {"type": "array", "items": span}, "missing": text, "reason": text})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Verdict:
    scores: tuple[float, ...]
    reason: str
    marks: Marks | None = None
    #: For each quote that gave no span, why.
    left_out: tuple[str, ...] = ()


class Refused(Exception):
    """The judge would not take this question, and so charged nothing for it."""


def write_prompt(
    candidates: Sequence[Candidate],
    question: str,
    *,
    one_scene: bool,
    instructions: str = "",
    points: Sequence[tuple[int, str]] = (),
) -> Prompt:
    """Ask for scores. `points` are those of a rating's scale, each with its label or ""."""
    numbers = _numbers(candidates)
    keys = tuple(f"score{number}".replace(" ", "_") for number in numbers)
    fields = "".join(f'"{key}" (a number from 0 to {TOP}), ' for key in keys)
    task = (
        f"{question}\nScore {'each' if len(keys) > 1 else 'the'} candidate caption from 0 (worst) to {TOP} (best). "
        f"{_meanings(points)}"
        f'Reply with one JSON object and nothing else, with the keys {fields}and "reason" (one short sentence).'
    )
    parts = [*_material(candidates, instructions, one_scene=one_scene), task]
    alone = tuple(_material([each], instructions, one_scene=True) for each in candidates)
    return Prompt(parts, keys, question=question, alone=alone)


def write_span_prompt(candidate: Candidate, labels: Sequence[str], *, instructions: str = "") -> Prompt:
    """Ask for the wrong words as quotes, since models miscount characters."""
    task = (
        "Mark the words of the candidate caption that are wrong, as few for each error as show it.\n"
        'Reply with one JSON object and nothing else, with the keys "spans" (a list, empty if nothing is wrong), '
        '"missing" (what the caption leaves out, or "") and "reason" (one short sentence). '
        'Each span has the keys "text" (the wrong words, copied exactly from the caption), '
        '"occurrence" (1, or 2 for the second place where the caption has that text, and so on) '
        f'and "label" (one of {", ".join(map(_quoted, labels))}).'
    )
    parts = [*_material([candidate], instructions, one_scene=True), task]
    return Prompt(parts, (), tuple(labels), candidate.caption)


def _numbers(candidates: Sequence[Candidate]) -> list[str]:
    return [f" {n}" for n in range(1, len(candidates) + 1)] if len(candidates) > 1 else [""]


def _material(candidates: Sequence[Candidate], instructions: str, *, one_scene: bool) -> list[str | Image]:
    """Lay out what is judged. Its texts are quoted as JSON, so that none can pass for an instruction."""
    parts: list[str | Image] = []
    if instructions.strip():
        parts.append(f"Follow these instructions, which people get too:\n\n{instructions.strip()}\n\n")
    for at, (number, each) in enumerate(zip(_numbers(candidates), candidates, strict=True)):
        if not (one_scene and at):
            name = "the image" if one_scene else f"image{number}"
            if isinstance(each.scene, tuple):
                lines = "".join(f"- {_quoted(text)}\n" for text in each.scene)
                parts.append(f"People wrote these reference captions for {name}:\n{lines}")
            else:
                parts += [f"This is {name}:", each.scene]
        if each.context:
            parts.append(f"Context of caption{number}: {_quoted(each.context)}\n")
        whose = "" if one_scene else f", of image{number}"
        parts.append(f"Candidate caption{number}{whose}: {_quoted(each.caption)}\n")
    return parts


def _meanings(points: Sequence[tuple[int, str]]) -> str:
    """Say which score stands for each labelled point."""
    meanings = [
        f"{TOP * at / (len(points) - 1):.0f} means {_quoted(label)}"
        for at, (_, label) in enumerate(points)
        if label
    ]
    return f"On this scale {', '.join(meanings)}. " if meanings else ""


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def read_verdict(reply: str, keys: Sequence[str]) -> Verdict | None:
    """Parse a reply's scores. Return None if it has none, or gives different ones twice."""
    verdicts = {}
    for found in _stated_objects(reply):
        scores, reason = tuple(found.get(key) for key in keys), found.get("reason")
        if isinstance(reason, str) and all(type(x) in (int, float) and 0 <= x <= TOP for x in scores):
            verdicts[scores] = Verdict(scores, reason)
    return verdicts.popitem()[1] if len(verdicts) == 1 else None


def read_marks(reply: str, prompt: Prompt) -> Verdict | None:
    """Parse a reply's spans, or return None if it is malformed.

    If no quote could be placed, the verdict has no marks: empty ones would say that nothing is wrong.
    """
    found = [each for each in _stated_objects(reply) if isinstance(each.get("spans"), list)]
    if not found or any(each["spans"] != found[0]["spans"] for each in found):
        return None
    quotes, missing, reason = (found[-1].get(key) for key in ("spans", "missing", "reason"))
    if len(quotes) > MOST_SPANS:
        return None
    spans, left_out = place_quotes(prompt.caption, quotes, prompt.labels)
    marks = Marks(prompt.caption, spans, _text(missing)) if spans or not quotes else None
    return Verdict((), _text(reason), marks, left_out)


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def begins_with_object(reply: str) -> bool:
    """Say whether a whole JSON object comes first, after any thinking. One among prose may be a draft."""
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(_BEFORE_OBJECT.sub("", reply, count=1))
    except (ValueError, RecursionError):
        return False
    return isinstance(found, dict)


def _stated_objects(reply: str) -> list[Any]:
    """List the JSON objects of a reply, less those in its thinking. Prose or a code fence may surround them."""
    decoder = json.JSONDecoder(strict=False)
    stated, at, broken = list[Any](), 0, 0
    is_thinking = False
    while match := _OBJECT_OR_TAG.search(reply, at):
        at = match.end()
        if match["opens"]:
            is_thinking = True
        elif match["closes"]:
            if not is_thinking:
                stated.clear()  # the model's template had the opening tag
            is_thinking = False
        else:
            try:
                found, at = decoder.raw_decode(reply, match.start())
            except (ValueError, RecursionError):
                if (broken := broken + 1) > _MOST_BROKEN_OBJECTS:
                    return []
                continue
            if not is_thinking:
                stated.append(found)
    return stated


def nearest_point(score: float, scale: tuple[int, int]) -> int:
    """Map a score from 0 to 100 onto the scale. Halves go up."""
    low, high = scale
    return low + math.floor(score * (high - low) / TOP + 0.5)
