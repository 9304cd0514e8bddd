"""A study's images and references, as tuning uses them, and the names of those in a folder."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.models import Q

from annotation.importing.sources import Source
from annotation.models import Image, Reference, Study
from captioning.core.splits import FEWEST_IMAGES, Split, split_images
from jobs.errors import UserError

#: What a study stores.
_LONGEST_ID = 300


def references_of(study: Study, as_of: datetime | None = None) -> dict[str, list[str]]:
    """Group references by content hash, so that a picture under two names cannot fall on both sides of a split."""
    rows = Reference.objects.of(study).filter(_imported_by(as_of)).exclude(image__digest="").order_by("pk")
    found: dict[str, list[str]] = {}
    for digest, text in rows.values_list("image__digest", "text"):
        found.setdefault(digest, []).append(text)
    return found


def split_study(study: Study, options: dict[str, Any], as_of: datetime | None = None) -> Split:
    """Split the study's images, or those that had been imported by a time."""
    stored = Image.objects.of(study).filter(_imported_by(as_of)).exclude(digest="")
    images = set(stored.values_list("digest", flat=True))
    if len(images) < FEWEST_IMAGES:
        raise UserError(
            f"Tuning needs at least {FEWEST_IMAGES} image files, and {study.slug} has {len(images)}. "
            "Import items with their images."
        )
    referenced = set(references_of(study, as_of))
    if options["reward"] == "cider" and not referenced:
        raise UserError(f"CIDEr needs references. Add some: captionjury import_references {study.slug} FILE")
    try:
        sizes = {"validation": options["validation"], "held_out": options["heldout"]}
        split = split_images(images, referenced, options["seed"], **sizes)
    except ValueError as error:
        why = " Only images with references count." if 0 < len(referenced) < len(images) else ""
        raise UserError(f"{error}.{why}") from None
    # Every reward has the same held-out images, so that their runs can be compared.
    usable = [image for image in split.training if options["reward"] != "cider" or image in referenced]
    if not usable:
        raise UserError("No image with references is left to learn CIDEr from. Set fewer aside.")
    return split._replace(training=usable[: options["training"]])


def _imported_by(then: datetime | None) -> Q:
    return Q(batch=None) | Q(batch__touched_at__lte=then) if then else Q()


def image_names(source: Source, folder: Path) -> list[str]:
    # macOS puts a hidden ._NAME beside each file in a zip.
    if not (names := sorted({name for name in source.names() if not Path(name).name.startswith("._")})):
        raise UserError(f"{folder} has no JPEG, PNG, WebP, GIF, BMP or TIFF images.")
    return names


def item_id(system: str, image: str) -> str:
    """Make an id that names the system, so that several systems' files go into one study."""
    whole = f"{system}:{image}"
    hashed = f"{system}:{hashlib.sha256(image.encode()).hexdigest()[:32]}"
    return whole if len(whole) <= _LONGEST_ID else hashed
