"""Uploads that wait outside any study: for the user to check their columns, or for their import."""

import secrets
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.core import signing
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.utils import timezone

from annotation.files.texts import TextEncoding
from jobs.errors import UserError
from jobs.models import Job

FOLDER = "held"
KEPT_FOR = timedelta(hours=24)
_SWEEP_SECONDS = 600
_next_sweep = 0.0


@dataclass(frozen=True)
class PendingUpload:
    what: str
    name: str
    table: str
    images: str
    annotations: str
    encoding: str = ""

    @property
    def files(self) -> list[str]:
        return [path for path in (self.table, self.images, self.annotations) if path]

    def sign(self, owner: str) -> str:
        return signing.dumps(asdict(self), salt=f"held:{owner}")

    def discard(self) -> None:
        for path in {*self.files} - _in_use():
            default_storage.delete(path)


def save_upload(
    what: str, file: File, images: File | None = None, annotations: File | None = None, encoding: str = ""
) -> PendingUpload:
    """Store the files until they are imported, discarded or swept away."""
    TextEncoding(encoding)  # refuses an unknown name while the user is still there to mend it

    def save(each: File | None) -> str:
        return default_storage.save(f"{FOLDER}/{secrets.token_hex(16)}", each) if each else ""

    return PendingUpload(what, file.name or "table", save(file), save(images), save(annotations), encoding)


def recall(signed: str, owner: str) -> PendingUpload:
    with suppress(signing.BadSignature):
        upload = PendingUpload(**signing.loads(signed, salt=f"held:{owner}", max_age=KEPT_FOR))
        if all(map(default_storage.exists, upload.files)):
            return upload
    raise UserError("That upload was imported, was discarded or is over a day old. Choose the file again.")


def _in_use() -> set[str]:
    waiting = Job.objects.filter(kind="import", state__in=Job.ACTIVE).values_list("arguments", flat=True)
    return {value for arguments in waiting for value in arguments.values() if isinstance(value, str)}


def sweep() -> None:
    """Remove what was abandoned."""
    with suppress(FileNotFoundError):
        paths = {f"{FOLDER}/{name}" for name in default_storage.listdir(FOLDER)[1]}
        for path in paths - _in_use():
            if default_storage.get_modified_time(path) < timezone.now() - KEPT_FOR:
                default_storage.delete(path)


def sweep_now_and_then(**_: Any) -> None:
    global _next_sweep
    if time.monotonic() >= _next_sweep:
        _next_sweep = time.monotonic() + _SWEEP_SECONDS
        sweep()
