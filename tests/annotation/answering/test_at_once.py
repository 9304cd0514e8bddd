"""Visits that are under way at the same moment. Each is held before its commit, so that the others meet it."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.db import connection, transaction
from django.db.models import Count, Q
from django.utils import timezone

from annotation.answering import drawing
from annotation.answering.dealing import deal
from annotation.answering.joining import find_annotator
from annotation.answering.recording import record_answers
from annotation.answering.sql import Sql
from annotation.answering.visit import run_visit
from annotation.models import Answer, Question, Study, Ticket
from annotation.plan.presets import ROTATION
from annotation.study.configuring import set_state
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.vocabulary import CHECKS, REUSED
from tests.factories import Person, command, make_study, true_answer
from tests.leaderboard import studies

pytestmark = pytest.mark.usefixtures("transactional_db")
only_postgres = pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
#: How long a visit is held for another that may be waiting for it.
PATIENCE = 0.2
#: How long it is held for one that is not.
LONG = 30


def closing_connection(call, *arguments):
    try:
        return call(*arguments)
    finally:
        connection.close()


def visit(person, answers=(), before_commit=lambda: None):
    def work(visit):
        record_answers(visit, list(answers))
        dealt = deal(visit)
        before_commit()
        return dealt

    return run_visit(sql := Sql(), *find_annotator(sql, person.token), work)


def at_once(people, answers=None):
    """Make a visit for each person. None commits until all have dealt, or the others are seen to wait."""
    began, dealt = threading.Barrier(len(people)), threading.Barrier(len(people))

    def wait_for_others():
        with suppress(threading.BrokenBarrierError):
            dealt.wait(PATIENCE)

    def one(person, sent):
        connection.ensure_connection()
        began.wait(LONG)
        return visit(person, sent, wait_for_others)

    with ThreadPoolExecutor(len(people)) as pool:
        sent = answers or [()] * len(people)
        return [*pool.map(closing_connection, [one] * len(people), people, sent)]


@contextmanager
def under_way(person, *answers):
    """Hold a visit before its commit. Yields a function that begins another call, and returns its future."""
    has_dealt, may_commit = threading.Event(), threading.Event()

    def hold():
        has_dealt.set()
        may_commit.wait(LONG)

    with ThreadPoolExecutor(3) as pool:
        held = pool.submit(closing_connection, visit, person, answers, hold)
        assert has_dealt.wait(LONG)
        try:
            yield lambda *call: pool.submit(closing_connection, *call)
        finally:
            may_commit.set()
        held.result()


def crowd(study, size=4):
    return [Person(study) for _ in range(size)]


def listed(write, questions, **config):
    study = make_study(images=questions, captions=1, selection="fixed", audit_share=0, **config)
    command("import_questions", "pilot", write("item_a\n" + "\n".join(f"i{n}c0" for n in range(questions))))
    return study


def assert_counts_are_exact(study):
    study.refresh_from_db()
    holding = Ticket.objects.filter(holds_place=True).exclude(question__origin__in=CHECKS)
    assert (study.taken, study.taken_audit) == (
        holding.count(),
        holding.filter(question__origin="audit").count(),
    )
    counted = Question.objects.exclude(origin__in=(*CHECKS, REUSED)).annotate(
        held=Count("tickets", filter=Q(tickets__holds_place=True))
    )
    assert [each for each in counted if not each.taken == each.held <= each.wanted] == []


@pytest.mark.parametrize("budget", [6, 16])
def test_the_budget_is_spent_and_not_passed(write, budget):
    study = listed(write, 20, budget=budget)
    assert sum(len(each.tickets) for each in at_once(crowd(study, 5))) == budget
    assert_counts_are_exact(study)


def test_the_last_places_go_to_as_many_people_and_the_others_wait(write):
    study = listed(write, 1, answers_per_question=2)
    assert Counter(each.state for each in at_once(crowd(study))) == {"open": 2, "waiting": 2}
    assert_counts_are_exact(study)


def test_a_paid_run_does_not_end_because_another_is_being_dealt_the_same_question(write):
    study = listed(write, 5, answers_per_question=2, completion_code="DONE")
    people = crowd(study, 2)
    answers = [[*map(true_answer, person.next()["questions"])] for person in people]
    assert [len(each.tickets) for each in at_once(people, answers)] == [1, 1]


def test_one_person_in_two_tabs_is_counted_and_dealt_once(write):
    study = listed(write, 10)
    person = Person(study)
    answer = true_answer(person.question())
    one, two = at_once([person, person], [[answer], [answer]])
    assert [each.code for each in one.tickets] == [each.code for each in two.tickets]
    assert (Answer.objects.count(), Ticket.objects.count(), study.annotators.get().answered) == (1, 5, 1)
    assert_counts_are_exact(study)


def test_a_random_question_is_begun_once_and_is_either_held_out_or_not():
    config = {"tasks": ["same_image"], "selection": "random", "answers_per_question": 1, "audit_share": 0.3}
    study = make_study(images=3, audit_answers=2, **config)
    at_once(crowd(study))
    assert list(Counter(Question.objects.values_list("key", flat=True)).values()) == [1] * 9
    assert_counts_are_exact(study)


def test_the_audit_share_is_not_passed_and_a_shortfall_is_made_up():
    study = make_study(images=20, tasks=["cross_pair"], selection="random", audit_share=0.25)
    at_once(crowd(study))
    assert_counts_are_exact(study)
    assert study.taken_audit <= 4
    Person(study).next()
    assert_counts_are_exact(study)
    assert (study.taken, study.taken_audit) == (20, 5)


def test_an_audit_question_that_falls_due_is_dealt_once():
    study = make_study(images=20, tasks=["cross_pair"], selection="random", audit_share=0.05)
    people = crowd(study)
    firsts = [true_answer(person.question()) for person in people]
    people[0].next(*map(true_answer, people[0].next()["questions"][:3]))
    # The twentieth ticket is the first audit question's, and three people ask for it.
    at_once(people[1:], [[each] for each in firsts[1:]])
    assert_counts_are_exact(study)
    assert (study.taken, study.taken_audit) == (22, 1)


def test_newcomers_get_seats_of_their_own():
    study = make_study(images=6, captions=2, preset=ROTATION)
    at_once(crowd(study))
    assert sorted(study.annotators.values_list("seat", flat=True)) == [0, 1, 2, 3]
    assert_counts_are_exact(study)


def test_an_overdue_lease_is_freed_once(write):
    study = listed(write, 4, answers_per_question=1)
    Person(study).next()
    Ticket.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert sum(len(each.tickets) for each in at_once(crowd(study))) == 4
    assert_counts_are_exact(study)


def test_a_leaderboard_deals_each_drawn_question_once():
    study = studies.add(studies.leaderboard(audit_share=0), studies.written({"a": 0, "b": 1}, range(30)))
    assert [len(each.tickets) for each in at_once(crowd(study, 5))] == [4] * 5
    assert Ticket.objects.values("question__item_a__image").distinct().count() == 20
    assert_counts_are_exact(study)


def test_answers_given_together_get_a_revision_each(write):
    study = listed(write, 30)
    people, before = crowd(study), Study.objects.get().revision
    at_once(people, [[*map(true_answer, person.next()["questions"][:2])] for person in people])
    assert sorted(Answer.objects.values_list("study_revision", flat=True)) == [*range(before + 1, before + 9)]
    assert Study.objects.get().revision == before + 8


@pytest.mark.parametrize("withdraws", [False, True])
def test_a_cutoff_gains_no_answer_that_was_under_way(write, withdraws):
    study = listed(write, 20)
    slow, quick = crowd(study, 2)
    slow.next(first := true_answer(slow.question()))
    change = {"problem": "Unclear"} if withdraws else {"values": first["values"]}
    late = [{"ticket": first["ticket"], "revision": 1, **change}, true_answer(slow.question())]
    quick_answers = [*map(true_answer, quick.next()["questions"])]

    def counted(cutoff):
        return {*counted_answers(study, Purpose.PROGRESS, cutoff=cutoff).values_list("pk", flat=True)}

    # A withdrawal frees a place, so its visit runs alone.
    may_overtake = connection.vendor == "postgresql" and not withdraws
    with under_way(slow, *late) as begin:
        overtook = wait([begin(visit, quick, quick_answers)], LONG if may_overtake else PATIENCE).done
        assert bool(overtook) == may_overtake
        cutoff = Study.objects.get().revision
        seen = counted(cutoff)
    assert counted(cutoff) == seen
    assert len(counted(Study.objects.get().revision)) == 6 - withdraws


def test_closing_waits_for_a_visit_and_is_not_overtaken_by_the_next(write):
    study = listed(write, 20)
    early, late = crowd(study, 2)
    with under_way(early) as begin:
        closed = begin(set_state, study, "closed")
        assert not wait([closed], PATIENCE).done
        if connection.vendor == "postgresql":
            assert not wait([last := begin(visit, late)], PATIENCE).done
        else:
            last = begin(lambda: (closed.result(), visit(late))[1])
    assert last.result().state == "done"
    assert Ticket.objects.count() == 4


def test_closing_in_the_admin_site_waits_for_a_visit(write):
    study = listed(write, 4)
    study.state = "closed"
    save = admin.site.get_model_admin(Study).save_model
    with under_way(Person(study)) as begin:
        closed = begin(transaction.atomic(save), None, study, SimpleNamespace(changed_data=["state"]), True)
        assert not wait([closed], PATIENCE).done
    closed.result()
    assert Study.objects.get().state == "closed"


def test_a_large_study_loses_no_question_to_a_visit_that_is_rolled_back(monkeypatch):
    monkeypatch.setattr(drawing, "TRIES", 0)
    monkeypatch.setattr(drawing, "LARGE", 0)
    person = Person(make_study(tasks=["rating"], selection="random", audit_share=0))
    with pytest.raises(ZeroDivisionError):
        visit(person, before_commit=lambda: 1 / 0)
    assert len(person.work()) == 12


def test_a_visit_waits_while_the_study_is_locked_and_then_sees_the_change(write):
    study = listed(write, 4)
    person = Person(study)
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        Study.lock(study.pk)
        assert not wait([dealt := pool.submit(closing_connection, visit, person)], PATIENCE).done
        Study.objects.update(state="paused")
    assert dealt.result().state == "paused"


@only_postgres
@pytest.mark.parametrize("selection", ["fixed", "random", "active"])
def test_others_join_answer_and_are_dealt_while_a_visit_is_under_way(write, selection):
    study = listed(write, 20) if selection == "fixed" else make_study(images=20, selection=selection)
    slow = Person(study)

    def take_part():
        person = Person(study)
        return person.next(true_answer(person.question()))

    with under_way(slow, true_answer(slow.question())) as begin:
        reply = begin(take_part).result(LONG / 2)
    assert (len(reply["saved"]), len(reply["questions"])) == (1, 4)
    assert_counts_are_exact(study)
