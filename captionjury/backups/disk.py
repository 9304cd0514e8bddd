"""Write a file so that a kill or a power cut leaves the old one or the new one, whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` when the block ends well. The umask narrows `mode`."""
    partial = path.parent / f".captionjury-{secrets.token_hex(8)}.part"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
