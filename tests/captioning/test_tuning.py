"""A tiny random captioner, and an encoder whose vectors can be worked out by hand."""

import copy
import csv
import io
import json
import math
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from PIL import Image
from scipy import stats

from annotation.models import Item, Membership, Reference, Study
from captioning.core.archives import read_archive
from captioning.core.changes import paired_change
from captioning.core.losses import dico_loss, scst_loss
from captioning.core.splits import batch_at, split_images
from captioning.kinds import TUNE
from captioning.tuning.runs import folder_of, prompt_warning
from jobs.models import Job
from jobs.queueing import cancel
from jobs.running import run_job
from learning.scheduling import queue_for
from tests.factories import command, make_study, picture

WORDS = [
    "<pad>",
    "<unk>",
    "<end>",
    "<image>",
    "<fake_token_around_image>",
    "<global-img>",
    "<end_of_utterance>",
]
WORDS += ["a", "dog", "cat", "runs", "sits", "on", "grass", "sand", "red", "blue", "=sum"]
PICTURES = [
    Image.fromarray(each) for each in np.random.default_rng(0).integers(0, 256, (3, 20, 24, 3), np.uint8)
]
SMALL = {"steps": 4, "batch": 2, "every": 2, "rate": 0.02, "tokens": 4, "rank": 2, "k": 2}
tensor = torch.tensor
one_database = pytest.mark.one_database("the page's test and the resumed runs store a run on both")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import tokenizers
    import transformers as t
    from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: at for at, w in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = t.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", unk_token="<unk>", eos_token="<end>"
    )
    pixels = Idefics3ImageProcessorPil(size={"longest_edge": 32}, max_image_size={"longest_edge": 16})
    template = "<image> {{ messages[0].content[1].text }}"
    size = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    size |= {"initializer_range": 0.3}
    config = t.Idefics3Config(
        text_config=size | {"model_type": "llama", "vocab_size": len(WORDS), "pad_token_id": 0},
        vision_config=size | {"image_size": 16, "patch_size": 4},
        image_token_id=3,
        pad_token_id=0,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    model, folder = t.Idefics3ForConditionalGeneration(config), tmp_path_factory.mktemp("models") / "tiny"
    model.generation_config.eos_token_id = 2
    # Special tokens are not shown in a caption, so they are kept from being likely.
    model.lm_head.weight.data[[0, 1, 3, 4, 5, 6]] = 0
    model.save_pretrained(folder)
    t.Idefics3Processor(pixels, tokenizer, image_seq_len=4, chat_template=template).save_pretrained(folder)
    return folder


@pytest.fixture
def captioner(tiny, monkeypatch):
    from captioning.core import captioner

    monkeypatch.setattr("learning.core.devices.has_bfloat16", lambda: False)
    return captioner.Captioner(str(tiny), torch.device("cpu"), "a dog", 6)


class Dogs:
    """Every image is (1, 0), and a caption is at an angle to it that falls with each "dog"."""

    def images(self, pictures):
        return np.tile(np.float32([1, 0]), (len(pictures), 1))

    def captions(self, captions):
        cosines = np.float32([0.1 + 0.2 * min(each.split().count("dog"), 4) for each in captions])
        return np.stack([cosines, np.sqrt(1 - cosines**2)], 1)

    def too_long(self, captions):
        return [False] * len(captions)


@pytest.fixture
def study(db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "storage"
    for module in ("captioning.tuning.measuring", "learning.tasks.encoding"):
        monkeypatch.setattr(f"{module}.load_encoder", lambda name, device: Dogs())
    study = make_study(images=10, captions=2)
    Study.objects.update(encoder="dogs")
    for at, image in enumerate(study.images.all()):
        Reference.objects.create(image=image, text=f"a dog {WORDS[10 + at % 7]} on grass")
    return Study.objects.get()


def tune(tiny, *more, **options):
    flags = [part for name, value in (SMALL | options).items() for part in (f"--{name}", value)]
    return json.loads(command("tune", "pilot", "--model", tiny, "--format", "json", *flags, *more))


def adapter_of(result):
    with default_storage.open(result["file"]) as file:
        return read_archive(file.read())[1]


def test_dico_loss_equals_a_hand_calculation():
    # The second wins, with Δ = 2. The losers have Δ = 1 and −3, and trail by τ·ln 3 and τ·ln 9, so γ = ¼ and ¾.
    tuned, frozen = tensor([[-4.0, -5, -9]]), tensor([[-5.0, -7, -6]])
    rewards = tensor([[1 - math.log(3) / 300, 1, 1 - math.log(9) / 300]], dtype=torch.float64)
    # 0.2·(2 − (¼ − 2¼)) = 0.8, and with γ = ½ each, 0.2·(2 − (½ − 1½)) = 0.6.
    for uniform, margin in ((False, 0.8), (True, 0.6)):
        loss = dico_loss(tuned, frozen, rewards, beta=0.2, tau=1 / 300, uniform=uniform)
        assert loss.item() == pytest.approx(math.log(1 + math.exp(-margin)))


@pytest.mark.parametrize("tau", [1 / 300, 1])
def test_dico_with_one_loser_is_dpo(tau):
    chosen, rejected, frozen_chosen, frozen_rejected = -20 * np.random.default_rng(0).random((4, 9))
    # Rafailov et al. (2023), equation 7.
    dpo = np.logaddexp(0, -0.3 * ((chosen - frozen_chosen) - (rejected - frozen_rejected))).mean()
    tuned, frozen = tensor(np.c_[rejected, chosen]), tensor(np.c_[frozen_rejected, frozen_chosen])
    assert dico_loss(tuned, frozen, tensor([[0.2, 0.7]] * 9), beta=0.3, tau=tau).item() == pytest.approx(dpo)


def test_captions_that_earn_the_same_teach_nothing():
    tuned = tensor([[-1.0, -2, -3]], requires_grad=True)
    dico_loss(tuned, torch.zeros(1, 3), torch.zeros(1, 3), beta=0.2, tau=1).backward()
    assert tuned.grad.tolist() == [[0, 0, 0]]


def test_scst_pushes_each_caption_by_its_lead_over_the_mean():
    tuned = tensor([[-1.0, -2, -3]], requires_grad=True)
    scst_loss(tuned, tensor([[6.0, 0, 3]])).backward()
    assert tuned.grad.tolist() == [[-1, 1, 0]]


def test_change_has_the_interval_of_a_paired_t_test():
    before, after = np.random.default_rng(0).normal(size=(2, 12))
    assert paired_change(before, after)["ci95"] == pytest.approx(
        stats.ttest_rel(after, before).confidence_interval()
    )
    assert paired_change(before[:1], after[:1])["ci95"] is None


def test_split_is_seeded_and_shares_no_image():
    images = [f"i{at}" for at in range(50)]
    split = split_images(images, images[:20], 1)
    assert sorted(image for part in split for image in part) == sorted(images)
    assert [len(part) for part in split] == [46, 2, 2]
    assert {*split.validation, *split.held_out} <= {*images[:20]}
    assert split == split_images(images[::-1], images[:20], 1) != split_images(images, images[:20], 2)
    epochs = [
        [image for step in steps for image in batch_at(images, 20, step, 0)]
        for steps in ((0, 1, 2), (3, 4, 5))
    ]
    assert epochs[0] != epochs[1] and sorted(epochs[0]) == sorted(epochs[1]) == sorted(images)


def test_beams_and_their_likelihoods_are_those_of_transformers(captioner):
    prompts = torch.stack([captioner.read(each) for each in PICTURES])
    # A token that the model does write, so that some beams end early.
    end = captioner.model.generation_config.eos_token_id = captioner.beams(prompts, 4)[0][0][2]
    beams = captioner.beams(prompts, 4)
    assert len({len(tokens) for each in beams for tokens in each}) > 1
    for image, own, likelihoods in zip(PICTURES, beams, captioner.log_probs(prompts, beams), strict=True):
        inputs = captioner.processor(text="<image> a dog", images=[image], return_tensors="pt")
        theirs = captioner.model.generate(
            **inputs,
            num_beams=4,
            num_return_sequences=4,
            max_new_tokens=6,
            return_dict_in_generate=True,
            output_scores=True,
        )
        made = theirs.sequences[:, inputs["input_ids"].shape[1] :].tolist()
        assert own == [row[: row.index(end) + 1] if end in row else row for row in made]
        means = likelihoods / tensor([len(tokens) for tokens in own])
        assert means.tolist() == pytest.approx(theirs.sequences_scores.tolist(), abs=1e-4)


def test_samples_follow_the_distribution_of_transformers(captioner):
    prompts = torch.stack([captioner.read(each) for each in PICTURES[:2]])
    draws = torch.rand(2, 4, 6, generator=torch.Generator().manual_seed(0))
    end = captioner.model.generation_config.eos_token_id = captioner.samples(prompts, draws, 0.7)[0][0][1]
    samples = captioner.samples(prompts, draws, 0.7)
    assert len({len(tokens) for each in samples for tokens in each}) > 1
    expected = []
    for image, captions, rows in zip(PICTURES[:2], samples, draws, strict=True):
        inputs = captioner.processor(text="<image> a dog", images=[image], return_tensors="pt")
        for tokens, row in zip(captions, rows, strict=True):
            assert end not in tokens[:-1] and (tokens[-1] == end or len(tokens) == 6)
            written = captioner.model.get_input_embeddings()(tensor(tokens[:-1], dtype=torch.long))
            vectors = torch.cat([captioner.read(image), written])
            logits = captioner.model(inputs_embeds=vectors[None]).logits[
                0, inputs["input_ids"].shape[1] - 1 :
            ]
            for token, chances, draw in zip(tokens, (logits / 0.7).softmax(1), row, strict=False):
                assert chances[:token].sum() <= draw < chances[: token + 1].sum()
                expected.append(math.log(chances[token]))
    assert captioner.token_log_probs(prompts, samples, 0.7)[0].tolist() == pytest.approx(expected, abs=1e-4)


def count_dogs(images, captions):
    return np.array([each.split().count("dog") for each in captions])


def ppo_steps(captioner, steps, reward=count_dogs, **options):
    """Tune a copy of the captioner. Returns its tuner, and each step's reward and KL."""
    from captioning.core.tuner import Recipe, Tuner

    prompts = {str(at): captioner.read(each) for at, each in enumerate(PICTURES)}
    recipe = Recipe("ppo", k=7, beta=0, tau=0, weights="", rate=0.02, rank=4, seed=0, **options)
    tuner = Tuner(copy.deepcopy(captioner), prompts.get, reward, recipe)
    return tuner, np.array([(tuner.step([*prompts])[1], tuner.ppo.kl) for _ in range(steps)])


def test_ppo_raises_a_known_reward_and_the_kl_weight_holds_it_back(captioner):
    (_, free), (_, held) = (ppo_steps(captioner, 16, kl=kl, epochs=2) for kl in (0, 2))
    assert free[0].tolist() == held[0].tolist() and free[0, 1] == 0
    (free_reward, free_kl), (held_reward, held_kl) = free[-4:].mean(0), held[-4:].mean(0)
    assert free_reward > 1 + max(free[0, 0], held_reward)
    assert free_kl > 4 * held_kl


def test_ppo_depends_neither_on_the_passes_nor_on_the_rewards_units(captioner):
    whole, _ = ppo_steps(captioner, 2)
    assert whole.state()["ppo/weight"].any()
    rescaled, _ = ppo_steps(
        captioner, 2, lambda images, captions: count_dogs(images, captions) / 300 + np.int64(images)
    )
    captioner.at_once = 2
    for other in (rescaled, ppo_steps(captioner, 2)[0]):
        torch.testing.assert_close(other.adapter.weights(), whole.adapter.weights(), rtol=0, atol=1e-3)


def test_ppo_learns_nothing_from_equal_rewards(captioner):
    tuner, _ = ppo_steps(captioner, 2, lambda images, captions: np.full(len(images), 0.1), penalty=0)
    torch.testing.assert_close(tuner.adapter.weights(), tuner.best, rtol=0, atol=0)


def test_a_model_that_cannot_be_tuned_captions_through_generate(captioner):
    own = captioner.caption(PICTURES, 3)
    captioner.tunable = False
    assert captioner.caption(PICTURES, 3) == own and any(own)


@one_database
@pytest.mark.parametrize("method", ["dico", "scst", "ppo"])
def test_tuning_raises_the_reward_on_held_out_images(study, tiny, tmp_path, method):
    import peft
    import transformers

    result = tune(
        tiny, "--output", tmp_path / "adapter.zip", method=method, steps=12, every=4, k=7, heldout=2
    )
    reward = result["held_out"][0]
    names = [f"CLIP-S ({study.encoder})", f"RefCLIP-S ({study.encoder})", "CIDEr", "Words"]
    names += ["Rep-1", "Rep-2", "Rep-3", "Rep-4"]
    assert [row["name"] for row in result["held_out"]] == names
    for when in ("before", "after"):
        dogs = np.mean([each[when].split().count("dog") for each in result["examples"]])
        assert reward[when] == pytest.approx(2.5 * (0.1 + 0.2 * dogs))
    assert reward["after"] > reward["before"]
    assert result["captions"]["after"] == [each["after"] for each in result["examples"]]
    assert (result["checks"][-1].get("kl", 0) > 0) == (method == "ppo")
    assert result["kept"] == max(result["checks"], key=lambda check: check["figures"][names[1]])["step"]
    assert "Device: cpu" in Job.objects.get(kind="tune").log

    # The file gives the captions that were measured, and peft opens it too.
    (folder := tmp_path / "photos").mkdir()
    name = study.images.get(pk=result["examples"][0]["image"]).name
    (folder / name).write_bytes(picture(int(Path(name).stem.removeprefix("photo"))))
    [row] = csv.DictReader(
        io.StringIO(command("caption", folder, "--adapter", tmp_path / "adapter.zip", "--beams", 8))
    )
    assert row["caption"].lstrip("'") == result["examples"][0]["after"]
    assert row["system"] == f"tiny+{method}-{result['run']}"
    zipfile.ZipFile(tmp_path / "adapter.zip").extractall(tmp_path / "adapter")
    base = transformers.AutoModelForImageTextToText.from_pretrained(tiny)
    loaded = peft.get_peft_model_state_dict(peft.PeftModel.from_pretrained(base, tmp_path / "adapter"))
    torch.testing.assert_close(loaded, adapter_of(result))


@pytest.mark.parametrize(("method", "how"), [("dico", "killed"), ("ppo", "cancelled")])
def test_a_stopped_run_resumes_to_the_same_result(study, tiny, monkeypatch, method, how):
    from captioning.core.tuner import Tuner
    from jobs.running import Run

    real, progress, runs, weights = Tuner.step, Run.progress, [], []

    def step(self, images):
        if len(weights) == 8 and how == "killed":
            weights.append(None)
            raise SystemExit
        outcome = real(self, images)
        weights.append(self.adapter.weights())
        if len(weights) == 8 and how == "cancelled":
            cancel(runs[-1].job)
            runs[-1].beat()
        return outcome

    monkeypatch.setattr(Tuner, "step", step)
    monkeypatch.setattr(Run, "progress", lambda run, *told: (runs.append(run), progress(run, *told)))
    whole = tune(tiny, method=method, steps=5, k=7)
    with pytest.raises(SystemExit if how == "killed" else CommandError):
        tune(tiny, method=method, steps=5, k=7)
    folder = folder_of(runs[-1].job)
    default_storage.save(f"{folder}/000000099.zip", ContentFile(b"PK, and then the power went"))
    again = json.loads(command("tune", "pilot", "--resume", "--format", "json"))

    assert f"Resumed at step {2 if how == 'killed' else 3}." in Job.objects.get(pk=again["run"]).log
    assert all(again[name] == whole[name] for name in ("checks", "kept", "held_out", "examples"))
    torch.testing.assert_close(weights[-1], weights[4], rtol=0, atol=0)
    assert not torch.equal(*(each[min(each)] for each in (weights[2], weights[4])))
    assert default_storage.listdir(folder)[1] == []
    with pytest.raises(CommandError, match="has finished"):
        command("tune", "pilot", "--resume", whole["run"])


def test_a_run_of_the_second_release_shows_and_resumes_with_no_prompt(study, tiny, admin_client, monkeypatch):
    sample = Path(__file__).parents[1] / "second-release"
    stored = json.loads((sample / "tuning-job.json").read_text())
    checkpoint = (sample / "checkpoint.zip").read_bytes()
    digests = [digest for part in read_archive(checkpoint)[0]["split"] for digest in part]
    for image, digest in zip(study.images.all(), digests, strict=True):
        study.images.filter(pk=image.pk).update(digest=digest)
    monkeypatch.setattr("annotation.images.storage.load", lambda digest: PICTURES[0])
    job = queue_for(study, TUNE, "Tune", None, options=stored["options"] | {"model": str(tiny)})
    Job.objects.filter(pk=job.pk).update(state="failed", result=stored["result"])
    default_storage.save(f"{folder_of(job)}/000000001.zip", ContentFile(checkpoint))
    job.refresh_from_db()
    assert not prompt_warning(job)

    # From here on the sample's encoder counts as a CLIP.
    for module in ("measuring", "runs"):
        monkeypatch.setattr(f"captioning.tuning.{module}.prompt_for", lambda encoder: "A photo depicts ")
    encode, encoded, printed, told = Dogs.captions, [], io.StringIO(), io.StringIO()
    monkeypatch.setattr(Dogs, "captions", lambda self, texts: (encoded.extend(texts), encode(self, texts))[1])
    page = admin_client.get("/studies/pilot/tuning/").text
    assert "data:image/svg" in page and "CLIP-S has no prompt" in page
    call_command("tune", "pilot", "--resume", "--format", "json", stdout=printed, stderr=told)
    result = json.loads(printed.getvalue())
    assert result["checks"][:2] == stored["result"]["checks"] and result["checks"][2]["step"] == 4
    assert encoded and not any("depicts" in text for text in encoded)
    assert "CLIP-S has no prompt" in told.getvalue()
    page = admin_client.get("/studies/pilot/tuning/").text
    assert "data:image/svg" in page and "CLIP-S has no prompt" in page

    encoded.clear()
    assert not prompt_warning(Job.objects.get(pk=tune(tiny, steps=1)["run"]))
    assert encoded and all(text.startswith("A photo depicts ") for text in encoded)


@one_database
def test_references_that_arrive_before_a_resume_do_not_change_the_measure(study, tiny, monkeypatch):
    references = list(Reference.objects.all())
    Reference.objects.all().delete()
    with monkeypatch.context() as patch, pytest.raises(CommandError):
        patch.setattr("captioning.core.tuner.Tuner.step", lambda *_: 1 / 0)
        tune(tiny, steps=2)
    Reference.objects.bulk_create(references)
    result = json.loads(command("tune", "pilot", "--resume", "--format", "json"))
    assert result["stop_on"] == result["reward"]


@one_database
def test_run_stops_early_and_sees_each_image_once(study, tiny, monkeypatch):
    from captioning.core.captioner import Captioner

    real, seen = Captioner.read, []
    monkeypatch.setattr(
        Captioner, "read", lambda self, image: (seen.append(image.tobytes()), real(self, image))[1]
    )
    result = tune(tiny, reward="cider", steps=50, rate=1e-9, patience=3)
    assert [check["step"] for check in result["checks"]] == [0, 2, 4, 6]
    assert (result["kept"], result["stop_on"], result["options"]["tau"]) == (0, "CIDEr", 1)
    assert not any(each.any() for name, each in adapter_of(result).items() if "lora_B" in name)
    assert len(seen) == len(set(seen)) == 10


@one_database
def test_the_trained_scorer_is_a_reward(study, tiny):
    from learning.scorer import load_model
    from tests.factories import Person

    Person(study).work(6)
    command("train", "pilot")
    Reference.objects.all().delete()
    result = tune(tiny, method="ppo", reward="scorer", steps=1)
    model = load_model(default_storage.path(study.trained_models.get().path))
    vectors = {"image": Dogs().images([0]), "caption": Dogs().captions([result["examples"][0]["before"]])}
    assert result["reward"] == result["stop_on"] == "Score of model 1"
    assert result["held_out"][0]["before"] == pytest.approx(model.score_vectors(**vectors)[0])
    assert "reward hacking cannot show" in Job.objects.get(kind="tune").log


@one_database
def test_pac_s_has_its_own_weight(study, tiny, write, monkeypatch):
    monkeypatch.setattr("captioning.core.pac.open_pac", lambda path, device: Dogs())
    result = tune(tiny, reward="pac", pac=write("weights"), steps=1)
    dogs = result["examples"][0]["before"].split().count("dog")
    assert result["stop_on"] == "RefPAC-S"
    assert result["held_out"][0]["before"] == pytest.approx(2 * (0.1 + 0.2 * dogs))


@one_database
def test_mistakes_get_one_message(study, tiny, write, tmp_path, monkeypatch):
    for options, message in (
        ({"method": "dpo"}, "no method called 'dpo'"),
        ({"kl": -1}, "kl: Ensure"),
        ({"epochs": 0}, "epochs: Ensure"),
        ({"clipping": 0}, "clipping: Ensure"),
        ({"lam": 1.5}, "lam: Ensure"),
        ({"temperature": 0}, "temperature: Ensure"),
        ({"penalty": "inf"}, "penalty: Enter a number"),
        ({"k": 0}, "k: Ensure"),
        ({"beta": "nan"}, "beta: Enter a number"),
        ({"heldout": 9}, "need more images than the 10"),
        ({"reward": "pac"}, "--pac FILE"),
        ({"reward": "pac", "pac": write("no weights")}, "checkpoint cannot be used"),
        ({"reward": "scorer"}, "has no model yet"),
        ({"model": tmp_path}, "could not be downloaded or loaded"),
        ({"output": tmp_path}, "cannot be written"),
        ({"resume": 999999}, "no tuning run 999999"),
    ):
        with pytest.raises(CommandError, match=message):
            tune(tiny, **options)
    Reference.objects.all().delete()
    Study.objects.update(encoder="none")
    for reward, message in (("cider", "CIDEr needs references"), ("clip", "CLIP-S needs one encoder")):
        with pytest.raises(CommandError, match=message):
            tune(tiny, reward=reward)
    monkeypatch.setattr("captioning.extra.find_spec", lambda name: None)
    with pytest.raises(CommandError, match="captioning extra"):
        tune(tiny)


@one_database
def test_two_systems_captions_go_into_one_study(db, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("captioning.core.captioner.Captioner.text", lambda self, tokens: "=sum a dog")
    (folder := tmp_path / "photos" / "inner").mkdir(parents=True)
    for path in (folder / "a.png", folder.parent / "a.png", folder.parent / "-b, é.PNG"):
        path.write_bytes(picture(len(str(path))))
    (folder / "broken.jpg").write_bytes(b"no image")
    make_study(images=0)
    for system in ("", "other"):
        out, err = io.StringIO(), io.StringIO()
        call_command(
            "caption", folder.parent, model=str(tiny), system=system, tokens=2, stdout=out, stderr=err
        )
        assert "inner/broken.jpg is damaged" in err.getvalue()
        assert out.getvalue().count(",'=sum a dog,") == 3
        (tmp_path / "items.csv").write_text(out.getvalue())
        command("import_items", "pilot", tmp_path / "items.csv", "--images", folder.parent)
    assert set(Item.objects.values_list("system", "image__name", "caption")) == {
        (system, name, "=sum a dog")
        for system in ("tiny", "other")
        for name in ("a.png", "inner/a.png", "-b, é.PNG")
    }


def test_caption_says_what_is_wrong(tiny, tmp_path, write):
    with pytest.raises(CommandError, match="has no JPEG"):
        command("caption", tmp_path)
    write(b"no image", "a.jpg")
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr("about.json", '{"format": 2}')
    for flags, message in (
        ((), "No image could be captioned:\na.jpg is damaged"),
        (("--beams", 0), "from 1 to 16"),
        (("--adapter", tmp_path / "a.jpg"), "was not made by `tune`"),
        (("--adapter", tmp_path / "later.zip"), "has format 2"),
        (("--adapter", tmp_path / "absent.zip"), "cannot be read"),
    ):
        with pytest.raises(CommandError, match=message):
            command("caption", tmp_path, "--model", tiny, *flags)


def test_page_starts_cancels_resumes_and_shows_a_run(study, tiny, client, django_user_model, monkeypatch):
    monkeypatch.setattr("captioning.tuning.forms.CAPTIONER", str(tiny))
    user, page = django_user_model.objects.create_user("ada"), "/studies/pilot/tuning/"
    Membership.objects.create(study=study, user=user, role="researcher")
    client.force_login(user)
    assert "no reward called" in client.post(page, {"reward": "pac", "pac": os.devnull}).text
    queued = client.post(page, SMALL | {"method": "ppo", "model": "someone/else"}, follow=True)
    first = Job.objects.get(kind="tune")
    assert first.arguments["options"]["model"] == str(tiny) and "data-live" in queued.text
    assert client.get(f"{page}{first.pk}.zip").status_code == 404
    assert "Resume" in client.post(f"{page}{first.pk}/cancel", follow=True).text
    for _ in range(2):
        client.post(f"{page}{first.pk}/resume")
    job = Job.objects.get(kind="tune", state="queued")
    run_job(job.pk)

    Membership.objects.update(role="viewer")
    shown = client.get(page).text
    assert all(
        words in shown
        for words in ("On 1 held-out image", "data:image/svg", "Model-written", "KL weight 0.05")
    )
    assert "data-live" not in shown and "Tune a captioner</h2>" not in shown
    about, _ = read_archive(b"".join(client.get(f"{page}{job.pk}.zip").streaming_content))
    assert (about["format"], about["method"], about["model"]) == (1, "ppo", str(tiny))
    other = make_study("other", images=0)
    Membership.objects.create(study=other, user=user, role="owner")
    assert client.get(f"/studies/other/tuning/{job.pk}.zip").status_code == 404
