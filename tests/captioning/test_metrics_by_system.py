import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from statsmodels.stats.multitest import multipletests

from analysis.examples.filters import METRIC, Filters
from annotation.study.names import Disclosure
from captionjury.examples.browsing import find_examples
from jobs.models import Job
from jobs.running import run_job
from tests.captioning.test_metrics import measure
from tests.factories import command, make_study, picture

REFERENCES = {
    "0.png": ["a dog runs on the grass", "a brown puppy is running outside in a park"],
    "1.png": ["two men sit on a bench", "people resting"],
    "2.png": ["a red car on a street", "a parked car"],
}
CAPTIONS = {
    "plain": {"0.png": "a dog on the grass", "1.png": "two men sit", "2.png": "a red car", "3.png": "a vase"},
    "gamed": {"0.png": "a dog a dog a cat", "1.png": "a cat on a bench a cat"},
}
PAGE = "/studies/pilot/metrics/"


@pytest.fixture
def load(db, write, tmp_path, without_wordnet):
    def load(*, systems=True):
        study, rows = make_study(images=0), ["image,system,caption,rating_1"]
        for number in range(4):
            (tmp_path / f"{number}.png").write_bytes(picture(number))
        for system, captions in CAPTIONS.items():
            rating = 5 if system == "plain" else 1
            rows += [f"{image},{system * systems},{text},{rating}" for image, text in captions.items()]
        command("import_items", "pilot", write("\n".join(rows)))
        command("import_references", "pilot", write(json.dumps(REFERENCES), "references.json"))
        return study

    return load


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


def test_each_systems_corpus_scores_are_pycocoevalcaps(load):
    load()
    systems = {system["name"]: system["corpus"] for system in measure()[0]["systems"]}
    for name, captions in CAPTIONS.items():
        references = {image: REFERENCES[image] for image in captions if image in REFERENCES}
        both = references, {image: [captions[image]] for image in references}
        expected = {f"BLEU-{n}": x for n, x in enumerate(Bleu(4).compute_score(*both, verbose=0)[0], 1)}
        expected |= {"ROUGE-L": Rouge().compute_score(*both)[0], "CIDEr": Cider().compute_score(*both)[0]}
        assert values(systems[name]["metrics"]) == pytest.approx(expected, rel=1e-9)
    assert systems["plain"]["items"] == 3 and "left out (1)" in systems["plain"]["note"]
    assert "Corpus scores, as papers print them" in command("metrics", "pilot")


def test_a_study_without_systems_is_one_corpus(load):
    load(systems=False)
    result, _ = measure()
    assert (result["corpus"]["items"], result["corpus"]["images"]) == (5, 3)
    assert "several captions" in result["corpus"]["note"]
    # Of 24 words, 17 match. The closest references have 6 + 2 + 3 + 6 + 6, so there is no penalty.
    assert result["corpus"]["metrics"]["BLEU-1"]["value"] == pytest.approx(17 / 24)
    assert result["invented_objects"] == [{"name": "cat", "captions": 2}]


def test_faults_are_counted_and_agree_with_people_who_dislike_them(load):
    load()
    result, _ = measure()
    gamed, plain = (values(system["faults"]) for system in result["systems"])
    # It names dog, dog, cat; and cat, bench, cat.
    chair = {"CHAIRs (references)": 1, "CHAIRi (references)": 3 / 6}
    assert gamed == pytest.approx(chair | {"Rep-1": 3, "Rep-2": 1.5, "Rep-3": 0.5, "Rep-4": 0})
    assert set(plain.values()) == {0}
    for system in result["systems"]:
        shares = [system["corpus"]["metrics"]["ROUGE-L"], system["faults"]["CHAIRs (references)"]]
        shares += [system["metrics"][name] for name in ("BLEU-1", "METEOR", "ROUGE-L")]
        assert all(share["ci95"][1] <= 1 for share in shares)
    faults = {fault["name"]: fault for fault in result["faults"]}
    assert faults["CHAIRi (references)"]["mean"] == pytest.approx(3 / 9)
    assert faults["Rep-2"]["lower_is_better"] and faults["Rep-2"]["tau_c_flat"] == pytest.approx(4 * 8 / 36)


