import pytest

from annotation.models import Annotator, Item, Question, Ticket
from annotation.vocabulary import CHECKS
from tests.factories import Person, exported, make_study, true_answer
from tests.leaderboard import studies


def failure(question, *sides, **more):
    return {"ticket": question["ticket"], "problem": "No image.", "failed_images": list(sides), **more}


def images_of(questions):
    return {side["image"] for question in questions for side in question["sides"]}


@pytest.mark.parametrize(
    "settings",
    [
        {"selection": "random", "tasks": ["rating"]},
        {"selection": "random", "tasks": ["cross_pair"]},
        {"selection": "active", "tasks": ["same_image"]},
        {"preset": "systems"},
    ],
    ids=["rating", "cross_pair", "active", "systems"],
)
def test_a_failed_image_is_dealt_to_others_and_never_again_to_them(db, settings):
    study = make_study(images=3, captions=2, answers_per_question=2, **settings)
    person = Person(study)
    question = person.question()
    *others, bad = [side["image"] for side in question["sides"]]
    side = len(others) if question["task"] == "cross_pair" else 0
    assert person.next(failure(question, side))["failed_images"] == {"count": 1, "in_a_row": 1}

    seen = images_of(person.work())
    assert len(seen) == 2 and bad not in seen
    assert person.next()["failed_images"] == {"count": 1, "in_a_row": 0}
    assert bad in images_of(Person(study).work())
    held = Ticket.objects.filter(holds_place=True).exclude(question__origin__in=CHECKS).count()
    assert sum(Question.objects.values_list("taken", flat=True)) == held


def failing_run(study, fails):
    """Work to the end, reporting the images that `fails`. Returns the images in the order met, and the last reply."""
    person, met = Person(study), []
    reply = person.next()
    while reply["questions"]:
        question = reply["questions"][0]
        met.append(question["sides"][0]["image"])
        values = dict.fromkeys(question["criteria"], "left" if len(question["sides"]) == 2 else 3)
        answer = {"ticket": question["ticket"], "values": values}
        reply = person.next(failure(question, 0) if fails(met) else answer)
    return met, reply


def rotation_study():
    return make_study(images=12, preset="ratings_vs_comparisons", ties=True, questions_per_annotator=6)


def leaderboard_study():
    return studies.add(studies.leaderboard(), studies.written({"a": 0, "b": 0, "c": 0}, range(6)))


@pytest.mark.parametrize("make", [rotation_study, leaderboard_study])
def test_a_design_of_its_own_leaves_out_failed_images_too(db, make):
    study = make()
    met, reply = failing_run(study, lambda met: len(met) == 1)
    assert met.count(met[0]) == 1 and len(met) > 1
    assert (reply["state"], reply["progress"]["answered"]) == ("done", len(met) - 1)

    met, reply = failing_run(study, lambda met: True)
    assert len(met) == len({*met}) > 0
    assert (reply["state"], reply["outcome"]) == ("done", "nothing_left")


def test_a_run_ends_once_ten_images_in_a_row_have_failed(db):
    person = Person(
        make_study(images=14, captions=1, tasks=["rating"], selection="random", completion_code="C0DE")
    )
    reply = person.next(true_answer(person.question()))
    for _ in range(10):
        reply = person.next(failure(reply["questions"][0], 0))
    assert (reply["state"], reply["progress"]["answered"]) == ("done", 1)
    assert reply["completion"]["code"] == "C0DE"
    assert not Ticket.objects.filter(state="open").exists()


def test_a_failed_image_withdraws_no_answer_and_a_wrong_side_is_refused(db):
    study = make_study(tasks=["rating"])
    person = Person(study)
    question = person.question()
    assert person.next(failure(question, 2))["rejected"][0]["reason"].startswith("failed_images")
    assert Annotator.objects.get().failed_images == {}
    person.next(true_answer(question), failure(question, 0, revision=1))
    assert len(exported(study)) == 1


def test_the_researcher_is_told_until_the_image_is_withdrawn(admin_user, admin_client):
    study = make_study(images=1, tasks=["rating"], owner=admin_user)
    for person in (Person(study), Person(study)):
        assert person.next(failure(person.question(), 0))["state"] == "done"
    for path in ("/studies/pilot/", "/studies/pilot/problems/"):
        page = admin_client.get(path).text
        assert "1 image did not load for 2 annotators" in page and "photo0.png</bdi></a> (for 2)" in page
    Item.objects.update(withdrawn=True)
    assert "did not load for" not in admin_client.get("/studies/pilot/problems/").text
