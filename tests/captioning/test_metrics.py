import csv
import io
import json
import math
import string
import zlib

import numpy as np
import pytest
import torch
from django.core.management import CommandError
from PIL import Image
from pycocoevalcap.cider.cider import Cider as LibraryCider
from safetensors.torch import save_file
from scipy import stats
from torch.nn import functional

from annotation.models import Membership
from captioning.core import validity
from captioning.core.clip_names import is_published, prompt_for
from captioning.core.meteor import Meteor
from captioning.core.overlap import Cider, bleu, rouge_l
from captioning.core.pac import open_pac
from captioning.core.similarity import clip_score, ref_clip_score, retrieval
from captioning.core.splits import Split
from captioning.core.validity import NOBODY, Judged
from jobs.errors import UserError
from jobs.models import Job
from jobs.running import run_job
from learning.tasks.hub import EncoderUnavailable
from tests.factories import command, make_study, picture

CPU = torch.device("cpu")
REFERENCES = [["a dog runs on grass", "the dog is running"], ["two men sit on a bench"], ["a red car"]]


def test_cider_is_the_librarys_and_does_not_change_with_the_batch():
    captions = ["a dog runs", "men sit on grass", "a red car"]
    expected = LibraryCider().compute_score(
        dict(enumerate(REFERENCES)), dict(enumerate([x] for x in captions))
    )
    cider = Cider(REFERENCES)
    assert cider.score(captions, REFERENCES) == pytest.approx(expected[1])
    assert cider.score(["A dog runs."], REFERENCES[:1]) == pytest.approx(expected[1][:1])


def test_bleu_and_rouge_match_a_hand_calculation():
    captions, references = ["two men sit on grass", "..."], [REFERENCES[1]] * 2
    precisions = np.cumprod([4 / 5, 3 / 4, 2 / 3, 1 / 2]) ** (1 / np.arange(1, 5))
    assert bleu(captions, references) == pytest.approx(np.array([math.exp(1 - 6 / 5) * precisions, [0] * 4]))
    assert rouge_l(captions, references) == pytest.approx([2.44 * 0.8 * (4 / 6) / (4 / 6 + 1.44 * 0.8), 0])


def test_meteor_without_wordnet_matches_stems_and_says_so(without_wordnet):
    meteor = Meteor()
    # Three of three words match, in one chunk, and the reference has four.
    expected = 0.75 / (0.9 + 0.1 * 0.75) * (1 - 0.5 / 27)
    assert meteor.score(["the dogs running", ""], [["the dog runs far"]] * 2) == pytest.approx([expected, 0])
    assert "WordNet is not installed" in meteor.variant


def test_meteor_matches_synonyms_by_default():
    captions = ["a kid on a couch", "the men ran to a big car", "a kid on a rock"]
    references = [["a child on a sofa"], ["the man runs to a large auto"], ["a child on a sofa"]]
    # From NLTK 3.10's meteor_score, on Debian's WordNet 3.0.
    assert Meteor().score(captions, references) == pytest.approx([0.996, 0.84126984, 0.79375])


def test_clip_scores_match_a_hand_calculation():
    images, captions = np.array([[1.0, 0]] * 3), np.array([[0.6, 0.8], [-0.6, 0.8], [0.6, 0.8]])
    references = [np.eye(2), np.array([[0, -1.0]]), np.array([[0, -1.0]])]
    assert clip_score(images, captions) == pytest.approx([1.5, 0, 1.5])
    assert ref_clip_score(images, captions, references) == pytest.approx([2 * 1.5 * 0.8 / 2.3, 0, 0])


def test_tied_images_share_their_ranks():
    captions = np.array([[1.0, 0, 0], [0.8, 0.6, 0], [0.5, 0.5, 0], [0.8, 0.6, 0]])
    first, reciprocal = retrieval(np.eye(3), captions, np.array([0, 1, 1, 2]))
    assert first == pytest.approx([1, 0, 0.5, 0])
    assert reciprocal == pytest.approx([1, 1 / 2, 3 / 4, 1 / 3])


