"""A study's images and references, as tuning uses them."""

from typing import Any

from annotation.models import Image, Reference, Study
from captioning.core.splits import FEWEST_IMAGES, Split, split_images
from jobs.errors import UserError


def references_of(study: Study) -> dict[str, list[str]]:
    """Group references by content hash, so that a picture under two names cannot fall on both sides of a split."""
    rows = Reference.objects.of(study).exclude(image__digest="").order_by("pk")
    found: dict[str, list[str]] = {}
    for digest, text in rows.values_list("image__digest", "text"):
        found.setdefault(digest, []).append(text)
    return found


def split_study(study: Study, options: dict[str, Any]) -> Split:
    images = set(Image.objects.of(study).exclude(digest="").values_list("digest", flat=True))
    if len(images) < FEWEST_IMAGES:
        raise UserError(
            f"Tuning needs at least {FEWEST_IMAGES} image files, and {study.slug} has {len(images)}. "
            "Import items with their images."
        )
    referenced = set(references_of(study))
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
