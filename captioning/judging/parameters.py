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
        for name in _blamed(reply):
            if (changed := self._without(name)) != self:
                return changed
        # vLLM wants the prompt and the limit together to fit its context, and names the limit only by its value.
        if reply.fault is Fault.REJECTED and re.search(rf"\b{self.limit}\b", reply.message):
            return replace(self, limit_name="")
        return self

    def guess_after(self, reply: Reply) -> Self:
        """Leave out one more parameter, if this error could be about one that it does not name."""
        if reply.fault is not Fault.REJECTED or reply.parameter or not reply.message:
            return self
        if self.format:
            return replace(self, format="")
        return replace(self, has_temperature=False) if self.has_temperature else replace(self, limit_name="")

    def _without(self, refused: str | None) -> Self:
        if refused == "temperature":
            return replace(self, has_temperature=False)
        if refused == "limit":
            return replace(self, limit_name=_NEXT_LIMIT_NAME.get(self.limit_name, ""))
        return replace(self, format=_NEXT_FORMAT.get(self.format, ""))


def _blamed(reply: Reply) -> list[str | None]:
    """List the groups of `_NAMED` that an error names, whatever its status: llama.cpp has used a 500 for this."""
    if reply.is_rate_limit:
        return []
    named = [match.lastgroup for match in _NAMED.finditer(f"{reply.parameter} {reply.message}")]
    # An account with too little credit is told to ask for fewer tokens, and having no limit would not help.
    return [name for name in named if not (name == "limit" and reply.fault is Fault.FINAL)]
