"""COCO's caption annotations (cocodataset.org/#format-data) and Karpathy's splits, a record for each caption."""

from typing import Any

from annotation.files.formats import Records
from jobs.errors import UserError


def captions(document: dict[str, Any], source: str) -> Records:
    images: dict[str, dict[str, Any]] = {}
    for image in _entries(document, "images", ("id", "file_name"), source):
        if images.setdefault(str(image["id"]), image)["file_name"] != image["file_name"]:
            raise UserError(f"{source} gives the id {image['id']} to two images.")
    for number, note in enumerate(_entries(document, "annotations", ("image_id", "caption"), source), 1):
        if (found := images.get(str(note["image_id"]))) is None:
            raise UserError(f"{source}, annotation {number}: no image has the id {note['image_id']}.")
        record = {"image": found["file_name"], "caption": note["caption"], "image_id": found["id"]}
        yield number, record | ({"coco_url": found["coco_url"]} if "coco_url" in found else {})


def karpathy(document: dict[str, Any], source: str) -> Records:
    for number, image in enumerate(_entries(document, "images", ("filename", "sentences"), source), 1):
        name = "/".join(str(image[part]) for part in ("filepath", "filename") if image.get(part))
        about = {"fold": image.get("split"), "image_id": image.get("cocoid", image.get("imgid"))}
        for sentence in _entries(image, "sentences", ("raw",), f"{source}, image {number}"):
            yield number, {"image": name, "caption": sentence["raw"], **about}


def _entries(holder: dict[str, Any], key: str, needed: tuple[str, ...], source: str) -> list[dict[str, Any]]:
    if not isinstance(holder[key], list):
        raise UserError(f"{source}: {key!r} must be a list.")
    for number, entry in enumerate(holder[key], 1):
        for name in needed:
            if not isinstance(entry, dict) or entry.get(name) is None:
                raise UserError(f"{source}: entry {number} of {key!r} has no {name!r}.")
    return holder[key]
