import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis import summaries
from analysis.examples.ranking import metric_differences
from analysis.models import Summary
from annotation.models import Annotator, Decision, Item
from annotation.study.tokens import issue_token
from jobs.models import Job
from jobs.running import run_job
from tests.analysis.cases import judged_study
from tests.factories import Person, command, make_study


@pytest.fixture
def study(db, write):
    return judged_study(write)


@pytest.fixture
def api(client, admin_user):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(admin_user, 'test')}"
    return client


def examples(*flags):
    return json.loads(command("examples", "pilot", "--format", "json", *flags))["results"]


def images(*flags):
    return [int(case["name"][5]) for case in examples(*flags)]


def test_each_filter_finds_its_images_with_the_clearest_first(study):
    lost = ("--show", "lost", "--system", "maker0")
    assert images() == [0, 1, 2, 3, 4, 5]
    assert images(*lost)[0] == 1 and sorted(images(*lost)) == [0, 1, 3, 4]
    assert images(*lost, "--against", "maker2") == [1]
    assert images(*lost, "--criterion", "style") == [3]
    assert images("--show", "won", "--system", "maker0") == [2]
    assert images("--show", "disagreement") == [0, 3]
    assert images("--show", "disagreement", "--system", "maker2") == []
    assert images("--criterion", "style") == [2, 3]
    assert [images("--search", text) for text in ("éclair", "OF IMAGE 5", "ask cy", "%")] == [
        [0],
        [5],
        [4],
        [],
    ]
    assert images("--image", "photo3.png", "--image", "i1c0") == [3, 1]
    command("exclude", "pilot", "Cy Cedar", "--reason", "A trial")
    assert images("--show", "disagreement") == [3]


def test_a_case_counts_answers_by_caption_whichever_was_called_a(study):
    [case] = examples("--show", "lost", "--system", "maker0", "--image", "photo0.png")
    assert case["finding"] == "maker0 lost to maker1 on match."
    outcomes = [each["outcomes"].get("match") for each in case["captions"]]
    assert [each and (each["won"], each["lost"]) for each in outcomes] == [(1, 2), (2, 1), None]
    words = [each["in_words"] for each in case["questions"][0]["answers"]]
    assert words == ["maker1 is better", "maker1 is better", "maker0 is better"]
    assert "“Caption” (invented)" in command("examples", "pilot", "--image", "photo4.png")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--show", "lost"), "Choose a system"),
        (("--system", "maker9"), "no system 'maker9'"),
        (("--criterion", "mtach"), "no criterion 'mtach'"),
        (("--image", "x.png"), "no image or item called 'x.png'"),
        (("--show", "metric"), "No metric has been computed"),
    ],
)
def test_a_filter_that_cannot_be_met_is_refused(study, flags, cause):
    with pytest.raises(CommandError, match=cause):
        examples(*flags)


def test_the_metric_differs_where_it_prefers_the_loser(study, write):
    # Each reference repeats caption 0, so the metric is with people only on image 2, where caption 0 won.
    references = "".join(f"photo{n}.png,Caption 0 of image {n}\n" for n in range(6))
    command("metrics", "pilot", "--references", write(f"image,reference\n{references}"))
    found = examples("--show", "metric", "--criterion", "match")
    assert sorted(case["name"] for case in found) == ["photo0.png", "photo1.png", "photo4.png"]
    assert "People prefer maker2 on match, and the metric prefers maker0." in [x["finding"] for x in found]


def test_rated_captions_differ_from_the_metric_by_their_places():
    rated = {"a": [1, 2, 3, 4, 5], "b": 0, "task": "rating", "criterion": "match", "n": 2}
    totals = pd.DataFrame(rated | {"mean": [1.0, 2, 3, 4, 5]})
    found = metric_differences(totals, pd.Series([0.9, 0.2, 0.3, 0.4, 0.1], index=rated["a"]))
    assert dict(zip(found["item"], found["people_higher"], strict=True)) == {1: False, 5: True}


