"""Tiny random models, and the default encoder. That is 1.5 GB, so outside CI it is used only if already here."""

import os

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from PIL import Image

from annotation.images.decoding import decode
from learning.core import speedups
from tests.factories import picture

NAME = "google/siglip2-base-patch16-224"
CAPTIONS = ["a dog", "a cat runs", "dog " * 5] * 6
PICTURES = [
    Image.fromarray(each) for each in np.random.default_rng(0).integers(0, 256, (3, 40, 40, 3), np.uint8)
]


@pytest.fixture(scope="module")
def encoder():
    if not os.environ.get("CI") and not try_to_load_from_cache(NAME, "model.safetensors"):
        pytest.skip(f"{NAME} has not been downloaded")
    return open_encoder(NAME)


def open_encoder(name):
    from learning.core import encoders  # slow, so not while tests are collected

    return encoders.open_encoder(str(name), torch.device("cpu"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder of random models. Its name has a +, as a pair's does."""
    import transformers as t

    folder = tmp_path_factory.mktemp("models") / "a+b"
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dog", "cat", "runs"]
    vocabulary = {word: at for at, word in enumerate(words)}
    size = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4, "num_attention_heads": 2}
    text = size | {
        "vocab_size": len(words),
        "max_position_embeddings": 16,
        "bos_token_id": 2,
        "eos_token_id": 3,
    }
    vision, square = size | {"image_size": 32, "patch_size": 8}, {"height": 32, "width": 32}
    tokenizer, pixels = t.BertTokenizer(vocab=vocabulary), t.ViTImageProcessorPil(size=square)
    saved = {
        "bert": (t.BertModel(t.BertConfig(**text)), tokenizer),
        "vit": (t.ViTForImageClassification(t.ViTConfig(**vision)), pixels),
        "resnet": (t.ResNetModel(t.ResNetConfig(embedding_size=8, hidden_sizes=[24], depths=[1])), pixels),
        "clip": (
            t.CLIPModel(t.CLIPConfig(text_config=text, vision_config=vision, projection_dim=12)),
            t.CLIPProcessor(t.CLIPImageProcessorPil(size=square, crop_size=square), tokenizer),
        ),
        "siglip": (
            t.SiglipModel(t.SiglipConfig(text_config=text | {"pad_token_id": 0}, vision_config=vision)),
            t.SiglipProcessor(
                t.SiglipImageProcessorPil(size=square),
                t.BertTokenizer(vocab=vocabulary, model_input_names=["input_ids"]),
            ),
        ),
    }
    for name, parts in saved.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return folder


def plain(folder, inputs, **options):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu").encode(inputs, normalize_embeddings=True, **options)


def least_cosine(first, second):
    return (first * second).sum(1).min()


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
        pictures = [decode((shared / "flickr8k" / name).read_bytes()) for name in file["images"][:3]]
        assert (encoder.images(pictures) * file["image_vectors"][:3]).sum(1).min() > 0.999
        assert (encoder.captions(file["captions"][:3].tolist()) * file["caption_vectors"][:3]).sum(
            1
        ).min() > 0.999


def test_clip_gives_the_vectors_of_sentence_transformers(tiny):
    clip = open_encoder(tiny / "clip")
    assert least_cosine(clip.images(PICTURES), plain(tiny / "clip", PICTURES)) > 0.999
    assert least_cosine(clip.captions(CAPTIONS), plain(tiny / "clip", CAPTIONS)) > 0.999
    assert (len(clip.images([])), len(clip.captions([])), clip.too_long([])) == (0, 0, [])


def test_a_pair_has_each_models_own_vectors(tiny):
    pair = open_encoder(f"{tiny / 'resnet'}+{tiny / 'bert'}")
    assert pair.images(PICTURES).shape == (3, 24)
    assert least_cosine(pair.captions(CAPTIONS), plain(tiny / "bert", CAPTIONS)) > 0.999
    assert pair.too_long(["dog " * 14, "dog " * 15]) == [False, True]
    assert pair.captions(["dog " * 99]).shape == (1, 32)


def test_a_vit_saved_without_a_pooler_gives_the_same_vectors_at_each_load(tiny):
    first, second = (open_encoder(f"{tiny / 'vit'}+{tiny / 'bert'}").images(PICTURES) for _ in range(2))
    assert least_cosine(first, second) > 0.999


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["bert"], "both images and text"),
        (["bert", "resnet"], "bert does not take images"),
        (["vit", "resnet"], "resnet does not take text"),
    ],
)
def test_models_of_the_wrong_kind_are_refused(tiny, names, message):
    with pytest.raises(ValueError, match=message):
        open_encoder("+".join(str(tiny / name) for name in names))


@pytest.mark.skipif(not speedups.has_integers(), reason="int8 needs an x86 processor")
def test_int8_agrees_with_float32_whatever_the_batch(tiny):
    threads, siglip = torch.get_num_threads(), open_encoder(tiny / "siglip")
    padded = {"text": {"padding": "max_length", "max_length": 16}}
    assert least_cosine(siglip.images(PICTURES), plain(tiny / "siglip", PICTURES)) > 0.999
    assert (
        least_cosine(siglip.captions(CAPTIONS), plain(tiny / "siglip", CAPTIONS, processing_kwargs=padded))
        > 0.999
    )
    assert siglip.images(PICTURES)[1] @ siglip.images(PICTURES[1:2])[0] > 0.9999
    assert [each.name for each in siglip.arithmetic.values()] == ["int8", "int8"]
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("fault", [lambda self, hidden: -hidden, lambda self, hidden: 1 / 0])
def test_int8_that_is_wrong_or_broken_gives_way_to_float32(tiny, monkeypatch, fault):
    monkeypatch.setattr("learning.core.integer_siglip._Layer.__call__", fault)
    monkeypatch.setattr(speedups, "has_bfloat16", lambda: False)
    assert (
        least_cosine(open_encoder(tiny / "siglip").images(PICTURES), plain(tiny / "siglip", PICTURES))
        > 0.99999
    )


@pytest.mark.parametrize(
    ("native", "seconds", "angle", "chosen"),
    [
        (True, 1, 0.01, "bfloat16"),
        (False, 1, 0.01, "float32"),
        (True, 3, 0.01, "float32"),
        (True, 1, 0.1, "float32"),
    ],
)
def test_bfloat16_must_be_native_quicker_and_close(monkeypatch, native, seconds, angle, chosen):
    clock = []

    def encode(captions):
        took, turn = (seconds, angle) if torch.is_autocast_enabled("cpu") else (2, 0)
        clock.append(took)
        return np.array([[np.cos(turn), np.sin(turn)]] * len(captions))

    monkeypatch.setattr(speedups, "has_bfloat16", lambda: native)
    monkeypatch.setattr(speedups, "perf_counter", lambda: sum(clock))
    assert speedups.choose_arithmetic(None, "caption", encode).name == chosen
