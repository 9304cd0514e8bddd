"""Read what an OpenAI-compatible endpoint sent: the text or why there is none, and the tokens that it took."""

import json
import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from captioning.core.verdicts import begins_with_object
from captioning.judging.hiding import shown

_PASSING = (408, 409, 425, 429)
_ABOUT_THE_REQUEST = (400, 413, 422)
#: The status that an error's code or type stands for. It is all that an error inside a 200 has.
_STATUSES = {
    "insufficient_quota": 402,
    "invalid_api_key": 401,
    "authentication_error": 401,
    "permission_error": 403,
    "model_not_found": 404,
    "not_found_error": 404,
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "content_filter": 400,
    "context_length_exceeded": 400,
    "invalid_request_error": 400,
}
_ADVICE = {
    401: "Check CAPTIONJURY_JUDGE_KEY.",
    402: "Add credit with the provider, then run the judge again to resume.",
    403: "Check CAPTIONJURY_JUDGE_KEY.",
}
_BROKEN_OFF = ("error", "aborted", "insufficient_system_resource")
_MOST_TOKENS = 10**8


class Fault(Enum):
    #: The same request may do later.
    PASSING = auto()
    #: No request will do until an admin acts.
    FINAL = auto()
    #: The server would not take this request.
    REJECTED = auto()
    #: The model or a filter declined, or wrote nothing.
    DECLINED = auto()
    #: The reply reached the limit on tokens.
    CUT_OFF = auto()
    #: The body is no chat completion. It may be paid for.
    GARBLED = auto()


class Tokens(NamedTuple):
    """Each is None if the server did not say. Reasoning is a part of completion."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None


@dataclass(frozen=True)
class Reply:
    text: str = ""
    fault: Fault | None = None
    #: The fault in words, with the key hidden.
    cause: str = ""
    advice: str = ""
    #: An error's own words. They may hold the key, so they are only for finding what it blames.
    message: str = field(default="", repr=False)
    #: The parameter that the error blames, if it has a field for that.
    parameter: str = ""
    #: The seconds that the server asks to be left alone.
    wait: float = 0
    is_rate_limit: bool = False
    tokens: Tokens = field(default_factory=Tokens)


def read_reply(status: int, content: bytes) -> Reply:
    text = content.decode("utf-8-sig", errors="replace")
    body = _json(text)
    # Gemini wraps an error in a list.
    body = body[0] if isinstance(body, list) and body else body
    if status != 200:
        return _error(status, _field(body, "error") or body or _without_tags(text))
    return replace(_completion(body, text), tokens=_tokens(_field(body, "usage")))


def _completion(body: Any, text: str) -> Reply:
    choices = _field(body, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if error := _field(body, "error") or _field(choice, "error"):
        return _error(200, error)
    if _field(body, "object") == "error":
        return _error(200, body)
    if not isinstance(choice, dict):
        return Reply(_without_tags(text), Fault.GARBLED, "the body is no chat completion")
    message, ending = choice.get("message"), choice.get("finish_reason")
    content = _field(message, "content")
    written = content if isinstance(content, str) else _parts(content, "text")
    if refusal := _field(message, "refusal") or _parts(content, "refusal"):
        return Reply(written, Fault.DECLINED, shown(f"the model declined: {refusal}"))
    if ending in ("content_filter", "refusal"):
        return Reply(written, Fault.DECLINED, f"the provider withheld the reply (finish_reason {ending})")
    if ending in _BROKEN_OFF:
        return Reply(written, Fault.PASSING, f"the provider broke off (finish_reason {ending})")
    if ending == "length" and not begins_with_object(written):
        return Reply(written, Fault.CUT_OFF, "the reply ran out of tokens (finish_reason length)")
    if not written.strip():
        return Reply("", Fault.DECLINED, "the reply's content was empty")
    return Reply(written)


def _parts(content: Any, kind: str) -> str:
    """Join the parts of one kind, from content that came as a list. Thinking is a kind of its own."""
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str) and kind == "text":
            texts.append(part)
        elif _field(part, "type") in (kind, f"output_{kind}", None) and not _field(part, "thought"):
            texts.append(_field(part, kind))
    return "".join(each for each in texts if isinstance(each, str))


def _error(status: int, error: Any) -> Reply:
    names = [name for key in ("code", "type") if (name := _field(error, key))]
    cause = f"HTTP {status}" + (" with an error" if status == 200 else "")
    if message := _message(error):
        cause += f": {message}"
    if names and isinstance(names[0], str):
        cause += f" ({names[0]})"
    meant = _meant_status(status, [*map(str, names)])
    delay = re.search(r"retryDelay\W+(\d{1,9})", str(_field(error, "details")))
    reply = Reply(
        cause=shown(cause),
        message=message,
        parameter=str(_field(error, "param") or ""),
        wait=int(delay[1]) + 1 if delay else 0,
        is_rate_limit=meant == 429,
    )
    if meant >= 500 or meant in _PASSING:
        return replace(reply, fault=Fault.PASSING)
    if meant in _ABOUT_THE_REQUEST:
        return replace(reply, fault=Fault.REJECTED)
    if meant == 403 and re.search("flagged|moderation|guardrail", cause, re.IGNORECASE):
        return replace(reply, fault=Fault.DECLINED)
    advice = _ADVICE.get(meant, "Check CAPTIONJURY_JUDGE_URL and CAPTIONJURY_JUDGE_MODEL.")
    if 300 <= meant < 400:
        advice = "It redirects, which is not followed. Check CAPTIONJURY_JUDGE_URL."
    return replace(reply, fault=Fault.FINAL, advice=advice)


def _meant_status(status: int, names: list[str]) -> int:
    """Return the status to act on. OpenAI sends 429 for an empty account too, and OpenRouter sends errors as 200."""
    if "insufficient_quota" in names:
        return _STATUSES["insufficient_quota"]
    if status != 200:
        return status
    for name in names:
        if re.fullmatch("[45][0-9][0-9]", name):
            return int(name)
        if name in _STATUSES:
            return _STATUSES[name]
    return 500


def _message(error: Any) -> str:
    message = _field(error, "message") or _field(error, "detail") or error
    # OpenRouter keeps its provider's own words here.
    said = filter(None, [message, _field(_field(error, "metadata"), "raw")])
    texts = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in said)
    return " ".join(" ".join(texts).split())


def _tokens(usage: Any) -> Tokens:
    prompt, completion, total = (
        _count(usage, f"{name}_tokens") for name in ("prompt", "completion", "total")
    )
    details = _field(usage, "completion_tokens_details")
    reasoning = _count(details or usage, "reasoning_tokens")
    # Gemini counts thinking in the total alone.
    if prompt is not None and total is not None and (rest := total - prompt - (completion or 0)) > 0:
        return Tokens(prompt, total - prompt, reasoning if completion is None else reasoning or rest)
    return Tokens(prompt, completion, reasoning)


def _count(usage: Any, name: str) -> int | None:
    count = _field(usage, name)
    return count if type(count) is int and 0 <= count <= _MOST_TOKENS else None


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _without_tags(text: str) -> str:
    """Leave the words of a page, such as a gateway sends."""
    return " ".join(re.sub(r"<(?:style|script)\b[^<>]*>[^<]*|<[^<>]*>", " ", text).split())