def test_a_figure_holds_the_chosen_images_and_keeps_text_as_text(study, api, tmp_path):
    Item.objects.filter(code="i1c0").update(caption="<b>$5 & $6</b> " + "long" * 60)
    command(
        "examples", "pilot", "--image", "photo1.png", "--image", "photo4.png", "--figure", tmp_path / "a.svg"
    )
    drawn = ElementTree.parse(tmp_path / "a.svg").getroot()
    text = "".join(each.text for each in drawn.findall(".//{*}text"))
    assert len(drawn.findall(".//{*}image")) == 2
    assert "<b>$5 & $6</b>" in text and "long" * 60 in text and "match: lost 3" in text
    assert api.get("/api/v1/studies/pilot/examples.pdf?show=disagreement").content.startswith(b"%PDF")
    assert api.get("/api/v1/studies/pilot/examples.pdf?search=nothing").status_code == 400


def test_a_large_study_is_counted_by_a_job_and_says_when_that_is_stale(study, api, admin_client, monkeypatch):
    def get(path):
        return api.get(f"/api/v1/studies/pilot/{path}")

    paths = ("examples?show=lost&system=maker0", "people")
    counted_at_once = [get(path).json() for path in paths]
    monkeypatch.setattr(summaries, "SMALL", 0)
    assert [get(path).status_code for path in paths] == [202, 202]
    page = admin_client.get("/studies/pilot/examples/").text
    assert "a worker is adding up" in page and "Caption 2 of image 1" in page
    assert "a worker is adding up" in admin_client.get("/studies/pilot/people/").text
    run_job(Job.objects.get(kind="summary").pk)
    assert [get(path).json() for path in paths] == counted_at_once
    command("exclude", "pilot", "Cy Cedar", "--reason", "A trial")
    assert [get(path).json()["stale"] for path in paths] == [True, True]
    assert "has moved on" in admin_client.get("/studies/pilot/people/").text
    command("erase", "pilot", "Cy Cedar")
    assert not Summary.objects.exists()


def test_the_commands_read_no_answer_while_the_last_count_is_current(study, monkeypatch):
    def outputs():
        lines = ("people pilot --format json", "pay pilot", "pay pilot --file participants.csv")
        with CaptureQueriesContext(connection) as queries:
            texts = [command(*line.split()) for line in lines]
        return texts, any('"annotation_answer"."value"' in each["sql"] for each in queries)

    counted_at_once, _ = outputs()
    monkeypatch.setattr(summaries, "SMALL", 0)
    run_job(summaries.current_work(study).job.pk)
    assert outputs() == (counted_at_once, False)


def test_a_study_without_answers_or_items_has_its_pages(db, admin_client):
    make_study("bare", images=0), make_study()
    assert "nothing to show yet" in admin_client.get("/studies/bare/examples/").text
    for query in ("show=disagreement", "show=lost&system=maker0", "search=%00zebra"):
        assert "No image matches" in admin_client.get(f"/studies/pilot/examples/?{query}").text


def test_a_persons_answers_stand_beside_the_others(study, api):
    line = "i0c0 against i0c1, match: maker0 is better. Others: maker1 is better × 2"
    assert line in command("people", "pilot", "Cy Cedar")
    number = Annotator.objects.get(code="Cy Cedar").pk
    results = api.get(f"/api/v1/studies/pilot/people/{number}/answers").json()["results"]
    assert [[x["value"] for x in each["others"]["answers"]] for each in results] == [[-1, -1], [-1, -1]]


def test_several_people_are_excluded_together_or_not_at_all(study, api):
    def send(*people, excluded=True):
        body = {"people": people, "excluded": excluded, "reason": "A trial"}
        return api.post("/api/v1/studies/pilot/exclusions", body, "application/json")

    assert send("Ann Oakley", "Nobody").status_code == 400 and not Decision.objects.exists()
    assert send("Ann Oakley", "Bo Birch", "Ann Oakley").json()["changed"] == ["Ann Oakley", "Bo Birch"]
    assert (
        command("exclude", "pilot", "Bo Birch", "Cy Cedar", "--restore", "--reason", "Fine")
        == "Restored Bo Birch.\n"
    )
    assert [each.code for each in Annotator.objects.filter(excluded=True)] == ["Ann Oakley"]


def test_a_problem_report_has_the_captions_as_they_stood(db, api):
    person = Person(make_study(tasks=["cross_pair"], selection="random"))
    question = person.question()
    person.next({"ticket": question["ticket"], "problem": "Too dark"})
    [problem] = api.get("/api/v1/studies/pilot/problems").json()["results"]
    assert problem["text"] == "Too dark" and "Too dark" in command("problems", "pilot")
    shown = [(side["image"], side["caption"]) for side in question["sides"]]
    assert [(each["image_url"], each["caption"]) for each in problem["items"]] == shown
