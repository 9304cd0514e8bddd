"""Open a backup, and check all of it before anything is changed."""

import hashlib
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from captionjury.backups import files, rows, schema
from captionjury.backups.manifest import FILES, FORMAT, KIND, MANIFEST, SECRET_KEY, Manifest, table_member
from jobs.errors import UserError
from jobs.kinds import Progress

# All that zipfile raises for one wrong byte or another. Pydantic's and json's errors are ValueErrors.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_DAMAGE = (*_BAD_ZIP, EOFError, OSError, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Backup:
    archive: zipfile.ZipFile
    manifest: Manifest
    secret_key: str


def is_backup(path: Path) -> bool:
    if path.is_file():
        with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    return False


@contextmanager
def open_backup(path: Path, progress: Progress) -> Iterator[Backup]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise UserError(f"{path} is not a Caption Jury backup, or was cut short.") from None
        try:
            manifest = _manifest(archive, path)
            _check_names(archive, manifest)
            _check_contents(archive, manifest, progress)
            if not (key := archive.read(SECRET_KEY).decode()).strip():
                raise ValueError("its secret key is empty")
        except _DAMAGE as error:
            reason = str(error).partition("\n")[0] or "it ends too soon"
            raise UserError(f"{path} is damaged: {reason}.") from None
        yield Backup(archive, manifest, key)


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    names = archive.namelist()
    said = json.loads(archive.read(MANIFEST)) if MANIFEST in names else None
    if not isinstance(said, dict) or said.get("kind") != KIND:
        hint = " If it is a study's bundle, use import_bundle." if "manifest.json" in names else ""
        raise UserError(f"{path} is not a Caption Jury backup.{hint}")
    newer = UserError(
        f"{path} was made by a newer release ({said.get('release')}). Upgrade Caption Jury first."
    )
    if not isinstance(said.get("format"), int):
        raise ValueError("it names no format")
    if said["format"] > FORMAT:
        raise newer
    manifest = Manifest.model_validate(said)
    if schema.unknown(manifest.migrations):
        raise newer
    return manifest


def _check_names(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    for name in manifest.files:
        if not files.belongs(name):
            raise ValueError(f"{name!r} is not the name of a stored file")
    expected = {
        name: set(rows.fields(model)) for name, model in schema.tables_at(manifest.migrations).items()
    }
    found = {name: set(table.columns) for name, table in manifest.tables.items()}
    if found != expected or "annotation_answer" not in found:
        raise ValueError("its tables are not those of its migrations")
    needed = {SECRET_KEY, *map(table_member, found), *(FILES + name for name in manifest.files)}
    if missing := needed - (set(archive.namelist()) & set(manifest.sha256)):
        raise ValueError(f"{min(missing)} is missing")
    if unknown := set(manifest.sha256) - needed:
        raise ValueError(f"{min(unknown)!r} is no part of a backup")


def _check_contents(archive: zipfile.ZipFile, manifest: Manifest, progress: Progress) -> None:
    for name, expected in manifest.sha256.items():
        digest = hashlib.sha256()
        with archive.open(name) as member:
            while chunk := member.read(files.CHUNK):
                digest.update(chunk)
                progress(0, f"Checking {name}")
        if digest.hexdigest() != expected:
            raise ValueError(f"{name} does not match its checksum")
