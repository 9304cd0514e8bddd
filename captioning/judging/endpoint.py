"""An OpenAI-compatible endpoint. No message here quotes the server or the address, which may hold the key."""

import base64
import io
import json
import logging
import random
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx2
from PIL.Image import Image

from captioning.core.verdicts import Prompt, Refused
from captioning.judging.options import Endpoint
from jobs.errors import UserError

FIRST_WAIT, LONGEST_BACKOFF, LONGEST_WAIT = 1.0, 60.0, 600.0
MOST_BYTES, MOST_TOKENS, IMAGE_SIDE = 1024**2, 300, 768
_PASSING = (408, 409, 425, 429)
_ABOUT_THE_QUESTION = (400, 413, 422)

# It would log each request's address.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class EndpointJudge:
    def __init__(self, endpoint: Endpoint, spend: Callable[[], None], pause: Callable[[float], None]) -> None:
        """Call `spend` before every request, retries too, and `pause` to wait. Either may raise, to stop."""
        self.endpoint, self._spend, self._pause = endpoint, spend, pause
        self._next_at = 0.0
        self._tls = ssl.create_default_context()

    def wait(self) -> None:
        """Wait until the next request may go."""
        self._pause(self._next_at - time.monotonic())

    def ask(self, prompt: Prompt) -> str:
        body = self._body(prompt)
        for attempt in range(self.endpoint.retries + 1):
            self.wait()
            self._spend()
            self._next_at = time.monotonic() + 60 / self.endpoint.per_minute
            try:
                status, retry_after, content = self._post(body)
            except (TimeoutError, httpx2.TimeoutException):
                fault, wait = "it timed out", 0.0
            except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
                fault, wait = f"no reply came ({type(error).__name__})", 0.0
            else:
                if status == 200:
                    return _message(content)
                _raise_if_final(status)
                fault, wait = f"it answered HTTP {status}", _seconds(retry_after)
            if wait > LONGEST_WAIT:
                raise UserError(f"The endpoint asks for a wait of {wait:,.0f} s. Run the judge again later.")
            backoff = min(FIRST_WAIT * 2**attempt, LONGEST_BACKOFF) * random.uniform(1, 1.25)
            self._next_at = max(self._next_at, time.monotonic() + max(wait, backoff))
        raise UserError(
            f"The endpoint failed {self.endpoint.retries + 1} times; the last time, {fault}. "
            "Run the judge again to resume."
        )

    def _body(self, prompt: Prompt) -> bytes:
        texts = [each for each in prompt.parts if isinstance(each, str)]
        # Servers of text-only models may not take a list of parts.
        content = "".join(texts) if len(texts) == len(prompt.parts) else [*map(_part, prompt.parts)]
        asked = {"model": self.endpoint.model, "messages": [{"role": "user", "content": content}]}
        return json.dumps(asked | {"temperature": 0, "max_tokens": MOST_TOKENS}).encode()

    def _post(self, body: bytes) -> tuple[int, str, bytes]:
        """Send one request through no proxy and no redirect, so that the key goes to the one address."""
        base, key, timeout = urlsplit(self.endpoint.url), self.endpoint.key, self.endpoint.timeout
        url = base._replace(path=f"{base.path.rstrip('/')}/chat/completions").geturl()
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        deadline = time.monotonic() + timeout
        with httpx2.stream(
            "POST", url, content=body, headers=headers, timeout=timeout, verify=self._tls, trust_env=False
        ) as response:
            content = _read(response, deadline) if response.status_code == 200 else b""
            return response.status_code, response.headers.get("Retry-After", ""), content


def _read(response: httpx2.Response, deadline: float) -> bytes:
    """Read the body, or as much as came before a hang-up. The library's timeout starts again with every byte."""
    content = b""
    with suppress(httpx2.RemoteProtocolError):
        for piece in response.iter_raw():
            content += piece
            if len(content) >= MOST_BYTES or str(len(content)) == response.headers.get("Content-Length"):
                break
            if time.monotonic() > deadline:
                raise TimeoutError
    return content


def _raise_if_final(status: int) -> None:
    if status in _ABOUT_THE_QUESTION:
        raise Refused(f"HTTP {status}")
    if 300 <= status < 400:
        raise UserError("The endpoint redirects, which is not followed. Check CAPTIONJURY_JUDGE_URL.")
    if status < 500 and status not in _PASSING:
        names = "KEY" if status in (401, 403) else "URL and CAPTIONJURY_JUDGE_MODEL"
        raise UserError(f"The endpoint answered HTTP {status}. Check CAPTIONJURY_JUDGE_{names}.")


def _part(part: str | Image) -> dict[str, object]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    picture, buffer = part.convert("RGB"), io.BytesIO()
    picture.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    picture.info.clear()
    picture.save(buffer, "JPEG", quality=90)
    address = f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": address}}


def _message(content: bytes) -> str:
    """Return the reply's text, or "" if the body is no chat completion. It may be paid for, so it is not retried."""
    try:
        text = json.loads(content)["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return text if isinstance(text, str) else ""


def _seconds(retry_after: str) -> float:
    """Parse Retry-After, which is a number of seconds or a date."""
    try:
        if retry_after.replace(".", "", 1).isdigit():
            return float(retry_after)
        moment = parsedate_to_datetime(retry_after)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0
