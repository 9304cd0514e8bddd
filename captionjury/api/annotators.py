"""The annotators' two calls are plain Django views, for speed, so the schema learns of them here."""

from typing import Any

from annotation.task_types import TASKS
from captionjury.api.schema import TOO_MANY, error_replies, json_body

Shape = dict[str, Any]
_TEXT, _WHOLE, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_MILLISECONDS = {"type": "number", "minimum": 0}
_VALUE = {"oneOf": [{"type": "number"}, {"type": "string", "enum": ["left", "right", "tie"]}]}


def _object(required: Shape, **optional: Shape) -> Shape:
    return {"type": "object", "properties": required | optional} | (
        {"required": [*required]} if required else {}
    )


def _list(items: Shape) -> Shape:
    return {"type": "array", "items": items}


def _by_criterion(value: Shape) -> Shape:
    return {"type": "object", "additionalProperties": value, "description": "By criterion."}


_JOIN = _object(
    {"invite": _TEXT | {"description": "The last part of the invitation link."}, "consent": _FLAG},
    name=_TEXT,
    simulated=_FLAG | {"description": "True for a script that stands in for a person."},
    participant=_TEXT | {"description": "The person's id on a crowd platform."},
    submission=_TEXT | {"description": "The platform's id for their run."},
)
_ANSWER = _object(
    {"ticket": _TEXT},
    values=_by_criterion(_VALUE),
    problem=_TEXT | {"description": "In place of values, for a question that cannot be answered."},
    revision=_WHOLE | {"description": "1 or more to change an earlier answer."},
    ms=_MILLISECONDS,
    hidden_ms=_MILLISECONDS,
)
_QUESTION = _object(
    {
        "ticket": _TEXT,
        "task": _TEXT | {"enum": [*TASKS]},
        "criteria": _list(_TEXT),
        "sides": _list(_object({"image": _TEXT, "caption": _TEXT}, context=_TEXT)),
    },
    practice=_object({"expected": _by_criterion(_list(_VALUE)), "feedback": _TEXT}),
)
_HAND = _object(
    {
        "saved": _list(_TEXT),
        "rejected": _list(_object({"ticket": _TEXT | {"nullable": True}, "reason": _TEXT})),
        "state": _TEXT | {"enum": ["open", "waiting", "paused", "done"]},
        "progress": _object({"answered": _WHOLE, "of": _WHOLE}),
        "questions": _list(_QUESTION),
    },
    completion=_object({"code": _TEXT, "url": _TEXT}),
)


def _call(name: str, text: str, sent: Shape, reply: Shape, errors: dict[int, str]) -> Shape:
    return {
        "operationId": name,
        "description": text,
        "tags": ["annotators"],
        "requestBody": {"required": True, **json_body(sent)},
        "responses": {
            "200": {"description": "Done.", **json_body(reply)},
            **error_replies(errors | {429: TOO_MANY}),
        },
    }


def describe_annotators_calls(result: Shape, **_: Any) -> Shape:
    refusals = {
        400: "No consent, or another mistake.",
        403: "The study is closed.",
        404: "No such invitation.",
    }
    join = _call("join", "Join a study as an annotator.", _JOIN, _object({"token": _TEXT}), refusals)
    answer = _call(
        "next",
        "Save answers, and get the next questions.",
        _object({}, answers=_list(_ANSWER) | {"maxItems": 500}),
        _HAND,
        {400: "The body is not a list of answers.", 401: "The token is missing or unknown."},
    )
    result["paths"]["/api/v1/join"] = {"post": join}
    result["paths"]["/api/v1/next"] = {"post": answer | {"security": [{"annotatorToken": []}]}}
    scheme = {"type": "http", "scheme": "bearer", "description": "From /api/v1/join."}
    result["components"]["securitySchemes"]["annotatorToken"] = scheme
    return result
