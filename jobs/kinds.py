"""The kinds of job. Apps declare theirs at import; the job table stores only the name."""

from collections.abc import Callable
from dataclasses import dataclass

KINDS: dict[str, "Kind"] = {}
#: Takes the fraction that is done, and what is being done.
Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Kind:
    name: str
    queue: str
    # A dotted path, so that a web process can queue work whose code it must not import.
    handler: str
    routine: bool = False


def declare(name: str, *, queue: str, handler: str, routine: bool = False) -> Kind:
    """Register a kind. `handler(run, **arguments)` does the work, is safe to run twice, and returns a message."""
    KINDS[name] = Kind(name, queue, handler, routine)
    return KINDS[name]