def test_tau_c_and_its_interval_match_leaving_out_each_image():
    rng = np.random.default_rng(0)
    values, images, rated = rng.normal(size=40), np.arange(40) // 2, np.repeat(np.arange(40), 3)
    ratings = np.clip(np.round(values[rated] + rng.normal(size=120)), -1, 2)
    found = validity.flat_tau_c(values, Judged(rated[None], ratings, np.full(120, NOBODY)), images)
    tau, *without = (
        stats.kendalltau(values[rated][keep], ratings[keep], variant="c").statistic
        for keep in (images[rated] != image for image in range(-1, 20))
    )
    reach = stats.t.ppf(0.975, 19) * math.sqrt(19 * np.var(without)) / (1 - tau**2)
    assert found.value == pytest.approx(tau)
    assert found.ci95 == pytest.approx(np.tanh(np.arctanh(tau) + np.array([-reach, reach])))


@pytest.mark.parametrize(
    ("metric_levels", "rating_levels"), [(2, 5), (7, 2), (9, 3), (40, 100), (1000, 1000)]
)
def test_tau_c_is_scipys_with_any_ties(metric_levels, rating_levels):
    rng = np.random.default_rng(0)
    values, ratings = (
        rng.integers(levels, size=200).astype(float) for levels in (metric_levels, rating_levels)
    )
    found = validity.flat_tau_c(
        values, Judged(np.arange(200)[None], ratings, np.arange(200) % 3), np.arange(200)
    )
    assert found.value == pytest.approx(stats.kendalltau(values, ratings, variant="c").statistic)


def test_constant_metric_has_no_correlation():
    found = validity.flat_tau_c(
        np.ones(3), Judged(np.arange(3)[None], np.arange(3.0), np.zeros(3, int)), np.arange(3)
    )
    assert (found.value, found.reason) == (None, "the metric is the same for every item")


def test_a_mean_has_the_interval_of_its_metrics_own_range():
    images = np.arange(4)
    low, high = stats.ttest_1samp([0.5, 0.9, 1, 1], 0).confidence_interval()
    assert high > 1
    assert validity.metric_mean(np.array([0.5, 0.9, 1, 1]), images, is_share=True).ci95 == pytest.approx(
        (low, 1)
    )
    # Repeats are counts, even where none is above 1.
    high = stats.ttest_1samp([0, 1, 0, 1], 0).confidence_interval().high
    assert validity.metric_mean(np.array([0.0, 1, 0, 1]), images).ci95 == pytest.approx((0, high))
    none_invented = stats.binomtest(0, 4).proportion_ci()
    assert validity.metric_mean(np.zeros(4), images, is_share=True).ci95 == pytest.approx(
        tuple(none_invented)
    )


def test_a_correlation_that_rests_on_one_caption_is_not_called_sure():
    images, systems = np.divmod(np.arange(60), 3)
    ratings = Judged(np.arange(60)[None], systems + images % 2 * (systems == 1), np.full(60, NOBODY))
    found = validity.system_pearson((np.arange(60) == 2) * 1.0, ratings, images, systems)
    assert found.value == pytest.approx(stats.pearsonr([0, 0, 1], [0, 1.5, 2]).statistic)
    assert found.ci95[0] < 0


def test_accuracy_halves_the_metrics_ties_and_drops_peoples():
    items = np.array([[0, 1, 0, 1, 0, 0], [1, 0, 2, 2, 1, 3]])
    pairs = Judged(items, np.array([-1.0, 1, 1, 1, 0, 1]), np.arange(6))
    found = validity.pair_accuracy(np.array([1, 2, 2, np.nan]), pairs, np.arange(4))
    assert (found.value, found.n) == (2.5 / 4, 4)


