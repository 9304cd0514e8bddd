import itertools
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.answering import drawing
from annotation.answering.queue import replace_active_questions
from annotation.models import Annotator, Item, Question, Ticket
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from tests.factories import Person, command, exported, make_study


def asked(rows):
    return Counter(frozenset((row["item_a"], row["item_b"])) for row in rows)


# Three images with two captions each.
@pytest.mark.parametrize(("task", "questions"), [("rating", 6), ("same_image", 3), ("cross_pair", 12)])
def test_random_questions_fill_every_quota_exactly(db, task, questions):
    study = make_study(
        images=3, captions=2, tasks=[task], selection="random", answers_per_question=2, audit_share=0
    )
    assert [len(Person(study).work()) for _ in range(3)] == [questions, questions, 0]
    rows = exported(study)
    assert list(asked(rows).values()) == [2] * questions
    assert all((row["image_a"] == row["image_b"]) == (task == "same_image") for row in rows)


def test_a_fixed_list_is_dealt_in_order_and_as_often_as_it_says(db, write):
    study = make_study(selection="fixed", answers_per_question=1)
    person = Person(study)
    assert person.next()["state"] == "waiting"
    file = write("item_a,item_b,answers\ni0c0,,2\ni0c0,i0c1,\ni1c0,i2c2,\ni1c1,,\ni1c2,,\ni3c0,,")
    assert "Added 6" in command("import_questions", "pilot", file)
    assert "Added 0" in command("import_questions", "pilot", file)
    assert person.next()["progress"] == {"answered": 0, "of": 6}
    assert [question["task"] for question in person.work()][:3] == ["rating", "same_image", "cross_pair"]
    assert len(Person(study).work()) == 1
    assert person.next()["state"] == "done"


def test_asking_again_gives_the_same_open_tickets(db):
    person = Person(make_study())
    assert person.next()["questions"] == person.next()["questions"]


def test_limits_on_an_annotator_and_on_the_budget_hold(db):
    study = make_study(questions_per_annotator=7, budget=10)
    assert [len(Person(study).work()) for _ in range(3)] == [7, 3, 0]


def test_audit_pairs_get_their_share_overlap_and_stay_out_of_training(db):
    study = make_study(images=10, tasks=["cross_pair"], questions_per_annotator=20, audit_share=0.2)
    for _ in range(6):
        Person(study).work()
    rows = exported(study)
    audit = asked(row for row in rows if row["origin"] == "audit")
    assert audit.total() == 24
    assert max(audit.values()) == 3
    assert not audit.keys() & asked(row for row in rows if row["origin"] != "audit").keys()
    assert counted_answers(study, Purpose.TRAINING).count() == 96


def test_nobody_meets_an_image_twice_running(db):
    study = make_study(images=30, selection="random", questions_per_annotator=30)
    for _ in range(2):
        images = [{side["image"] for side in question["sides"]} for question in Person(study).work()]
        assert not any(one & two for one, two in itertools.pairwise(images))


def test_someone_back_from_a_break_gets_their_questions_again(db):
    study = make_study(images=1, captions=2, tasks=["rating"], selection="random", answers_per_question=2)
    away = Person(study)
    away.next()
    Ticket.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    Person(study).work()
    assert len(away.work()) == 2
    assert [question.taken for question in Question.objects.all()] == [2, 2]


def test_a_new_round_replaces_only_what_is_undealt(db):
    study = make_study(images=10, captions=1, tasks=["rating"], audit_share=0, questions_per_annotator=2)
    items = list(Item.objects.order_by("pk").values_list("pk", flat=True))
    replace_active_questions(study, [("rating", (item, None)) for item in items[:5]])
    Person(study).work()
    replace_active_questions(study, [("rating", (items[9], None)), ("rating", (items[0], None))])
    Person(study).work()
    Person(study).work()
    rows = exported(study)
    assert [row["item_a"] for row in rows[:4]] == ["i0c0", "i1c0", "i9c0", "i0c0"]
    assert [row["origin"] for row in rows] == ["active"] * 4 + ["random"] * 2


def test_excluded_answers_are_kept_but_do_not_count(db, admin_client):
    study = make_study()
    Person(study).work(3)
    page = f"/admin/annotation/annotator/{Annotator.objects.get().pk}/change/"
    assert "Give the reason" in admin_client.post(page, {"excluded": "on"}).text
    admin_client.post(page, {"excluded": "on", "exclusion_reason": "Too fast"})
    assert not counted_answers(study, Purpose.TRAINING).exists()
    assert [(row["excluded"], row["exclusion_reason"]) for row in exported(study)] == [
        ("true", "Too fast")
    ] * 3


def test_nobody_is_told_done_while_the_last_places_are_only_leased(db):
    study = make_study(images=2, captions=1, tasks=["rating"], selection="random", answers_per_question=1)
    holder, other = Person(study), Person(study)
    holder.next()
    assert other.next()["state"] == "waiting"
    holder.work()
    assert other.next()["state"] == "done"


def test_a_small_active_study_carries_on_without_a_worker(db):
    study = make_study(images=3, captions=1, tasks=["rating"], answers_per_question=1, audit_share=0)
    assert [len(Person(study).work()) for _ in range(3)] == [3, 3, 3]


def test_an_expired_ticket_bars_its_question_under_another_origin(db):
    study = make_study(images=1, captions=1, tasks=["rating"], audit_share=0)
    away = Person(study)
    ticket = away.question()["ticket"]
    Ticket.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    Person(study).work()
    replace_active_questions(study, [("rating", (Item.objects.get().pk, None))])
    assert [question["ticket"] for question in away.work()] == [ticket]


def test_audit_questions_do_not_starve_when_every_pair_is_queued(db):
    study = make_study(images=6, captions=2, tasks=["same_image"], audit_share=0.25)
    items = list(Item.objects.order_by("pk").values_list("pk", flat=True))
    for _ in range(6):
        replace_active_questions(
            study, [("same_image", (items[at], items[at + 1])) for at in range(0, 12, 2)]
        )
        Person(study).work()
    rows = exported(study)
    audit = asked(row for row in rows if row["origin"] == "audit")
    assert audit.total() >= 6
    assert not audit.keys() & asked(row for row in rows if row["origin"] != "audit").keys()


def test_whoever_waits_out_a_pause_keeps_their_questions(db):
    study = make_study(images=1, tasks=["rating"], selection="random", answers_per_question=1, audit_share=0)
    patient = Person(study)
    held = patient.next()["questions"]
    command("configure", "pilot", "--state=paused")
    Ticket.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert patient.next()["state"] == "paused"
    command("configure", "pilot", "--state=open")
    assert Person(study).next()["state"] == "waiting"
    assert patient.next()["questions"] == held


def test_a_large_study_is_searched_once_for_its_last_questions(db, monkeypatch):
    searches, search = [], drawing.every_question
    monkeypatch.setattr(drawing, "every_question", lambda *each: searches.append(each) or search(*each))
    monkeypatch.setattr(drawing, "TRIES", 0)
    monkeypatch.setattr(drawing, "LARGE", 0)
    study = make_study(tasks=["rating"], selection="random", answers_per_question=2, audit_share=0)
    assert [len(Person(study).work()) for _ in range(3)] == [12, 12, 0]
    assert len(searches) == 1
