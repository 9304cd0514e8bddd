import csv
import io
import itertools
import json
import logging
import re
import zipfile

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.core.management import CommandError
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from analysis.report.formats import FORMATS
from annotation.files.answers import AnswerRow
from annotation.models import Membership, Reference
from annotation.study.counting import counted_answers
from annotation.study.people import erase, find_person
from annotation.study.progress import study_progress
from annotation.study.purposes import Purpose
from captioning.core.verdicts import nearest_point, read_verdict
from captioning.judging.options import configured_endpoint
from captioning.models import Call
from captionjury.server import logs
from jobs.errors import UserError
from jobs.models import Job
from jobs.running import run_job
from tests.analysis.reports import figures, ratings, report
from tests.captioning.stand_in import KEY, by_model, completion, judge, rated_study, with_references
from tests.factories import Person, command, exported, make_study


@pytest.fixture
def study(db, write):
    return rated_study(write)


def test_judging_all_tasks_and_criteria_moves_no_human_figure(db, server, write):
    config = {"selection": "random", "questions_per_annotator": 15, "criteria": ["match", "fluency"]}
    study = with_references(make_study(images=6, **config))
    for _ in range(3):
        Person(study).work()

    def state():
        study.refresh_from_db()
        others = set(Purpose) - {Purpose.RECORD, Purpose.JUDGED}
        places = [*study.questions.order_by("pk").values_list("pk", "taken", "wanted")]
        counted = {each: counted_answers(study, each).count() for each in others}
        return study.taken, study.tickets.count(), places, counted, study_progress(study)

    before, places = json.loads(command("report", "pilot", "--format", "json")), state()
    asked = {
        (row["task"], *sorted([row["item_a"], row["item_b"]]), row["criterion"]) for row in exported(study)
    }
    assert judge()["answers"] == len(server.seen) == len(asked)
    assert state() == places
    after = json.loads(command("report", "pilot", "--format", "json"))
    from_file = json.loads(
        command("analyze", write(command("export", "pilot", "answers")), "--format", "json")
    )
    assert from_file["judges"] == after["judges"]

    (found,), left_out = after.pop("judges"), after["answers"]["left_out"].pop("model-labelled")
    assert before.pop("judges") == [] and left_out == len(asked) / 2
    after["methods"]["text"] = after["methods"]["text"].replace(
        f" Of the other answers, we left out {left_out} (model-labelled).", ""
    )
    assert after == before
    agreement = {
        task: each["with_people"]["observed_agreement"]["value"] for task, each in found["tasks"].items()
    }
    assert agreement == {"rating": 1, "cross_pair": 1, "same_image": 1}
    assert sum("fluency" in json.dumps(each["body"]) for each in server.seen) == len(asked) / 2


