"""Turn figures into the values that JSON has. A dataclass's fields are its keys, in order."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any, TypeVar

import numpy as np

_T = TypeVar("_T")
#: A field whose own keys stand in its place.
Inline = Annotated[_T, "inline"]
#: A field that has no key while it is None. Nor has a text that is empty by default, while it is empty.
IfAny = Annotated[_T | None, "if any"]


@dataclass(frozen=True)
class NotGiven:
    """Stands in for a whole group of figures."""

    reason: str


def plain(value: Any) -> Any:
    """Convert any figures. Those whose keys are not their fields have a method `json_form`."""
    if hasattr(value, "json_form"):
        return plain(value.json_form())
    if is_dataclass(value):
        return _by_field(value)
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    # Ten places are more than any figure means, and hide the order in which floats were added.
    return round(value, 10) + 0.0 if isinstance(value, float) else value


def _by_field(figures: Any) -> dict[str, object]:
    found: dict[str, object] = {}
    for field in fields(figures):
        value, marks = plain(getattr(figures, field.name)), getattr(field.type, "__metadata__", ())
        empty_text = field.default == "" and value == ""
        if "inline" in marks:
            found |= value
        elif not empty_text and (value is not None or "if any" not in marks):
            found[field.name] = value
    return found
