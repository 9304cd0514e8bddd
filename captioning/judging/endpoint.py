"""One request to an OpenAI-compatible endpoint. It touches no database, so that it can run in any thread."""

import base64
import io
import json
import logging
import ssl
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx2
from PIL.Image import Image

from captioning.core.verdicts import Prompt
from captioning.judging.hiding import shown
from captioning.judging.options import Endpoint
from captioning.judging.parameters import Parameters
from captioning.judging.replies import Fault, Reply, read_reply

MOST_BYTES, IMAGE_SIDE = 4 * 1024**2, 768

# It would log each request's address.
logging.getLogger("httpx2").setLevel(logging.WARNING)


def request_body(endpoint: Endpoint, prompt: Prompt, parameters: Parameters) -> bytes:
    texts = [each for each in prompt.parts if isinstance(each, str)]
    # Servers of text-only models may not take a list of parts.
    content = "".join(texts) if len(texts) == len(prompt.parts) else [*map(_part, prompt.parts)]
    asked = {"model": endpoint.model, "messages": [{"role": "user", "content": content}]}
    return json.dumps(asked | endpoint.with_extra(parameters.for_schema(prompt.schema))).encode()


def post(endpoint: Endpoint, tls: ssl.SSLContext, body: bytes) -> Reply:
    """Send one request through no proxy and no redirect, so that the key goes to the one address."""
    base, timeout = urlsplit(endpoint.url), endpoint.timeout
    url = base._replace(path=f"{base.path.rstrip('/')}/chat/completions").geturl()
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    deadline = time.monotonic() + timeout
    try:
        with httpx2.stream(
            "POST", url, content=body, headers=headers, timeout=timeout, verify=tls, trust_env=False
        ) as response:
            reply = read_reply(response.status_code, _read(response, deadline))
    except (TimeoutError, httpx2.TimeoutException):
        cause = f"it timed out after {timeout:g} s (CAPTIONJURY_JUDGE_TIMEOUT)"
        return Reply(fault=Fault.PASSING, cause=cause)
    except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Reply(fault=Fault.PASSING, cause=shown(f"no reply came ({type(error).__name__}: {error})"))
    return replace(reply, wait=max(reply.wait, _asked_wait(response.headers)))


def _read(response: httpx2.Response, deadline: float) -> bytes:
    """Read the body, or as much as came before a hang-up. The library's timeout starts again with every byte."""
    content = bytearray()
    with suppress(httpx2.RemoteProtocolError):
        for piece in response.iter_raw():
            content += piece
            if len(content) >= MOST_BYTES or str(len(content)) == response.headers.get("Content-Length"):
                break
            if time.monotonic() > deadline:
                raise TimeoutError
    return bytes(content)


def _part(part: str | Image) -> dict[str, object]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    picture, buffer = part.convert("RGB"), io.BytesIO()
    picture.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
    picture.info.clear()
    picture.save(buffer, "JPEG", quality=90)
    address = f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": address}}


def _asked_wait(headers: httpx2.Headers) -> float:
    return _seconds(headers.get("Retry-After-Ms", "")) / 1000 or _seconds(headers.get("Retry-After", ""))


def _seconds(retry_after: str) -> float:
    """Parse Retry-After, which is a number of seconds or a date."""
    try:
        if retry_after.replace(".", "", 1).isdigit():
            return float(retry_after)
        moment = parsedate_to_datetime(retry_after)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0