def test_pairs_are_tested_on_shared_answers_with_holms_correction(load):
    load()
    tests = measure()[0]["tests"]["tau_c_flat"]
    tested = [pair for pair in tests["pairs"] if pair["p"] is not None]
    expected = multipletests([pair["p"] for pair in tested], method="holm")[1]
    assert np.array([pair["p_holm"] for pair in tested]) == pytest.approx(expected)
    counts = {frozenset((pair["first"], pair["second"])): pair["difference"]["n"] for pair in tests["pairs"]}
    assert (counts[frozenset(("Rep-1", "Rep-2"))], counts[frozenset(("Rep-1", "CIDEr"))]) == (6, 5)
    assert all(pair["difference"]["value"] >= 0 for pair in tested)
    assert "not shown" in tests["conclusion"]


def invented(*arguments):
    rows = csv.DictReader(io.StringIO(command("metrics", "pilot", "--format", "csv", *arguments)))
    return [row["invented_objects"] for row in rows]


def test_a_list_adds_to_the_references_and_is_kept_until_forgotten(load, write):
    load()
    listed = write("image,objects\n0.png,kitten\n3.png,bowl", "objects.csv")
    assert invented("--objects", listed) == invented() == ["", "", "", "vase", "", "cat"]
    assert invented("--forget-objects") == ["", "", "", "", "cat", "cat"]


def test_objects_listed_without_commas_get_a_note(load, write):
    load()
    listed = write("image,objects\n0.png,dog cat\n3.png,hot dog", "objects.csv")
    notes = json.loads(command("metrics", "pilot", "--objects", listed, "--format=json"))["notes"]
    assert any("count as one: 1, such as 'dog cat', read as 'cat'" in note for note in notes)


def test_the_page_takes_both_files_and_refuses_a_bad_one(load, admin_client):
    load()
    page = admin_client.post(PAGE, {"objects": SimpleUploadedFile("mine.csv", b"image,objects\nx.png,cat")})
    assert "None of the images in mine.csv" in page.text and not Job.objects.filter(kind="metrics").exists()
    objects = SimpleUploadedFile("mine.csv", b"image,objects\n3.png,flower")
    admin_client.post(
        PAGE, {"objects": objects, "vocabulary": SimpleUploadedFile("v.txt", b"<b>urn, vase\n")}
    )
    run_job(Job.objects.get(kind="metrics").pk)
    page = admin_client.get(PAGE)
    assert "CHAIRs (object list)" in page.text and "Seems to invent: &lt;b&gt;urn" in page.text


def test_figures_in_format_1_open_and_their_clip_s_is_not_called_the_published_one(db, admin_client):
    study = make_study(images=1)
    stored = json.loads(Path(__file__).with_name("metrics-format-1.json").read_text())
    stored["result"]["file"] = default_storage.save("results/old", ContentFile(stored.pop("csv").encode()))
    Job.objects.create(kind="metrics", subject=study.subject, state="done", **stored)
    page = admin_client.get(PAGE)
    assert "CLIP-S (no prompt)" in page.text and "An earlier release computed" in page.text
    first, old = (
        admin_client.get(f"{PAGE}figures.json").json()["metrics"][0],
        stored["result"]["metrics"]["metrics"][0],
    )
    assert (first["name"], first["details"]) == ("CLIP-S (no prompt)", old["details"])
    assert ",win_share,CLIP-S (no prompt),Cosine," in admin_client.get(f"{PAGE}items.csv").text
    for name in ("", "CLIP-S", "CLIP-S (no prompt)"):
        metric = find_examples(
            study, Filters(METRIC, metric=name), Disclosure(study, names=True), wait=True
        ).metric
        assert (metric.name, metric.values["i0c2"]) == ("CLIP-S (no prompt)", pytest.approx(1.8324867))