def test_system_correlations_are_pearsons_on_the_means():
    rng = np.random.default_rng(1)
    systems, images = np.arange(40) % 4, np.arange(40) // 4
    values, ratings = systems + rng.normal(size=(2, 40))
    rated = Judged(np.arange(40)[None], ratings, np.full(40, NOBODY))
    expected = stats.pearsonr(values.reshape(10, 4).mean(0), ratings.reshape(10, 4).mean(0)).statistic
    assert validity.system_pearson(values, rated, images, systems).value == pytest.approx(expected)

    a, b = np.array([(i, j) for i in range(40) for j in range(40) if i != j and images[i] == images[j]]).T
    won = np.sign(ratings[a] - ratings[b])
    means = [each.reshape(10, 12).mean(0) for each in (values[a] - values[b], won)]
    once = (a < b) == (images[a] % 2 == 0)
    pairs = Judged(np.array([a, b]), won, np.arange(120) % 5).where(once)
    found = validity.system_pearson(values, pairs, images, systems)
    assert (found.value, found.n) == (pytest.approx(stats.pearsonr(*means).statistic), 6)


# PAC-S

WIDTH = 128
LETTERS = [*string.ascii_lowercase, *string.digits]
TOKENS = [*LETTERS, *(f"{letter}</w>" for letter in LETTERS), "<|startoftext|>", "<|endoftext|>"]


