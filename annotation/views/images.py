"""Serve an image to whoever has its signed address."""

import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotModified
from django.urls import reverse

from annotation.images import storage

BUCKET_READS, BUCKET_WAIT_SECONDS = 4, 1.0
_KEPT_FOR_GOOD = {
    "Cache-Control": "private, max-age=31536000, immutable",
    "X-Content-Type-Options": "nosniff",
}


def _headers(digest: str) -> dict[str, str]:
    return {**_KEPT_FOR_GOOD, "ETag": f'"{digest}"'}


def _read(path: str) -> bytes:
    """Read a display copy whole. It is small, and one write costs less than a stream of them."""
    with default_storage.open(path) as file:
        return file.read()


class _BucketReads:
    """A bucket that hangs must leave threads to save answers."""

    def __init__(self) -> None:
        self._turns, self._last_began = threading.BoundedSemaphore(BUCKET_READS), 0.0

    def read(self, path: str) -> bytes | None:
        """Read a file, or return None if too many reads are under way."""
        # Waiting holds a thread too, so nobody waits behind reads that are all overdue.
        wait = max(0, self._last_began + BUCKET_WAIT_SECONDS - time.monotonic())
        if not self._turns.acquire(timeout=wait):
            return None
        try:
            self._last_began = time.monotonic()
            return _read(path)
        finally:
            self._turns.release()


_bucket = _BucketReads()


def image(request: HttpRequest, signed: str) -> HttpResponse:
    try:
        digest = storage.signed_digest(signed)
        headers = _headers(digest)
        # Some browsers ask again at a reload. An address always shows the same picture, so no file is read.
        if headers["ETag"] in request.META.get("HTTP_IF_NONE_MATCH", ""):
            return HttpResponseNotModified(headers=headers)
        path = storage.display_path(digest)
        content = _bucket.read(path) if settings.S3_BUCKET else _read(path)
    except (BadSignature, FileNotFoundError):
        raise Http404 from None
    if content is None:
        return HttpResponse(status=503, headers={"Retry-After": "1", "Cache-Control": "no-store"})
    return HttpResponse(content, content_type="image/jpeg", headers=headers)


def images_first(application: WSGIApplication) -> WSGIApplication:
    """Send images from the data folder without entering Django. Any other case is left to the view `image`."""
    if settings.S3_BUCKET:
        return application
    prefix = reverse("image", args=["-"]).removesuffix("-")

    @lru_cache(maxsize=20_000)
    def locate(address: str) -> tuple[Path, dict[str, str]]:
        digest = storage.signed_digest(address.removeprefix(prefix))
        path = Path(default_storage.path(storage.display_path(digest)))
        return path, {**_headers(digest), "Content-Type": "image/jpeg"}

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_plain_get = environ["REQUEST_METHOD"] == "GET" and "HTTP_IF_NONE_MATCH" not in environ
        if not (is_plain_get and environ["PATH_INFO"].startswith(prefix)):
            return application(environ, start_response)
        try:
            path, headers = locate(environ["PATH_INFO"])
            content = path.read_bytes()
        except (BadSignature, OSError):
            return application(environ, start_response)
        start_response("200 OK", [*headers.items(), ("Content-Length", str(len(content)))])
        return [content]

    return respond
