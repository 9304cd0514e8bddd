"""Checkpoints and adapters: a zip of JSON and safetensors, so that opening one runs no code."""

import io
import json
import zipfile
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

FORMAT = 1
#: The name that peft looks for.
_TENSORS = "adapter_model.safetensors"


class Damaged(ValueError):
    pass


def write_archive(about: dict[str, Any], tensors: dict[str, Tensor], **documents: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, document in {"about": {**about, "format": FORMAT}, **documents}.items():
            archive.writestr(f"{name}.json", json.dumps(document, indent=1))
        archive.writestr(_TENSORS, save({name: each.cpu().contiguous() for name, each in tensors.items()}))
    return buffer.getvalue()


def read_archive(data: bytes) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read the description and tensors. A ValueError's text ends a sentence that begins with the file's name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            about = json.loads(archive.read("about.json"))
            if about["format"] == FORMAT:
                return about, load(archive.read(_TENSORS))
    except (zipfile.BadZipFile, SafetensorError, KeyError, TypeError, ValueError):
        raise Damaged("is damaged, or was not made by `tune`") from None
    raise ValueError(f"has format {about['format']}, and this release reads {FORMAT}. Upgrade Caption Jury")
