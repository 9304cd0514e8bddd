"""Caption a folder of images, as the rows of an items file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.Image import Image
from torch import Tensor

from annotation.files.writing import Export
from annotation.images.decoding import BadImage, decode
from annotation.importing.sources import Source
from captioning.core.archives import read_archive
from captioning.core.captioner import Captioner
from captioning.extra import require
from captioning.tuning.defaults import CAPTIONER, PROMPT, TOKENS
from captioning.tuning.images import item_id
from captioning.tuning.loading import load_captioner
from jobs.errors import UserError
from learning.tasks.device import configured_device

#: What a study stores.
_LONGEST_SYSTEM = 200


@dataclass(frozen=True)
class System:
    name: str
    captioner: Captioner
    beams: int


def open_system(
    *, model: str, adapter: Path | None, system: str, prompt: str, tokens: int | None, beams: int
) -> System:
    """Load a captioner. What is not given comes from the adapter, so that it is used as it was tuned."""
    about, weights = _read_adapter(adapter) if adapter else ({}, {})
    model = model or about.get("model", CAPTIONER)
    prompt = prompt or about.get("prompt", PROMPT)
    tokens = tokens or about.get("tokens", TOKENS)
    captioner = load_captioner(model, configured_device(), prompt, tokens)
    name = system_name(model)
    if adapter:
        from captioning.core.adapters import Adapter  # peft is needed for nothing else here

        try:
            Adapter(captioner, about["rank"]).load(weights)
        except ValueError:
            raise UserError(f"{adapter} was tuned from {about['model']}, and does not fit {model}.") from None
        name = system_name(model, about["method"], about["run"])
    return System(system.strip()[-_LONGEST_SYSTEM:] or name, captioner, beams)


def system_name(model: str, method: str = "", run: int = 0) -> str:
    """Name a captioner after its model, and after the run that tuned it."""
    tuning = f"+{method}-{run}" if method else ""
    return (Path(model).resolve().name + tuning)[-_LONGEST_SYSTEM:]


def _read_adapter(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    require("peft")
    try:
        about, weights = read_archive(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UserError(f"{path} {error}.") from None
    if not {"model", "rank", "method", "run"} <= about.keys():
        raise UserError(f"{path} is not an adapter. Download one from the Tuning page.")
    return about, weights


def caption_images(
    system: System, source: Source, names: list[str], progress: Callable[[float, str], None]
) -> tuple[Export, list[str]]:
    """Caption the images. Return the items, and why any image has none."""
    rows, problems, size = list[list[str]](), list[str](), system.captioner.at_once
    for at in range(0, len(names), size):
        progress(at / len(names), f"Captioning image {at + 1:,} of {len(names):,}")
        pictures = dict(_readable(source, names[at : at + size], problems))
        captions = system.captioner.caption([*pictures.values()], system.beams) if pictures else []
        for name, caption in zip(pictures, captions, strict=True):
            if caption:
                rows.append([item_id(system.name, name), name, caption, system.name])
            else:
                problems.append(f"{name} got an empty caption.")
    return Export(["id", "image", "caption", "system"], rows), problems


def _readable(source: Source, names: list[str], problems: list[str]) -> Iterator[tuple[str, Image]]:
    for name in names:
        try:
            name.encode()
            yield name, decode(source.read(name))
        except UnicodeError:
            problems.append(f"{name!a} has a name that is not UTF-8.")
        except BadImage as problem:
            problems.append(f"{name} {problem}.")
