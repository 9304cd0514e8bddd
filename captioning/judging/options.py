"""The judges that the admin allows. They are read from the environment, and never kept in settings or rows."""

import json
import math
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jobs.errors import UserError

ENDPOINT = "endpoint"
REFERENCES, IMAGE = "references", "image"
ANSWERED, LISTED = "answered", "listed"
DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
_NOT_EXTRA = ("model", "messages", "stream", "max_tokens", "max_completion_tokens")
_PRINTABLE = re.compile(r"[!-~]*")


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(repr=False)
    model: str
    timeout: float
    retries: int
    per_minute: float
    max_calls: int
    concurrency: int
    max_tokens: int
    extra: dict[str, Any] = field(repr=False)

    def with_extra(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Add the admin's parameters. A null takes one away."""
        return {name: value for name, value in (parameters | self.extra).items() if value is not None}


def _read(name: str) -> str:
    return os.environ.get(f"CAPTIONJURY_JUDGE_{name}", "").strip()


def _number(name: str, default: float, least: float, most: float) -> float:
    try:
        value = float(_read(name) or default)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise UserError(f"CAPTIONJURY_JUDGE_{name} must be a number from {least:,} to {most:,}.")
    return value


def local_models() -> list[str]:
    names = [name.strip() for name in (_read("LOCAL_MODELS") or DEFAULT_MODEL).split(",")]
    return [name for name in names if name not in ("", "none", ENDPOINT)]


def endpoint_model() -> str:
    """Name the endpoint's model, or return "" if there is no endpoint."""
    return _read("MODEL") if _read("URL") else ""


def max_calls() -> int:
    return int(_number("MAX_CALLS", 1000, 0, 10**9))


def secrets() -> list[str]:
    """List the key, and any that the address has in its query."""
    query = parse_qsl(_read("URL").partition("?")[2])
    found = [_read("KEY"), *(value for name, value in query if name != "api-version" and len(value) >= 8)]
    return [each for each in found if each]


def _extra() -> dict[str, Any]:
    try:
        extra = json.loads(_read("EXTRA") or "{}")
    except (ValueError, RecursionError):
        extra = None
    if not isinstance(extra, dict):
        raise UserError('CAPTIONJURY_JUDGE_EXTRA must be a JSON object, such as {"reasoning_effort": "low"}.')
    if taken := [name for name in _NOT_EXTRA if name in extra]:
        raise UserError(f"CAPTIONJURY_JUDGE_EXTRA may not set {taken[0]}, which the judge sets itself.")
    return extra


def configured_endpoint() -> Endpoint:
    if not endpoint_model():
        raise UserError(
            "There is no endpoint. An admin sets CAPTIONJURY_JUDGE_URL and CAPTIONJURY_JUDGE_MODEL."
        )
    if not _is_address(_read("URL")):
        raise UserError(
            "CAPTIONJURY_JUDGE_URL must look like https://HOST/v1, with no user name or password."
        )
    # The HTTP client would refuse such a header with a message that quotes it.
    if not _PRINTABLE.fullmatch(_read("KEY")):
        raise UserError("CAPTIONJURY_JUDGE_KEY has a space, or a character that no header can carry.")
    return Endpoint(
        url=_read("URL"),
        key=_read("KEY"),
        model=_read("MODEL"),
        timeout=_number("TIMEOUT", 180, 0.1, 3600),
        retries=int(_number("RETRIES", 4, 0, 20)),
        per_minute=_number("PER_MINUTE", 60, 0.1, 10**6),
        max_calls=max_calls(),
        concurrency=int(_number("CONCURRENCY", 4, 1, 64)),
        max_tokens=int(_number("MAX_TOKENS", 32_768, 16, 10**6)),
        extra=_extra(),
    )


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        whole = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return False
    return bool(whole and "@" not in url.netloc and _PRINTABLE.fullmatch(text))
