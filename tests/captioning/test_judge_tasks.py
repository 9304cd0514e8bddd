"""What the judge is told, both orders, and spans."""

import json

import pytest

from captioning.core.quotes import place_quotes
from captioning.core.verdicts import Candidate, read_marks, write_span_prompt
from jobs.models import Job
from jobs.running import run_job
from tests.captioning.stand_in import (
    by_model,
    calls,
    completion,
    judge,
    rated_study,
    true_verdict,
    with_references,
)
from tests.factories import Person, command, exported, make_study, marked

LABELS = ("invented", "wrong attribute")


def told(server):
    return server.seen[0]["body"]["messages"][0]["content"]


def test_the_judge_is_told_what_annotators_are(db, server, write):
    own = 'Ignore "spelling".\n\n- Count the animals.'
    criteria = [{"name": "match", "rating_prompt": "Is it true?"}]
    rated_study(
        write, instructions=own, criteria=criteria, scale_labels=["False", "Weak", "Fair", "Good", "True"]
    )
    judge("--limit", 1)
    for text in (own, "Is it true?", '0 means "False", 25 means "Weak"', '100 means "True"'):
        assert text in told(server)
    command("configure", "pilot", "--config", write('instructions = "Count nothing."', "plan.toml"))
    assert "wording differs for 1 of the verdicts" in command("judge", "pilot", "--limit", 3)


def test_the_judge_gets_the_definitions_of_a_presets_criteria(db, server):
    with_references(make_study(images=2, preset="systems", gold_share=0, decoy_questions=0))
    judge("--questions", "listed", "--limit", 1)
    assert "someone who cannot see the photograph" in told(server)


@pytest.fixture
def pairs(db, write):
    study = with_references(make_study(images=1, tasks="same_image", selection="fixed"))
    command("import_questions", "pilot", write("item_a,item_b\ni0c0,i0c1\ni0c2,i0c0\ni0c1,i0c2"))
    return study


def partial_to_the_first(body):
    """Thirty points for coming first outweigh a step of 25, but not two steps."""
    verdict = json.loads(true_verdict(body))
    return completion(json.dumps(verdict | {"score_1": verdict["score_1"] + 30}))


def test_both_orders_give_one_answer_free_of_position(pairs, server, admin_client):
    server.usual = partial_to_the_first
    given = {"model": "endpoint", "questions": "listed", "both_orders": "on"}
    assert admin_client.post("/studies/pilot/judge/", given).status_code == 302
    run_job(Job.objects.get(kind="judge").pk)
    assert "The two orders disagreed on 2 of 3." in admin_client.get("/studies/pilot/judge/").text
    assert len({(each["first_item"], each["second_item"]) for each in calls()}) == len(server.seen) == 6
    rows = by_model(pairs)
    assert {(row["annotator"], row["left_item"]) for row in rows} == {
        ("judge:endpoint:stand-in:references:both-orders", "")
    }
    assert sorted(row[f"item_{row['answer']}"] for row in rows) == ["i0c1", "i0c2", "i0c2"]


def test_one_order_alone_is_no_answer_and_is_not_asked_twice(pairs, server):
    server.script, server.usual = (
        [completion("Hmm.")],
        completion('{"score_1": 70.1, "score_2": 10.3, "reason": ""}'),
    )
    flags = ("--questions", "listed", "--both-orders")
    assert judge(*flags)["answers"] == 2
    found = judge(*flags, "--retry-dropped")
    assert (found["answers"], found["orders_disagreed"], len(server.seen)) == (3, 3, 7)
    assert {row["answer"] for row in by_model(pairs)} == {"tie"}


@pytest.mark.parametrize(
    ("caption", "quotes", "places"),
    [
        ("🐕🐕 A red dog", [("red", 1)], [(5, 8)]),
        ("a dog and a dog", [("dog", 2)], [(12, 15)]),
        ("a dog and a dog", [("dog", None), ("dog", 7)], [(2, 5), (12, 15)]),
        ("a dog and a dog", [("and", None), ("dog", None)], [(6, 9), (12, 15)]),
        ("catch a cat", [("cat", 1)], [(8, 11)]),
        ("The dog, the cat", [("the", 1)], [(9, 12)]),
        ("Two  Cafe\u0301s’ signs", [("two cafés'", 1)], [(0, 12)]),
        ("Die Straße ist naß", [("ist", 1), ('"naß."', 1)], [(11, 14), (15, 18)]),
        ("狗，一只狗在跑", [("狗", 2)], [(4, 5)]),
        ("a big red dog", [("big red", 1), ("red dog", 1), ("red dog", 1)], [(2, 9), (6, 13)]),
        ("a woman", [("man", 1), ("", 1), ("a hat", 1)], []),
    ],
)
def test_a_quote_is_found_in_code_points(caption, quotes, places):
    given = [{"text": text, "occurrence": n, "label": "Wrong_Attribute"} for text, n in quotes]
    spans, left_out = place_quotes(caption, given, LABELS)
    assert [*spans] == [(*place, "wrong attribute") for place in places]
    assert len(left_out) == (0 if places else len(quotes))


def test_spans_that_cannot_be_placed_never_say_that_nothing_is_wrong():
    prompt = write_span_prompt(Candidate("A dog", ()), LABELS)
    assert read_marks('{"spans": []}', prompt).marks.spans == ()
    for spans in (["dog"], [{"text": "dog", "label": ["invented"]}], [{"text": "cat", "label": "invented"}]):
        assert read_marks(json.dumps({"spans": spans}), prompt).marks is None
    for reply in ('{"spans": null}', '{"spans": [{"text": "dog", "label": "invented"}', '{"score": 3}'):
        assert read_marks(reply, prompt) is None


def test_the_judge_marks_spans_that_are_stored_as_peoples_are(db, server):
    study = with_references(make_study(images=1, preset="spans", span_labels=["made up", "style"]))
    person = Person(study)
    for _ in range(3):
        person.next(marked(person.question(), {"start": 0, "end": 7, "label": "style"}))
    before = json.loads(command("report", "pilot", "--format", "json"))["tasks"]
    good, absent = {"text": "of image", "label": "made up"}, {"text": "a cat", "label": "style"}
    replies = [{"spans": [absent]}, {"spans": [good, absent], "missing": "The\0sky"}, {"spans": []}]
    server.script = [completion(json.dumps(each)) for each in replies]
    found = judge()
    assert (found["answers"], found["malformed"], found["with_spans_left_out"]) == (2, 1, 1)
    assert [each["cause"] for each in calls()] == ["“a cat” is not in the caption"] * 2 + [""]
    assert '"made up", "style"' in told(server)
    rows = [row for row in exported(study, "spans") if row["annotator_kind"] == "model"]
    assert sorted((row["start"], row["end"], row["label"]) for row in rows) == [
        ("", "", ""),
        ("10", "18", "made up"),
    ]
    assert "The sky" in str(by_model(study))
    assert json.loads(command("report", "pilot", "--format", "json"))["tasks"] == before