@pytest.fixture
def weights(tmp_path):
    """A tiny random CLIP under OpenAI's names, with a tokenizer that spells each word out."""
    (tmp_path / "vocab.json").write_text(json.dumps({token: at for at, token in enumerate(TOKENS)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    shapes = {
        "visual.conv1.weight": (WIDTH, 3, 8, 8),
        "visual.class_embedding": (WIDTH,),
        "visual.positional_embedding": (5, WIDTH),
        "visual.proj": (WIDTH, 8),
        "token_embedding.weight": (len(TOKENS), WIDTH),
        "positional_embedding": (40, WIDTH),
        "text_projection": (WIDTH, 8),
        "logit_scale": (),
    }
    layers = dict.fromkeys(["visual.ln_pre.", "visual.ln_post.", "ln_final."], (WIDTH,))
    for block in (f"{tower}transformer.resblocks.{n}." for tower in ("", "visual.") for n in range(2)):
        layers |= {f"{block}ln_1.": (WIDTH,), f"{block}ln_2.": (WIDTH,)}
        layers |= {f"{block}attn.in_proj_": (3 * WIDTH, WIDTH), f"{block}attn.out_proj.": (WIDTH, WIDTH)}
        layers |= {f"{block}mlp.c_fc.": (32, WIDTH), f"{block}mlp.c_proj.": (WIDTH, 32)}
    for name, shape in layers.items():
        shapes |= {f"{name}weight": shape, f"{name}bias": shape[:1]}
    seeded = torch.Generator().manual_seed(0)
    return {name: 0.3 * torch.randn(shape, generator=seeded) for name, shape in shapes.items()}


def norm(w, name, x):
    return functional.layer_norm(x, (WIDTH,), w[f"{name}.weight"], w[f"{name}.bias"])


def through(w, tower, x, mask=None):
    for block in (f"{tower}transformer.resblocks.{n}." for n in range(2)):
        attention = torch.nn.MultiheadAttention(WIDTH, 2)
        attention.load_state_dict({name: w[f"{block}attn.{name}"] for name in attention.state_dict()})
        x = x + attention(*[norm(w, f"{block}ln_1", x)] * 3, attn_mask=mask)[0].detach()
        inner = norm(w, f"{block}ln_2", x) @ w[f"{block}mlp.c_fc.weight"].T + w[f"{block}mlp.c_fc.bias"]
        inner = inner * torch.sigmoid(1.702 * inner)
        x = x + inner @ w[f"{block}mlp.c_proj.weight"].T + w[f"{block}mlp.c_proj.bias"]
    return x


def text_vector(w, text):
    words = f"a photo depicts {text}".lower().split()
    spelt = [token for word in words for token in (*word[:-1], f"{word[-1]}</w>")][:38]
    ids = [TOKENS.index(token) for token in ("<|startoftext|>", *spelt, "<|endoftext|>")]
    x = w["token_embedding.weight"][ids] + w["positional_embedding"][: len(ids)]
    x = through(w, "", x, torch.ones(len(ids), len(ids), dtype=torch.bool).triu(1))
    return functional.normalize(norm(w, "ln_final", x)[-1] @ w["text_projection"], dim=0).numpy()


def image_vector(w, pixels):
    mean, sd = torch.tensor([[0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]])
    x = ((torch.tensor(pixels) / 255 - mean) / sd).permute(2, 0, 1)
    patches = functional.conv2d(x, w["visual.conv1.weight"], stride=8).flatten(1).T
    x = torch.cat([w["visual.class_embedding"][None], patches]) + w["visual.positional_embedding"]
    x = through(w, "visual.", norm(w, "visual.ln_pre", x))
    return functional.normalize(norm(w, "visual.ln_post", x[0]) @ w["visual.proj"], dim=0).numpy()


@pytest.mark.parametrize("name", ["pac.pth", "pac.safetensors"])
def test_checkpoint_gives_the_vectors_of_openais_network(weights, tmp_path, name):
    torch.save({"state_dict": weights, "epoch": 3}, tmp_path / "pac.pth")
    save_file(weights, tmp_path / "pac.safetensors")
    model, texts = open_pac(tmp_path / name, CPU), ["A dog", "two men sit on a bench " * 5]
    pixels = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
    assert model.images([Image.fromarray(pixels)])[0] == pytest.approx(
        image_vector(weights, pixels[:, 4:20]), abs=1e-4
    )
    assert model.captions(texts) == pytest.approx(
        np.array([text_vector(weights, x) for x in texts]), abs=1e-4
    )


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_unsound_checkpoints_are_refused_and_run_nothing(weights, tmp_path):
    for content, reason in [
        ({"state_dict": Toucher(tmp_path / "ran")}, "plain tensors"),
        ({"fc.weight": torch.ones(1)}, "layout of OpenAI's CLIP"),
        ({name: x for name, x in weights.items() if name != "ln_final.bias"}, "lacks"),
        (weights | {"visual.conv1.lora_A": torch.ones(1)}, "unknown weight"),
    ]:
        torch.save(content, tmp_path / "bad.pth")
        with pytest.raises(ValueError, match=reason):
            open_pac(tmp_path / "bad.pth", CPU)
    assert not (tmp_path / "ran").exists()


# The command and the page

ITEMS = [(image, n) for image in range(4) for n in range(3)]
RATED = {(image, n): 1 + n + image % 2 * (n != 1) for image, n in ITEMS}


def vector(text):
    row = np.random.default_rng(zlib.crc32(text.encode())).normal(size=6)
    return row / np.linalg.norm(row)


class HashEncoder:
    """Every image looks like the text that it is given."""

    def __init__(self, shown=""):
        self.shown = shown

    def images(self, pictures):
        return self.captions([self.shown] * len(pictures))

    def captions(self, texts):
        return np.array([*map(vector, texts)])

    def too_long(self, texts):
        return [False] * len(texts)


@pytest.fixture
def study(db, write, without_wordnet):
    study = make_study(tasks=["rating", "same_image"])
    rows = ["annotator,annotator_kind,origin,item_a,item_b,answer"]
    for (image, n), rating in RATED.items():
        item = f"i{image}c{n}"
        rows += [f"ann,person,random,{item},,{rating}", f"judge,model,random,{item},,{5 - n}"]
        rows += [f"ann,person,random,{item},i{image}c2,b"] * (n < 2)
        rows += [f"bob,person,active,{item},i{image}c2,a"] * (n < 2)
    command("import_answers", "pilot", write("\n".join(rows)))
    return study


@pytest.fixture
def references(write):
    rows = [f"photo{image}.png,caption 2 of the image {image}" for image in range(4)]
    return write("\n".join(["image,reference", *rows]), "references.csv")


def measure(*arguments):
    result = json.loads(command("metrics", "pilot", "--format", "json", *arguments))
    return result, {metric["name"]: metric for metric in result["metrics"]}


def column(name, *arguments):
    rows = csv.DictReader(io.StringIO(command("metrics", "pilot", "--format", "csv", *arguments)))
    return [float(row[name]) for row in rows]


def import_vectors(folder, *arguments):
    names = {
        "image": [f"photo{image}.png" for image in range(4)],
        "caption": [f"Caption {n} of image {image}" for image, n in ITEMS],
    }
    arrays = {f"{part}_vectors": [3 * vector(x) for x in given] for part, given in names.items()}
    np.savez(folder / "v.npz", images=names["image"], captions=names["caption"], **arrays)
    command("import_vectors", "pilot", folder / "v.npz", *arguments)
    return np.array([vector(f"photo{i}.png") @ vector(f"Caption {n} of image {i}") for i, n in ITEMS])


def test_without_an_encoder_words_are_set_beside_peoples_answers_alone(study, references):
    result, metrics = measure("--references", references)
    assert list(metrics) == ["BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr"]
    assert result["answers"] == {"rating": 12, "same_image": 8, "cross_pair": 0}
    # Caption 2 shares five words with its reference, and the others four.
    shared = [4 + (n == 2) for _, n in ITEMS]
    expected = stats.kendalltau(shared, list(RATED.values()), variant="c").statistic
    assert metrics["BLEU-1"]["tau_c_flat"] == pytest.approx(expected)
    assert metrics["BLEU-1"]["same_image_accuracy"] == 1
    best = result["systems"][2]
    assert (best["name"], best["mean_rating"]["value"], best["win_share"]["value"]) == ("maker2", 3.5, 1)
    assert best["metrics"]["BLEU-1"]["value"] == pytest.approx(math.exp(1 - 6 / 5))


def test_answers_to_a_task_that_scores_no_item_are_left_out(study, references):
    study.questions.filter(task="rating").update(task="other")
    assert measure("--references", references)[0]["answers"] == {
        "rating": 0,
        "same_image": 8,
        "cross_pair": 0,
    }


def test_a_missing_encoder_is_noted_by_its_cause_alone(study, references, tmp_path, monkeypatch):
    def unreachable(name, device):
        raise EncoderUnavailable("It is gone.")

    import_vectors(tmp_path, "--encoder", "some/encoder")
    monkeypatch.setattr("learning.tasks.encoding.load_encoder", unreachable)
    assert measure("--references", references)[0]["notes"][0].endswith("cannot be encoded. It is gone.")


def test_earlier_rating_columns_count(db, write, tmp_path):
    make_study(images=0)
    (tmp_path / "a.png").write_bytes(picture())
    items = write(
        "image,caption,rating_1,rating_2\na.png,a red car,3,4\na.png,a red bus,2,3\na.png,two men,1,1"
    )
    command("import_items", "pilot", items)
    _, metrics = measure("--references", write("image,reference\na.png,a red car", "r.csv"))
    expected = stats.kendalltau([3, 3, 2, 2, 0, 0], [3, 4, 2, 3, 1, 1], variant="c").statistic
    assert metrics["BLEU-1"]["tau_c_flat"] == pytest.approx(expected)


def test_imported_vectors_give_clip_s_under_their_own_name(study, references, tmp_path):
    floored = 2.5 * import_vectors(tmp_path).clip(0)
    result, metrics = measure("--references", references)
    expected = stats.kendalltau(floored, list(RATED.values()), variant="c").statistic
    assert metrics["CLIP-S (imported vectors)"]["tau_c_flat"] == pytest.approx(expected)
    assert metrics["CLIP-S (imported vectors)"]["mean"] == pytest.approx(floored.mean())
    assert {"R@1", "MRR"} < set(metrics)
    assert "RefCLIP-S is left out" in result["notes"][0]


def test_references_are_encoded_once_and_a_failure_is_told(study, references, tmp_path, monkeypatch):
    free, seen = 2.5 * import_vectors(tmp_path, "--encoder", "some/encoder").clip(0), []

    def unreachable(name, device):
        raise UserError("The encoder could not be loaded.")

    monkeypatch.setattr("learning.tasks.encoding.load_encoder", unreachable)
    result, metrics = measure("--references", references)
    assert "could not be loaded" in result["notes"][0] and "CLIP-S (some/encoder)" in metrics

    class Encoder:
        def captions(self, texts):
            seen.extend(texts)
            return np.array([*map(vector, texts)])

        def too_long(self, texts):
            return [False] * len(texts)

    monkeypatch.setattr("learning.tasks.encoding.load_encoder", lambda name, device: Encoder())
    near = [
        max(0, vector(f"Caption {n} of image {i}") @ vector(f"caption 2 of the image {i}")) for i, n in ITEMS
    ]
    expected = stats.hmean([free, near])
    assert expected.any()
    for _ in range(2):
        assert column("RefCLIP-S (some/encoder)") == pytest.approx(expected, abs=1e-6)
    assert len(seen) == 4


def test_clip_s_on_clip_has_its_prompt_or_loses_its_name(study, references, tmp_path, monkeypatch):
    def unreachable(name, device):
        raise EncoderUnavailable("It is gone.")

    plain = import_vectors(tmp_path, "--encoder", "openai/clip-vit-base-patch32")
    monkeypatch.setattr("learning.tasks.encoding.load_encoder", unreachable)
    result, metrics = measure("--references", references)
    assert "CLIP-S" not in metrics and "not the published metric" in result["notes"][0]
    assert metrics["CLIP-S (no prompt)"]["mean"] == pytest.approx(2.5 * plain.clip(0).mean())

    monkeypatch.setattr("learning.tasks.encoding.load_encoder", lambda name, device: HashEncoder())
    captions = [(i, vector(f"A photo depicts Caption {n} of image {i}")) for i, n in ITEMS]
    free = [2.5 * max(0, vector(f"photo{i}.png") @ row) for i, row in captions]
    near = [max(0, vector(f"A photo depicts caption 2 of the image {i}") @ row) for i, row in captions]
    _, metrics = measure()
    assert metrics["CLIP-S"]["mean"] == pytest.approx(np.mean(free))
    assert metrics["RefCLIP-S"]["mean"] == pytest.approx(stats.hmean([free, near]).mean())
    assert metrics["Cosine"]["mean"] == pytest.approx(plain.mean())


@pytest.mark.parametrize(
    ("config", "model_type", "prompt"),
    [
        ("vit-b-32/config.json", "clip", "A photo depicts "),
        ("3d74acf/0_CLIPModel/config.json", "clip", "A photo depicts "),
        ("better-than-clip/config.json", "siglip", ""),
    ],
)
def test_a_folder_is_a_clip_by_what_it_holds(tmp_path, config, model_type, prompt):
    (tmp_path / config).parent.mkdir(parents=True)
    (tmp_path / config).write_text(json.dumps({"model_type": model_type}))
    assert prompt_for(str(tmp_path / config.partition("/")[0])) == prompt


def test_the_published_clip_has_a_short_name_in_sentence_transformers():
    assert is_published("clip-ViT-B-32") and not is_published("clip-ViT-L-14")


@pytest.mark.parametrize(
    ("encoder", "prompt"), [("openai/clip-vit-base-patch32", "A photo depicts "), ("google/siglip2-base", "")]
)
def test_the_tuning_reward_has_the_prompt_on_clip(study, references, monkeypatch, encoder, prompt):
    from captioning.tuning import measuring

    command("import_references", "pilot", references)
    monkeypatch.setattr(measuring, "load_encoder", lambda name, device: HashEncoder(prompt + "a dog"))
    image = study.images.get(name="photo0.png").digest
    options, split = {"reward": "clip", "encoder": encoder}, Split([], [image], [])
    measures = measuring.measures_for(study, options, split, CPU, use_references=True)
    figures = measures.of([image], ["a dog"])
    near = max(0, vector(f"{prompt}a dog") @ vector(f"{prompt}caption 2 of the image 0"))
    assert figures[measures.reward] == pytest.approx([2.5])
    assert figures[measures.stop_on] == pytest.approx([stats.hmean([2.5, near])])


def test_pac_s_comes_from_the_checkpoint(study, references, weights, tmp_path):
    pixels = [np.array(Image.open(io.BytesIO(picture(image, (16, 16))))) for image in range(4)]
    captions = [text_vector(weights, f"Caption {n} of image {i}") for i, n in ITEMS]
    cosines = np.array(
        [image_vector(weights, pixels[i]) @ row for (i, _), row in zip(ITEMS, captions, strict=True)]
    )
    turn = np.sign(cosines.mean())
    torch.save(
        {"state_dict": weights | {"visual.proj": weights["visual.proj"] * float(turn)}}, tmp_path / "p.pth"
    )
    free = 2 * (turn * cosines).clip(0)
    near = [
        text_vector(weights, f"caption 2 of the image {i}") @ row
        for (i, _), row in zip(ITEMS, captions, strict=True)
    ]
    _, metrics = measure("--references", references, "--pac", tmp_path / "p.pth")
    assert metrics["PAC-S"]["mean"] == pytest.approx(free.mean(), abs=1e-3)
    assert metrics["RefPAC-S"]["mean"] == pytest.approx(stats.hmean([free, near]).mean(), abs=1e-3)


def test_mistakes_get_one_clear_message(study, write, monkeypatch):
    for arguments, message in [
        ((), "No metric can be computed. The study has no reference captions"),
        (("--criterion", "beauty"), "has no criterion"),
        (("--pac", "absent.pth"), "is not a file"),
        (("--pac", write("some text", "pac.pth")), "pac.pth cannot be used for PAC-S"),
    ]:
        with pytest.raises(CommandError, match=message):
            measure(*arguments)
    monkeypatch.setattr("captioning.extra.find_spec", lambda name: None)
    with pytest.raises(CommandError, match="captioning extra"):
        measure()


def test_page_queues_the_job_then_sorts_pages_and_downloads(
    study, references, client, django_user_model, monkeypatch
):
    monkeypatch.setattr("captioning.metrics.views.ITEMS_A_PAGE", 4)
    command("import_references", "pilot", references)
    user, address = django_user_model.objects.create(username="rey"), "/studies/pilot/metrics/"
    client.force_login(user)
    assert client.get(address).status_code == 404
    Membership.objects.create(study=study, user=user, role="owner")
    assert client.get(f"{address}items.csv").status_code == 404
    client.post(address, {"pac": str(references)})
    job = Job.objects.get(kind="metrics")
    assert (job.queue, job.arguments["pac"]) == ("train", "")
    run_job(job.pk)

    page = client.get(address, {"order": "-BLEU-1"})
    assert [item["id"] for item, _ in page.context["rows"]] == ["i0c2", "i1c2", "i2c2", "i3c2"]
    assert "Page 1 of 3" in page.text and "maker1" in page.text and not page.context["stale"]
    rows = list(csv.DictReader(io.StringIO(client.get(f"{address}items.csv").getvalue().decode())))
    assert [float(row["mean_rating"]) for row in rows] == list(RATED.values())
    assert client.get(f"{address}figures.json").json()["criterion"] == "match"
