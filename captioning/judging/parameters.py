"""What a request asks for beside its prompt. Servers differ in what they take, and only their errors tell."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from captioning.judging.replies import Fault, Reply

FIRST_LIMIT, GROWTH = 4096, 4
#: What to try when one is refused. `max_tokens` goes first, since some servers ignore the newer name in silence.
_NEXT_LIMIT_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": ""}
_NEXT_FORMAT = {"json_schema": "json_object", "json_object": ""}
_NAMED = re.compile(
    r"(?P<temperature>temperature)"
    r"|(?P<limit>max[_ ]?(?:completion|output|new)?[_ ]?tokens)"
    r"|(?P<format>response[_ .]?(?:format|schema|mime)|json[_ ]?(?:schema|object|mode|output)"
    r"|structured.output|guided.(?:json|decoding))",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"\b(?:param(?:eter)?s?|arguments?|fields?|extra inputs)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Parameters:
    limit: int
    limit_name: str = "max_tokens"
    format: str = "json_schema"
    has_temperature: bool = True

    def summary(self) -> dict[str, Any]:
        """Give each parameter that is sent, with only the type of the response format."""
        sent: dict[str, Any] = {"temperature": 0} if self.has_temperature else {}
        if self.limit_name:
            sent[self.limit_name] = self.limit
        if self.format:
            sent["response_format"] = {"type": self.format}
        return sent

    def for_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        sent = self.summary()
        if self.format == "json_schema":
            sent["response_format"]["json_schema"] = {"name": "verdict", "strict": True, "schema": schema}
        return sent

    def after(self, reply: Reply, highest_limit: int) -> Self:
        """Return the parameters to try after this reply. They are the same if no change would help."""
        if reply.fault is Fault.CUT_OFF and self.limit_name:
            return replace(self, limit=min(self.limit * GROWTH, highest_limit))
        # llama.cpp has answered a parameter that it lacks with a 500.
        if reply.fault not in (Fault.REJECTED, Fault.PASSING) or reply.is_rate_limit:
            return self
        for match in _NAMED.finditer(f"{reply.parameter} {reply.cause}"):
            if (changed := self._without(match.lastgroup)) != self:
                return changed
        if reply.fault is Fault.PASSING:
            return self
        # vLLM wants the prompt and the limit together to fit its context, and names the limit only by its value.
        if self.limit_name and re.search(rf"\b{self.limit}\b", reply.cause):
            return replace(self, limit_name="")
        if not reply.parameter and _UNNAMED.search(reply.cause):
            return replace(self, limit_name="", format="", has_temperature=False)
        return self

    def _without(self, refused: str | None) -> Self:
        if refused == "temperature":
            return replace(self, has_temperature=False)
        if refused == "limit":
            return replace(self, limit_name=_NEXT_LIMIT_NAME.get(self.limit_name, ""))
        return replace(self, format=_NEXT_FORMAT.get(self.format, ""))
