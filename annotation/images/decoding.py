"""Decode an image file. No Django here, since a downloaded model reads images too."""

import io
import struct
import warnings

import numpy as np
from PIL import Image, ImageOps

MAX_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")


class BadImage(Exception):
    """Its text ends a sentence that begins with the image's name."""


def decode(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return flatten(picture)
    except Image.DecompressionBombError:
        raise BadImage(f"has more than {MAX_PIXELS:,} pixels") from None
    except (TypeError, struct.error):
        # Pillow trips on a tag of the wrong type as it turns the picture upright.
        raise BadImage("has damaged metadata, so save it again without any") from None
    except (OSError, ValueError, SyntaxError):
        raise BadImage("is damaged, or is not a JPEG, PNG, WebP, GIF, BMP or TIFF image") from None


def flatten(picture: Image.Image) -> Image.Image:
    """Return the image as a person would see it: upright, in RGB, on white."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        # Pillow would clip 16-bit values to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
