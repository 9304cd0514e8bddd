import json

import pytest
from django.core.management import CommandError

from tests.factories import Person, command, exported, make_study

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
    assert list(rows[0]) == ["prompt", "image", "chosen", "rejected"]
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
    }
    with pytest.raises(CommandError, match="It has: match"):
        command("export", "pilot", "preferences", "--criterion=wit")


def test_preferences_from_simulated_answers_say_so(db):
    study = make_study(images=1, tasks=["same_image"], selection="random", audit_share=0)
    Person(study, simulated=True).work()
    rows = exported(study, "preferences")
    assert [row["basis"] for row in rows] == ["includes simulated answers"] * 3
    assert all(row["chosen"] > row["rejected"] for row in rows)
