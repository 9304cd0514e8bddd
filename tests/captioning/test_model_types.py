"""Every type of model that is listed loads with the extra's packages, and can be tuned."""

import json
import shutil

import numpy as np
import pytest
import torch

from jobs.errors import UserError
from tests.captioning import test_tuning
from tests.captioning.test_tuning import PICTURES

tiny = test_tuning.tiny


def rewrite(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def as_smolvlm(tiny, folder):
    """SmolVLM has Idefics3's weights under other names for its classes, and a processor that takes video too."""
    shutil.copytree(tiny, folder)
    for path in folder.glob("*config.json"):
        path.write_text(path.read_text().replace("Idefics3", "SmolVLM").replace("idefics3", "smolvlm"))
    video = {"video_processor": {"video_processor_type": "SmolVLMVideoProcessor"}}
    rewrite(folder / "processor_config.json", lambda config: config | video)


def as_llava(tiny, folder):
    import transformers as t

    source = t.AutoProcessor.from_pretrained(tiny)
    text = t.AutoConfig.from_pretrained(tiny).text_config
    size = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    vision = t.CLIPVisionConfig(image_size=16, patch_size=8, **size)
    torch.manual_seed(0)
    model = t.LlavaForConditionalGeneration(
        t.LlavaConfig(text_config=text, vision_config=vision, image_token_index=3, image_seq_length=4)
    )
    model.generation_config.eos_token_id = 2
    model.lm_head.weight.data[[0, 1, 3, 4, 5, 6]] = 0
    model.save_pretrained(folder)
    t.LlavaProcessor(
        t.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16),
        source.tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=source.chat_template,
    ).save_pretrained(folder)


MAKERS = {"idefics3": shutil.copytree, "smolvlm": as_smolvlm, "llava": as_llava}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_listed_type_captions_as_transformers_does_and_learns(tiny, tmp_path, monkeypatch, kind):
    from captioning.core.captioner import TUNABLE, Captioner
    from captioning.core.tuner import Recipe, Tuner

    assert set(TUNABLE) == set(MAKERS)
    monkeypatch.setattr("learning.core.devices.has_bfloat16", lambda: False)
    MAKERS[kind](tiny, tmp_path / kind)
    captioner = Captioner(str(tmp_path / kind), torch.device("cpu"), "a dog", 4)
    assert captioner.model.config.model_type == kind
    assert captioner.caption(PICTURES[:1], 3) == [captioner._generate(PICTURES[0], 3)]

    prompt = captioner.read(PICTURES[0])
    beams = captioner.beams(prompt[None], 3)
    before = captioner.log_probs(prompt[None], beams)[0]
    recipe = Recipe("dico", k=2, beta=0.2, tau=1, weights="uniform", rate=0.001, rank=2, seed=0)
    Tuner(captioner, lambda image: prompt, lambda *_: np.array([0, 0, 1]), recipe).step(["image"])
    change = captioner.log_probs(prompt[None], beams)[0] - before
    assert change[2] > change[:2].mean()


def test_a_missing_package_is_named(monkeypatch):
    from captioning.tuning.loading import load_captioner

    def refuse(name):
        raise ImportError("\nSomeProcessor requires the\nTorchvision library. Check out the\ninstructions.\n")

    monkeypatch.setattr("captioning.core.captioner.open_processor", refuse)
    with pytest.raises(UserError, match=r"\(SomeProcessor requires the Torchvision library\)"):
        load_captioner("some/model", torch.device("cpu"), "", 1)