def test_a_judge_that_always_prefers_the_first_is_found_out(db, server, write, monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_CONCURRENCY", "1")
    study = with_references(make_study(images=8, tasks="same_image", selection="fixed"))
    pairs = [f"i{i}c{a},i{i}c{b}" for i in range(8) for a, b in itertools.combinations(range(3), 2)]
    command("import_questions", "pilot", write("\n".join(["item_a,item_b", *pairs])))
    with pytest.raises(CommandError, match="no question for a judge"):
        judge()
    server.usual = completion('{"score_1": 90, "score_2": 10, "reason": "It came first."}')
    bias = judge("--questions", "listed", "--source", "image")["judges"][0]["tasks"]["same_image"][
        "position_bias"
    ]
    assert bias["first_share"]["value"] == 1
    assert bias["p_two_sided"] == pytest.approx(2 / 2**24, abs=1e-10)
    assert bias["first_share"]["ci95"][0] == pytest.approx(0.025 ** (1 / 24))
    rows = by_model(study)
    assert {row["answer"] for row in rows} == {"a", "b"}
    for row, request in zip(rows, server.seen, strict=True):
        caption, image = re.search(
            r"Caption (\d) of image (\d)", sent := json.dumps(request["body"])
        ).groups()
        assert row["left_item"] == row[f"item_{row['answer']}"] == f"i{image}c{caption}"
        assert sent.count("data:image/jpeg;base64,") == 1 and "A view of" not in sent
    assert len(Person(study).work()) == 24


def test_rating_agreement_matches_the_libraries():
    rng = np.random.default_rng(0)
    *people, model = np.clip(rng.integers(1, 6, 40) + rng.integers(-1, 2, (4, 40)), 1, 5)
    rows = ratings(*people) + [x._replace(annotator="m") for x in ratings(model, annotator_kind="model")]
    found = figures(rows)["judges"][0]["tasks"]["rating"]["same_questions"]
    for side, couples in (
        ("judge_with_people", [(model, each) for each in people]),
        ("between_people", list(itertools.permutations(people, 2))),
    ):
        x, y = np.concatenate(couples, axis=1)
        kappa = cohen_kappa_score(x, y, weights="quadratic", labels=range(1, 6))
        expected = [np.mean(x == y), kappa, stats.spearmanr(x, y).statistic]
        assert [each["value"] for each in found[side].values()] == pytest.approx(expected)


def test_a_judge_that_never_varies_is_said_to_agree_by_chance():
    rows = ratings([1, 1, 1, 3], [1, 1, 2, 3])
    rows += [x._replace(annotator="m") for x in ratings([1] * 4, annotator_kind="model")]
    found = figures(rows)["judges"][0]["tasks"]["rating"]["with_people"]
    assert [each["value"] for each in found.values()] == [5 / 8, 0, None]
    assert "only by chance" in FORMATS["md"].write(report(rows)).decode()


def test_the_interval_of_a_difference_is_that_of_a_paired_t_test():
    rng = np.random.default_rng(1)
    one, two, model = rng.integers(1, 3, (3, 30))
    rows = ratings(one, two, annotator_kind="unattributed")
    rows += [x._replace(annotator="m") for x in ratings(model, annotator_kind="model")]
    found = figures(rows)["judges"][0]["tasks"]["rating"]["same_questions"]["difference"]
    test = stats.ttest_rel((model == one) / 2 + (model == two) / 2, 1.0 * (one == two))
    assert found["observed_agreement"]["ci95"] == pytest.approx(test.confidence_interval())


def test_comparison_agreement_matches_a_hand_calculation_in_every_format():
    given = {"1": ["a", "a", "b"], "2": ["b", "b"], "3": ["tie", "a"], "4": ["a"], "5": ["a", "b"]}
    rows = [
        AnswerRow(f"p{who}", "same_image", f"x{n}", f"y{n}", answer)
        for n, answers in given.items()
        for who, answer in enumerate(answers)
    ]
    # It has the items the other way round, so it says a, b, tie and b.
    rows += [
        AnswerRow("m", "same_image", f"y{n}", f"x{n}", answer, annotator_kind="model")
        for n, answer in zip("1234", ["b", "a", "tie", "a"], strict=True)
    ]
    found = figures(rows)["judges"][0]["tasks"]["same_image"]
    assert (found["questions_shared"], found["questions_of_people"]) == (4, 5)
    assert found["with_people"]["observed_agreement"]["value"] == pytest.approx((2 / 3 + 1 + 1 / 2 + 0) / 4)
    model, people, _ = ([x["value"] for x in side.values()] for side in found["same_questions"].values())
    # Ties are 1/3 of the model's answers and 1/6 of people's, so chance is 1/3 and 3/8.
    assert model == pytest.approx([13 / 18, (13 / 18 - 1 / 3) / (2 / 3), 13 / 18])
    assert people == pytest.approx([4 / 9, (4 / 9 - 3 / 8) / (5 / 8), 11 / 18])
    whole = report(rows)
    for name in ("html", "md", "latex"):
        assert all(
            text in FORMATS[name].write(whole).decode() for text in ("4 model-labelled answers", "0.722")
        )
    with zipfile.ZipFile(io.BytesIO(FORMATS["xlsx"].write(whole))) as book:
        assert b"Model judges" in book.read("xl/workbook.xml")


@pytest.mark.parametrize(
    "reply",
    ["", "80", '{"score": 80', '{"score": 80}', "{" * 9999 + "}"]
    + [f'{{"score": {score}, "reason": "x"}}' for score in ("101", "-1", '"80"', "true", "NaN", "null")],
    ids=lambda reply: reply[:16],
)
def test_a_malformed_reply_is_no_verdict(reply):
    assert read_verdict(reply, ["score"]) is None


def test_a_fenced_score_is_read_and_put_on_the_scale():
    assert read_verdict('```json\n{"score": 62.5, "reason": "x"}\n```', ["score"]).scores == (62.5,)
    assert [nearest_point(score, (1, 5)) for score in (0, 12, 12.5, 62.5, 100)] == [1, 1, 2, 4, 5]


def test_malformed_replies_are_dropped_counted_and_not_asked_again(study, server):
    server.script = [completion("Quite good.\0"), (200, {}, "<html>")]
    for _ in range(2):
        found = judge()
        assert (found["answers"], found["malformed"], len(server.seen)) == (4, 2, 6)
    calls = list(csv.DictReader(io.StringIO(command("judge", "pilot", "--calls"))))
    assert [each["state"] for each in calls] == ["malformed"] * 2 + ["answered"] * 4
    assert all(int(each["first_score"]) == 25 * int(each["first_item"][-1]) for each in calls[2:])


def test_a_caption_is_not_its_own_reference(study, server):
    Reference.objects.filter(image__name="photo0.png").update(text="caption 1 of image 0.")
    found = judge()
    assert (found["answers"], found["passed_over"]) == (5, 1)


def test_the_cap_counts_retries_and_holds_across_resumes(study, server, monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_MAX_CALLS", "4")
    server.script = [(500, {}, "")]
    for flags in ([], [], ["--source", "image"]):
        with pytest.raises(CommandError, match="cap of 4 calls"):
            judge(*flags)
        assert (len(server.seen), len(by_model(study))) == (4, 3)
    monkeypatch.setenv("CAPTIONJURY_JUDGE_MAX_CALLS", "7")
    assert (judge()["answers"], len(server.seen)) == (6, 7)
    erase(find_person(study, "judge:endpoint:stand-in:references"))
    with pytest.raises(CommandError, match="cap of 7 calls"):
        judge()
    assert by_model(study) == []


def test_a_limit_counts_earlier_runs(study, server):
    assert [judge("--limit", n)["answers"] for n in (2, 2, 3)] == [2, 2, 3]


def test_an_endpoint_that_only_garbles_does_not_use_up_the_cap(study, server):
    server.usual = completion("Let me think.")
    with pytest.raises(CommandError, match="no verdict in JSON"):
        judge()
    assert len(server.seen) == 5


def test_a_design_can_be_drawn_again_after_a_rehearsal_with_a_judge(db, server, write):
    study = with_references(make_study(images=2, preset="systems", gold_share=0, decoy_questions=0))
    Person(study, name="rehearser", simulated=True).work(2)
    assert "include 2 simulated answers" in command("judge", "pilot")
    judged = by_model(study)
    erase(find_person(study, "rehearser"))
    command("configure", "pilot", "--config", write("answers_per_question = 4", "plan.toml"))
    assert by_model(study) == judged != []
    assert len(Person(study).work()) == 6


def test_refusals_stop_the_job_and_are_tried_again(study, server):
    server.script = [(400, {}, "")] * 5
    with pytest.raises(CommandError, match="refused 5 questions in a row"):
        judge()
    assert (judge()["answers"], len(server.seen)) == (6, 11)


def test_bad_settings_are_refused_without_being_quoted(server, monkeypatch):
    inside = server.url.replace("//", f"//me:{KEY}@")
    for name, value in [
        ("KEY", f"{KEY}\nx"),
        ("URL", inside),
        ("URL", ""),
        ("TIMEOUT", "soon"),
        ("CONCURRENCY", "0"),
        ("EXTRA", KEY),
        ("EXTRA", '{"stream": true}'),
    ]:
        with monkeypatch.context() as patch, pytest.raises(UserError, match=f"JUDGE_{name}") as refusal:
            patch.setenv(f"CAPTIONJURY_JUDGE_{name}", value)
            configured_endpoint()
        assert KEY not in str(refusal.value)


def test_an_echoed_key_is_kept_nowhere_and_a_bundle_marks_the_model(study, server, admin_client, tmp_path):
    server.script = [completion(f"Your key is {KEY}"), completion(json.dumps({"score": 5, "reason": KEY}))]
    told = judge()
    command("export_bundle", "pilot", tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        files = {name: bundle.read(name).decode(errors="replace") for name in bundle.namelist()}
    page = admin_client.get("/studies/pilot/judge/").text
    rows = serializers.serialize("json", [*Job.objects.all(), *Call.objects.all(), *study.answers.all()])
    logs._passwords.cache_clear()
    line = logs.TextFormatter().format(logging.makeLogRecord({"msg": f"sent {KEY}"}))
    assert "Your key is [hidden]" in page and "Model judges" in page
    assert all(KEY not in text for text in (str(told), page, rows, line, *files.values()))
    assert any(
        "model-labelled answers are by: judge:endpoint:stand-in:references" in x for x in files.values()
    )

    command("import_bundle", tmp_path / "bundle.zip", "--slug", "copy")
    copy = json.loads(command("report", "copy", "--format", "json"))
    assert copy["judges"] == told["judges"]


def test_the_page_runs_only_what_the_admin_allows(study, server, client):
    user = User.objects.create_user("rita")
    member = Membership.objects.create(study=study, user=user, role="viewer")
    client.force_login(user)
    address = "/studies/pilot/judge/"
    assert client.get(address).status_code == 200
    assert client.post(address, {"model": "endpoint"}).status_code == 404
    member.role = "researcher"
    member.save()
    for model in ("someone/else", "/tmp", server.url):
        assert "Select a valid choice" in client.post(address, {"model": model}).text
    assert client.post(address, {"model": "endpoint", "url": f"{server.url}/other"}).status_code == 302
    assert "Another judge is at work" in client.post(address, {"model": "endpoint", "limit": 1}).text
    run_job(Job.objects.get(kind="judge").pk)
    assert [each["path"] for each in server.seen] == ["/v1/chat/completions"] * 6
