import json
import tracemalloc
from itertools import islice

import pytest
from django.core.management import CommandError

from annotation.exporting.preferences import export_preferences
from tests.factories import Person, command, exported, make_study, picture

ANSWERS = """annotator,item_a,item_b,answer,origin,annotator_kind,excluded
p,i0c0,i0c1,b,fixed,person,false
q,i0c1,i0c0,a,fixed,person,false
r,i0c0,i0c1,a,fixed,person,false
p,i0c0,i0c2,a,fixed,person,false
q,i0c0,i0c2,b,fixed,person,false
gone,i0c0,i0c2,a,fixed,person,true
llm,i0c0,i0c2,a,fixed,model,false
p,i0c1,i0c2,a,audit,person,false
p,i0c0,i1c0,a,fixed,person,false
p,i0c0,,5,fixed,person,false
p,i0c1,,1,fixed,person,false
p,i1c0,,4,fixed,person,false
p,i1c1,,5,fixed,person,false
q,i1c1,,2,fixed,person,false
p,i1c2,,4,fixed,person,false
"""


def test_only_peoples_clear_training_preferences_are_exported(db, write):
    study = make_study(images=2)
    command("import_answers", "pilot", write(ANSWERS))
    rows = exported(study, "preferences")
    assert list(rows[0])[:4] == ["prompt", "image", "chosen", "rejected"]
    assert [(row["image"], row["chosen"][8], row["rejected"][8]) for row in rows] == [
        ("photo0.png", "1", "0"),
        ("photo1.png", "0", "1"),
        ("photo1.png", "2", "1"),
    ]
    chat = command("export", "pilot", "preferences", "--format=jsonl", "--conversational", "--prompt=Say.")
    assert json.loads(chat.splitlines()[0]) == {
        "prompt": [{"role": "user", "content": "Say."}],
        "image": "photo0.png",
        "chosen": [{"role": "assistant", "content": "Caption 1 of image 0"}],
        "rejected": [{"role": "assistant", "content": "Caption 0 of image 0"}],
        "chosen_votes": 2,
        "rejected_votes": 1,
        "tie_votes": 0,
        "decided_by": "votes",
    }
    with pytest.raises(CommandError, match="It has: match"):
        command("export", "pilot", "preferences", "--criterion=wit")


def test_preferences_from_simulated_answers_say_so(db):
    study = make_study(images=1, tasks=["same_image"], selection="random", audit_share=0)
    Person(study, simulated=True).work()
    rows = exported(study, "preferences")
    assert [row["basis"] for row in rows] == ["includes simulated answers"] * 3
    assert all(row["chosen"] > row["rejected"] for row in rows)


# Two systems wrote "A dog." and two wrote "A cat.", one of them with another space.
TWINS = """id,image,caption,system,context
dog1,a.png,A dog.,s1,
cat1,a.png,A cat.,s2,
cat2,a.png,A  cat.,s3,
dog2,a.png,A dog.,s4,
fox,a.png,A fox.,s5,
owl,a.png,An owl.,s6,
dog3,a.png,A dog.,s1,At the zoo.
cat3,a.png,A cat.,s2,At the zoo.
"""
TWINS_ANSWERS = """annotator,item_a,item_b,answer
p,dog1,cat1,b
p,cat2,dog2,b
q,dog2,cat2,a
q,cat2,dog1,b
r,dog1,cat1,tie
p,dog1,dog2,a
p,dog1,fox,a
q,dog2,fox,b
p,dog3,cat3,b
p,dog3,fox,a
p,dog1,,5
p,dog2,,2
q,dog2,,2
p,owl,,4
p,fox,,4
"""


@pytest.fixture
def twins(db, tmp_path, write):
    study = make_study(images=0)
    (tmp_path / "a.png").write_bytes(picture())
    command("import_items", "pilot", write(TWINS), "--images", tmp_path)
    command("import_answers", "pilot", write(TWINS_ANSWERS))
    return study


def test_the_same_two_captions_give_one_row_by_majority(twins):
    rows = [[*row.values()] for row in exported(twins, "preferences")]
    ask = "Describe this image in one sentence."
    assert rows == [
        [ask, "a.png", "A dog.", "A cat.", "3", "1", "1", "votes"],
        [ask, "a.png", "An owl.", "A dog.", "0", "0", "0", "ratings"],  # 4 against the mean of 5, 2 and 2
        [f"At the zoo.\n\n{ask}", "a.png", "A cat.", "A dog.", "1", "0", "0", "votes"],
    ]


def test_datasets_loads_the_columns_that_trl_documents(twins, tmp_path, monkeypatch, capsysbinary):
    import datasets

    monkeypatch.chdir(tmp_path)
    command("export", "pilot", "preferences", "--format=parquet", "--conversational")
    (tmp_path / "chat.parquet").write_bytes(capsysbinary.readouterr().out)
    (tmp_path / "plain.jsonl").write_text(command("export", "pilot", "preferences", "--format=jsonl"))
    plain = datasets.Dataset.from_json("plain.jsonl", cache_dir=str(tmp_path))
    chat = datasets.Dataset.from_parquet("chat.parquet", cache_dir=str(tmp_path))
    # TRL's "Dataset formats and types": text or messages under these three names, and an `image` for vision.
    for name in ("prompt", "chosen", "rejected"):
        assert plain.features[name] == datasets.Value("string")
    first = chat.cast_column("image", datasets.Image())[0]
    assert first["prompt"] == [{"role": "user", "content": "Describe this image in one sentence."}]
    assert first["chosen"] == [{"role": "assistant", "content": "A dog."}]
    assert first["rejected"] == [{"role": "assistant", "content": "A cat."}]
    assert first["image"].size == (48, 32)
    assert [*plain["chosen_votes"]] == [*chat["chosen_votes"]] == [3, 0, 1]


def test_the_pairs_of_one_image_are_never_all_in_memory(db, write):
    study = make_study(images=1, captions=600)
    ratings = (f"p,i0c{number},{number % 5 + 1}" for number in range(600))
    command("import_answers", "pilot", write("\n".join(["annotator,item_a,answer", *ratings])))
    study.refresh_from_db()
    tracemalloc.start()
    first = [*islice(export_preferences(study).rows, 10)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(first) == 10 and peak < 3_000_000  # its 179,700 pairs would take ten times that
    assert sum(1 for _ in export_preferences(study).rows) == 10 * 120 * 120
