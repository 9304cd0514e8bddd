import random
from contextlib import contextmanager
from dataclasses import asdict

import pytest
from django.db import connection

from analysis import roster, summaries
from analysis.models import Summary
from annotation.importing.history import imported_batches
from annotation.importing.undoing import undo_import
from annotation.study.people import erase, set_excluded
from jobs.running import run_job
from tests.factories import Person, command, make_study, true_answer


def figures(work):
    return {
        (who, name): value
        for who, each in work.items()
        for name, value in asdict(each).items()
        if name != "flags"
    }


def failed_gold(work):
    return {who for who, each in work.items() if roster.FAILED_GOLD in each.flags}


def count_by_job(study, monkeypatch):
    monkeypatch.setattr(summaries, "SMALL", -1)
    run_job(summaries.current_work(study).job.pk)


@contextmanager
def rows_selected():
    """Count the rows of each query, by running it once more."""
    selects, counts = [], []

    def note(execute, statement, values, many, context):
        if statement.lstrip().startswith("SELECT"):
            selects.append((statement, values))
        return execute(statement, values, many, context)

    with connection.execute_wrapper(note):
        yield counts
    with connection.cursor() as cursor:
        for statement, values in selects:
            cursor.execute(statement, values)
            counts.append(len(cursor.fetchall()))


@pytest.mark.parametrize("seed", range(2))
def test_peoples_own_figures_equal_the_full_count_whatever_happens(db, write, seed):
    rng = random.Random(seed)
    study = make_study(images=12, tasks=["rating"], criteria=["a", "b"], selection="random", gold_share=0.3)
    gold = [f"i{image}c0,gold,5" for image in range(12)]
    command("import_questions", "pilot", write("\n".join(["item_a,origin,expected", *gold])))
    people, given = [Person(study) for _ in range(3)], []

    def answer():
        person = rng.choice(people)
        for question in person.next()["questions"][:3]:
            given.append((person, true_answer(question, ms=rng.randrange(500, 9000), revision=0)))
            person.next(given[-1][1])

    def revise():
        person, sent = rng.choice(given)
        sent["revision"] += 1
        person.next(sent | {"values": {"a": 5, "b": rng.randint(1, 5)}})

    def withdraw():
        person, sent = rng.choice(given)
        sent["revision"] += 1
        person.next({"ticket": sent["ticket"], "problem": "Wrong image", "revision": sent["revision"]})

    def exclude():
        who = rng.choice([*study.annotators.exclude(batch=None).order_by("pk")])
        set_excluded(who, not who.excluded, "A trial")

    def erase_one():
        person = Person(study)
        person.next(true_answer(person.question()))
        erase(study.annotators.latest("pk"))

    def import_file():
        rows = [
            f"p{study.batches.count()},i{image}c1,3,{criterion},{rng.choice(['', rng.randint(1, 9)])}"
            for image in rng.sample(range(12), rng.randint(1, 6))
            for criterion in "ab"
        ]
        command(
            "import_answers", "pilot", write("\n".join(["annotator,item_a,answer,criterion,seconds", *rows]))
        )

    def undo():
        import_file()
        undo_import(study, imported_batches(study).count())

    steps = [answer, answer, answer, revise, revise, withdraw, exclude, erase_one, import_file, undo]
    earlier = {}
    for step in [answer, import_file, *rng.sample(steps, len(steps))]:
        step()
        study.refresh_from_db()
        full, quick = roster.work_by_person(study), roster.brought_up_to_date(study, earlier)
        assert figures(quick) == pytest.approx(figures(full))
        assert failed_gold(quick) == failed_gold(full)
        earlier = full
    assert any(each.gold for each in earlier.values())


def test_the_rows_fetched_for_people_and_pay_do_not_grow_with_answers(db, monkeypatch):
    study = make_study(images=10, tasks=["rating"], selection="random")
    person = Person(study)
    count_by_job(study, monkeypatch)
    fetched = []
    for answered in (3, 6):
        person.work(3)
        with rows_selected() as counts:
            assert f"{answered} questions" in command("people", "pilot")
            assert f",{answered},{answered * 2 / 60:.1f}," in command(
                "pay", "pilot", "--file", "participants.csv"
            )
            command("pay", "pilot")
        fetched.append(sum(counts))
    assert fetched[0] == fetched[1]


def test_flags_that_compare_people_come_only_from_a_recent_count(db, monkeypatch):
    study = make_study(images=10, tasks=["rating"], selection="random")
    person = Person(study)
    count_by_job(study, monkeypatch)
    for _ in range(10):
        person.next(true_answer(person.question(), ms=100))
    assert "too fast" not in command("people", "pilot")
    Summary.objects.update(counted_at=Summary.objects.get().counted_at - summaries.RECENT)
    assert "too fast" in command("people", "pilot")
