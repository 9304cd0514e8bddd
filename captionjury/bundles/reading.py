"""Open a bundle that nobody vouches for. Entries are read in place, so no name in it reaches the disk."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from annotation.images.storage import MAX_BYTES as MAX_IMAGE_BYTES
from captionjury.bundles.records import FORMAT, MANIFEST, TABLES, Manifest, Record, Tables, table_path
from jobs.errors import UserError

MB = 1024**2
MAX_UNPACKED, MAX_TABLE, MAX_LINE = 8192 * MB, 512 * MB, 4 * MB
MAX_ROWS = 2_000_000
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
# PostgreSQL cannot store this character.
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)

R = TypeVar("R", bound=Record)


class Bundle:
    def __init__(self, file: Path | IO[bytes]) -> None:
        try:
            self.zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise UserError("A bundle is a zip file. This is not one, or it was cut short.") from None
        entries = {each.filename.replace("\\", "/"): each for each in self.zip.infolist()}
        if unsafe := next(filter(_ESCAPES.search, entries), None):
            raise UserError(f"The bundle has a file that points outside its folder: {unsafe[:200]!r}.")
        if sum(each.file_size for each in entries.values()) > MAX_UNPACKED:
            raise UserError(f"The bundle unpacks to more than the limit of {MAX_UNPACKED // MB:,} MB.")
        # Whoever fills in the data card zips the bundle again, often with its folder.
        manifests = [name for name in entries if name.rpartition("/")[2] == MANIFEST]
        if not manifests:
            raise UserError(f"This zip file is not a Caption Jury bundle: it has no {MANIFEST}.")
        folder = min(manifests, key=len).removesuffix(MANIFEST)
        self.entries = {
            name.removeprefix(folder): x for name, x in entries.items() if name.startswith(folder)
        }
        self.manifest = self._manifest()

    @contextmanager
    def _open(self, path: str, limit: int) -> Iterator[IO[bytes]]:
        if (entry := self.entries.get(path)) is None:
            raise UserError(f"The bundle has no file {path[:200]!r}.")
        if entry.file_size > limit:
            raise UserError(f"The bundle's {path} is larger than the limit of {limit // MB:,} MB.")
        # With other methods, zipfile puts no bound on what one read unpacks.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"The bundle's {path} has an unusual compression. Zip it again with Deflate.")
        try:
            with self.zip.open(entry) as file:
                yield file
        except _DAMAGE:
            raise UserError(f"The bundle's {path} is damaged or encrypted.") from None

    def _manifest(self) -> Manifest:
        with self._open(MANIFEST, MAX_LINE) as file:
            raw = file.read(MAX_LINE)
            stated = json.loads(raw)
        # Before anything else, which a newer format may have changed.
        if isinstance(stated, dict) and isinstance(version := stated.get("format"), int) and version > FORMAT:
            raise UserError(
                f"This bundle has format {version}, and this Caption Jury reads up to {FORMAT}. Upgrade to read it."
            )
        return _parse(Manifest, raw, MANIFEST)

    def tables(self) -> Tables:
        if sum(self.manifest.rows.get(name, 0) for name in TABLES) > MAX_ROWS:
            raise UserError(f"The bundle has more than the limit of {MAX_ROWS:,} rows.")
        return Tables(**{name: self._table(name) for name in TABLES})

    def _table(self, name: str) -> list[Any]:
        path, stated = table_path(name), self.manifest.rows.get(name, 0)
        rows: list[Record] = []
        with self._open(path, MAX_TABLE) as file:
            while len(rows) <= stated and (line := file.readline(MAX_LINE + 1)):
                place = f"{path}, row {len(rows) + 1}"
                if len(line) > MAX_LINE:
                    raise UserError(f"The bundle's {place}, is longer than the limit of {MAX_LINE // MB} MB.")
                rows.append(_parse(TABLES[name], line, place))
        if len(rows) != stated:
            raise UserError(f"The bundle's {path} does not have the {stated:,} rows that {MANIFEST} states.")
        return rows

    def image(self, path: str) -> bytes:
        with self._open(path, MAX_IMAGE_BYTES) as file:
            return file.read(MAX_IMAGE_BYTES)


def _parse(record: type[R], raw: bytes, place: str) -> R:
    if _NUL.search(raw):
        raise UserError(f"The bundle's {place}: a NUL character is not text.")
    try:
        return record.model_validate_json(raw)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ", ".join([place, *map(str, problem["loc"][:1])])
        raise UserError(f"The bundle's {where}: {problem['msg']}.") from None
