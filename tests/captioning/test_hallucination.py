import json

import pytest

from captioning.core.hallucination import Vocabulary
from captioning.core.repetition import repeats
from captioning.metrics.object_files import read_objects, read_vocabulary
from jobs.errors import UserError
from tests.factories import make_study

COCO = Vocabulary()


@pytest.mark.parametrize(
    ("caption", "objects"),
    [
        ("Two Men and a woman's puppies.", ["person", "person", "dog"]),
        (
            "buses, knives, mice, benches, ties and skis under grey skies",
            ["bus", "knife", "mouse", "bench", "tie", "skis"],
        ),
        ("hot dogs, a hot-dog and two teddy bears", ["hot dog", "hot dog", "teddy bear"]),
        ("It is hot. Dogs and a bear sleep.", ["dog", "bear"]),
        ("a baby elephant, a passenger train and a baby", ["elephant", "train", "person"]),
        ("wine glasses by a man-made pond with train tracks", ["wine glass"]),
        ("an orange cat in orange, an orange on a plate, and oranges", ["cat", "orange", "orange"]),
        ("a cat/dog in a catalogue", ["cat", "dog"]),
        ("", []),
    ],
)
def test_mentions(caption, objects):
    assert COCO.mentions(caption) == objects


def test_cocos_eighty_objects_are_the_default():
    assert len(COCO) == 80


def test_a_users_vocabulary_replaces_it_and_a_toilets_seat_is_no_chair():
    own = Vocabulary([["chair", "seat"], ["toilet"], ["glasses", "spectacles"], ["glass"]])
    assert own.mentions("a dog on a seat, in glasses, with a glass") == ["chair", "glasses", "glass"]
    assert own.mentions("the seat of a toilet") == ["toilet"]


def test_listed_names_are_matched_or_become_objects():
    vocabulary = Vocabulary()
    found = vocabulary.include(["Puppies", "red car", "lamps", "floor lamp"])
    assert found == {"Puppies": "dog", "red car": "car", "lamps": "lamps", "floor lamp": "lamps"}
    assert vocabulary.mentions("a lamp") == ["lamps"]


def test_repeats_count_the_n_grams_already_used():
    captions = ["A dog, a dog and a dog.", "dog dog dog dog", "one", ""]
    assert [repeats(captions, n).tolist() for n in (1, 2, 3, 4)] == [
        [4, 3, 0, 0],
        [2, 2, 0, 0],
        [0, 1, 0, 0],
        [0] * 4,
    ]


INSTANCES = {
    "images": [{"id": 7, "file_name": "photo0.png"}, {"id": 8, "file_name": "photo1.png"}],
    "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "teddy bear"}],
    "annotations": [{"image_id": 7, "category_id": n, "segmentation": [[1, 2]]} for n in (1, 2, 1)],
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("o.csv", "image,object\nphoto0.png,dog\nphoto0.png,teddy_bear\nphoto1.png,\nother.png,cat"),
        ("o.csv", 'image,objects\nphoto0,"dog, teddy bear"\nphoto1,none'),
        ("o.csv", "image,objects\nphoto0.png,“dog”; teddy bear.\nphoto1.png,"),
        ("o.csv", "image,labels\nphoto0.png,\"['dog', 'teddy bear']\"\nphoto1.png,[]"),
        ("o.json", json.dumps({"photo0.png": ["dog", "teddy bear"], "photo1.png": []})),
        ("o.json", json.dumps(INSTANCES)),
    ],
)
def test_each_layout_gives_the_same_objects(db, write, name, text):
    found = read_objects(make_study(images=2, captions=1), write(text, name), name)
    assert found == {"photo0.png": ["dog", "teddy bear"], "photo1.png": []}


def test_bad_files_are_refused_by_their_cause(db, write, tmp_path):
    study = make_study(images=1, captions=1)
    for name, text, cause in [
        ("o.csv", "image,caption\nphoto0.png,a dog", "no 'objects' column"),
        ("o.csv", "image,objects\nother.png,dog", "None of the images"),
        ("o.csv", "image,objects\nphoto0.png,17", "'17' is not an object's name"),
        ("o.csv", "image,objects\nphoto0.png,", "names no object"),
        (
            "o.json",
            json.dumps(INSTANCES | {"categories": [{"id": n, "name": None} for n in (1, 2)]}),
            "'' is not",
        ),
        ("o.json", json.dumps(INSTANCES | {"categories": []}), "not whole as COCO instances"),
    ]:
        with pytest.raises(UserError, match=cause):
            read_objects(study, write(text, name), name)
    for text, cause in [
        ("\n", "is empty"),
        ('{"dog": ["pup"]}', "line 1"),
        ("club, bat\nanimal, bat", "line 2: 'bat' means 'animal' here, and 'club'"),
    ]:
        with pytest.raises(UserError, match=cause):
            read_vocabulary(write(text, "v.txt"), "v.txt")
    with pytest.raises(UserError, match="not a file"):
        read_vocabulary(tmp_path / "absent", "absent")
