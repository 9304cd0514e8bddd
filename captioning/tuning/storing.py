"""What a run keeps in storage: its checkpoints, and each image as the frozen vision tower saw it."""

from contextlib import suppress
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from safetensors.torch import load, save
from torch import Tensor

from annotation.images import storage
from captioning.core.archives import Damaged, read_archive, write_archive
from captioning.core.captioner import Captioner
from captioning.tuning.pruning import prompt_path
from jobs.errors import UserError


class Checkpoints:
    """A new one is whole before the last is deleted, so a kill at any moment leaves one to go on from."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def save(self, about: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        older = self.paths()
        number = int(older[-1].rpartition("/")[2][:9]) + 1 if older else 0
        default_storage.save(f"{self._folder}/{number:09}.zip", ContentFile(write_archive(about, tensors)))
        for path in older:
            default_storage.delete(path)

    def latest(self) -> tuple[dict[str, Any], dict[str, Tensor]] | None:
        for path in reversed(self.paths()):
            try:
                with suppress(Damaged), default_storage.open(path) as file:
                    return read_archive(file.read())
            except ValueError as error:
                raise UserError(f"The checkpoint {error}.") from None
        return None

    def paths(self) -> list[str]:
        try:
            names = default_storage.listdir(self._folder)[1]
        except FileNotFoundError:
            return []
        return [f"{self._folder}/{name}" for name in sorted(names) if name[:9].isdigit()]


def prompt_of(captioner: Captioner, digest: str) -> Tensor:
    """Embed an image's prompt, or read it from the cache that runs with the same model and prompt share."""
    path = prompt_path(captioner.fingerprint, digest)
    # It may be absent, cut short, or pruned as it is read, and each storage raises its own kinds.
    with suppress(Exception), default_storage.open(path) as file:
        return load(file.read())["prompt"]
    prompt = captioner.read(storage.load(digest)).cpu()
    default_storage.delete(path)
    default_storage.save(path, ContentFile(save({"prompt": prompt})))
    return prompt
