"""The files in Django's storage, which may be the data folder or an object store."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection

from captioning.tuning.pruning import PROMPTS
from jobs.broker import broker_file
from jobs.disk import replacing
from jobs.errors import UserError

CHUNK = 1024**2
#: Folders that an admin may keep in the data folder.
LEFT_OUT = ("backups", "huggingface", "lost+found")


def belongs(name: str) -> bool:
    """Say whether a name is a stored file's. Those lie in folders: the top holds the database, key and locks."""
    parts = name.split("/")
    return (
        len(parts) > 1
        and parts[0] not in LEFT_OUT
        and all(part and not part.startswith(".") for part in parts)
        and name.isprintable()
        and "\\" not in name
        and not PureWindowsPath(name).drive
    )


def local_root() -> Path | None:
    return Path(default_storage.location) if isinstance(default_storage, FileSystemStorage) else None


def is_database(name: str) -> bool:
    """Say whether a name is SQLite's database or the broker, which an admin may keep in a folder."""
    if not (root := local_root()):
        return False
    live = [broker_file()]
    if connection.vendor == "sqlite":
        live.append(connection.settings_dict["NAME"])
    path = (root / re.sub(r"-(wal|shm|journal)$", "", name)).resolve()
    return any(path == Path(each).resolve() for each in live if each)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # each storage raises its own kinds
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"The storage failed at {name or 'its top folder'}: {reason}.") from error


def _listing(folder: str) -> tuple[list[str], list[str]]:
    with _reported(folder):
        try:
            return default_storage.listdir(folder)
        except FileNotFoundError:
            return [], []


def folders() -> list[str]:
    return sorted(folder for folder in _listing("")[0] if belongs(f"{folder}/file"))


def walk(folder: str) -> Iterator[str]:
    """List the files in and below a folder, less tuning's cache, which is large and is made again as needed."""
    if folder == PROMPTS:
        return
    inner, names = _listing(folder)
    # Backwards, an image's display copy comes before the original that vouches for it.
    paths = (f"{folder}/{name}" for name in sorted(names, reverse=True))
    yield from (path for path in paths if belongs(path) and not is_database(path))
    for name in sorted(inner):
        yield from walk(f"{folder}/{name}")


def read(name: str) -> Iterator[bytes] | None:
    """Read the file in chunks, or return None if it has gone."""

    def chunks() -> Iterator[bytes]:
        with _reported(name), default_storage.open(name) as file:
            while chunk := file.read(CHUNK):
                yield chunk

    # An object store finds out at the first read, and has the whole file after it.
    rest = chunks()
    try:
        return chain([next(rest, b"")], rest)
    except UserError:
        with _reported(name):
            if not default_storage.exists(name):
                return None
        raise


def digest(name: str) -> str | None:
    if (chunks := read(name)) is None:
        return None
    found = hashlib.sha256()
    for chunk in chunks:
        found.update(chunk)
    return found.hexdigest()


def put(name: str, source: IO[bytes], size: int) -> None:
    with _reported(name):
        if local_root():
            # `save` would leave half a file under the real name if it were killed.
            path = Path(default_storage.path(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as output:
                Path(output.name).chmod(0o644)
                shutil.copyfileobj(source, output, CHUNK)
            return
        if default_storage.get_available_name(name) != name:
            default_storage.delete(name)
        content = File(source, name)
        content.size = size
        if (saved := default_storage.save(name, content)) != name:
            raise UserError(f"The storage renamed {name} to {saved}.")
