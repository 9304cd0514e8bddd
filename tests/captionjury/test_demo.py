"""The demo's leaderboard and its simulated annotators."""

import pytest
from django.conf import global_settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.models import User

from annotation.models import Answer, Item, Study
from captionjury.accounts import reset_admin
from captionjury.demo import annotators, scenes
from captionjury.demo.leaderboard import add_leaderboard_study, has_later_system
from tests.factories import Person
from tests.leaderboard.studies import outcomes, status


@pytest.fixture
def study(db):
    return add_leaderboard_study()


def test_a_caption_without_mistakes_names_the_colours_that_are_drawn():
    image = scenes.draw(7).convert("RGB")
    words = scenes.caption(7, "any", 0).split()
    drawn = ["#{:02x}{:02x}{:02x}".format(*image.getpixel((x, 120))) for x in (80, 240, 400)]
    assert [scenes.COLOURS[word] for word in words if word in scenes.COLOURS] == drawn
    assert [scenes.mistakes(7, scenes.caption(7, "any", rate)) for rate in (0, 1)] == [0, 6]


@pytest.mark.one_database("the leaderboard's tests settle and reopen studies on both")
def test_it_settles_in_minutes_and_opens_again_for_a_person_who_comes_late(study, monkeypatch):
    monkeypatch.setattr(annotators, "SETTLED_TURNS", 1)
    crowd = annotators.SimulatedAnnotators(study.pk)
    for _ in range(10 * 60 // annotators.TURN_SECONDS):
        found = status(study)
        crowd.take_turn()
        if has_later_system(study):
            break
    assert found["settled"]
    assert outcomes(found["verdicts"]["correctness"]) == dict.fromkeys(
        [("tuned", "large"), ("tuned", "base"), ("large", "base")], "better"
    )
    assert "Some or all of the answers are simulated." in found["cautions"]
    assert set(study.annotators.values_list("kind", flat=True)) <= {"simulated", "automatic"}

    assert not status(study)["settled"]
    waiting = Answer.objects.count()
    crowd.take_turn()
    assert Answer.objects.count() == waiting
    person = Person(study)
    person.next({"ticket": person.question()["ticket"], "values": {"correctness": "tie"}})
    answers, before = Answer.objects.count(), study.tickets.count()
    crowd.take_turn()
    assert Answer.objects.count() > answers or study.tickets.count() > before
    # Those near the end of their runs hold all their questions already, so only newcomers are sure to be dealt one.
    before = study.tickets.count()
    annotators.SimulatedAnnotators(study.pk).take_turn()
    assert study.tickets.count() > before


def test_adding_it_again_changes_nothing_and_nobody_answers_while_it_is_paused(study):
    items = Item.objects.count()
    assert (add_leaderboard_study(), Item.objects.count()) == (study, items)
    Study.objects.update(state=Study.State.PAUSED)
    annotators.SimulatedAnnotators(study.pk).take_turn()
    assert not study.annotators.exists()


@pytest.mark.one_database("it only hashes a password")
def test_the_printed_password_logs_in_and_is_then_hashed_in_full(db, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    name, password = reset_admin("demo-admin")
    assert User.objects.get(username=name).check_password(password)
    assert User.objects.get(username=name).password.split("$")[1] == str(PBKDF2PasswordHasher.iterations)
