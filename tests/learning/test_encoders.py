"""The default encoder itself. It is a 1.5 GB download, so outside CI these run only if it is already here."""

import os

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache

from annotation import images
from tests.factories import picture

NAME = "google/siglip2-base-patch16-224"


@pytest.fixture(scope="module")
def encoder():
    if not os.environ.get("CI") and not try_to_load_from_cache(NAME, "model.safetensors"):
        pytest.skip(f"{NAME} has not been downloaded")
    from learning.core.encoders import Encoder

    return Encoder(NAME, torch.device("cpu"))


def test_a_captions_vector_does_not_depend_on_its_batch(encoder):
    long = "A very long caption about nothing much. " * 20
    assert encoder.captions(["A dog.", long])[0] @ encoder.captions(["A dog."])[0] > 0.9995
    assert encoder.too_long(["A dog.", long]) == [False, True]


def test_a_caption_that_names_an_image_file_stays_text(encoder, write):
    path = write(picture(1), "a.png")
    before = encoder.captions([str(path)])[0]
    path.unlink()
    assert before @ encoder.captions([str(path)])[0] > 0.9995


def test_vectors_match_the_reference(encoder, shared):
    with np.load(shared / "flickr8k" / "siglip2-base.npz") as file:
        pictures = [images.decode((shared / "flickr8k" / name).read_bytes()) for name in file["images"][:3]]
        assert (encoder.images(pictures) * file["image_vectors"][:3]).sum(1).min() > 0.999
        assert (encoder.captions(file["captions"][:3].tolist()) * file["caption_vectors"][:3]).sum(
            1
        ).min() > 0.999
