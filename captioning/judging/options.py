"""The judges that the admin allows. They are read from the environment, and never kept in settings or rows."""

import math
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from jobs.errors import UserError

ENDPOINT = "endpoint"
REFERENCES, IMAGE = "references", "image"
ANSWERED, LISTED = "answered", "listed"
SMALL_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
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
    names = [name.strip() for name in (_read("LOCAL_MODELS") or SMALL_MODEL).split(",")]
    return [name for name in names if name not in ("", "none", ENDPOINT)]


def endpoint_model() -> str:
    """Name the endpoint's model, or return "" if there is no endpoint."""
    return _read("MODEL") if _read("URL") else ""


def max_calls() -> int:
    return int(_number("MAX_CALLS", 1000, 0, 10**9))


def without_key(text: str) -> str:
    """Hide the key in what a server sent, which may repeat its request."""
    return text.replace(key, "[hidden]") if (key := _read("KEY")) else text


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
        timeout=_number("TIMEOUT", 60, 0.1, 3600),
        retries=int(_number("RETRIES", 4, 0, 20)),
        per_minute=_number("PER_MINUTE", 60, 0.1, 10**6),
        max_calls=max_calls(),
    )


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        whole = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return False
    return bool(whole and "@" not in url.netloc and _PRINTABLE.fullmatch(text))
