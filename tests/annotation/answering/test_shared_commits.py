import json
import sqlite3
from contextlib import closing, suppress

import pytest
from django.db import OperationalError, connection
from django.test import RequestFactory

from annotation.answering import shared_commits
from annotation.answering.shared_commits import SharedSql, commit_together
from annotation.models import Annotator, Study
from annotation.views import api
from tests.factories import Person, make_study, true_answer

pytestmark = [
    pytest.mark.one_database("only SQLite shares commits"),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite shares commits"),
]


@pytest.fixture
def other(transactional_db):
    """A second connection, which sees only what has been committed."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as database:
        yield database


@pytest.fixture
def answering(transactional_db):
    """Three people's requests, each with one answer; and their tickets."""
    study = make_study(answers_per_question=3)
    answers = {person.token: true_answer(person.question()) for person in [Person(study) for _ in range(3)]}
    requests = [next_request(token, answer) for token, answer in answers.items()]
    return requests, [answer["ticket"] for answer in answers.values()]


def next_request(token, *answers):
    headers = {"Authorization": f"Bearer {token}"}
    return RequestFactory().post("/api/v1/next", {"answers": answers}, "application/json", headers=headers)


def stored(database):
    query = "SELECT code FROM annotation_answer a JOIN annotation_ticket t ON t.id = ticket_id ORDER BY a.id"
    return [code for (code,) in database.execute(query)]


def statuses(responses):
    return [response.status_code for response in responses]


def rename(name):
    return lambda sql: sql.run("UPDATE annotation_annotator SET name = name || %s", name)


def names():
    return set(Annotator.objects.values_list("name", flat=True))


def test_answers_share_one_commit_which_comes_before_any_reply(answering, other, monkeypatch):
    requests, tickets = answering
    statements, on_disk_at_reply, reply = [], [], api.NextCall.reply
    connection.connection.set_trace_callback(statements.append)
    monkeypatch.setattr(
        api.NextCall, "reply", lambda *given: on_disk_at_reply.append(stored(other)) or reply(*given)
    )
    responses = api.next_calls(requests)
    connection.connection.set_trace_callback(None)
    assert [json.loads(each.content)["saved"] for each in responses] == [[ticket] for ticket in tickets]
    assert statements.count("COMMIT") == 1
    assert on_disk_at_reply == [tickets] * 3
    assert Study.objects.get().revision == 3


def test_a_resend_in_the_same_commit_is_stored_once(answering, other):
    [request, *_], [ticket, *_] = answering
    again = next_request(api.bearer(request), *json.loads(request.body)["answers"])
    assert [json.loads(each.content)["saved"] for each in api.next_calls([request, again])] == [[ticket]] * 2
    assert stored(other) == [ticket]


def test_a_refused_request_spoils_no_other(answering, other):
    requests, tickets = answering
    responses = api.next_calls([requests[0], next_request("unknown"), requests[1]])
    assert statuses(responses) == [200, 401, 200]
    assert stored(other) == tickets[:2]


def test_a_request_that_fails_midway_is_rolled_back_alone(answering, other, monkeypatch):
    requests, tickets = answering
    record_answers = api.record_answers

    def record_and_fail(visit, entries):
        receipt = record_answers(visit, entries)
        if receipt.saved == [tickets[1]]:
            raise OperationalError("disk I/O error")
        return receipt

    monkeypatch.setattr(api, "record_answers", record_and_fail)
    assert statuses(api.next_calls(requests)) == [200, 503, 200]
    assert stored(other) == [tickets[0], tickets[2]]
    assert Study.objects.get().revision == 2


def test_a_fault_in_dealing_fails_one_request_and_keeps_its_answer(answering, other, monkeypatch):
    requests, tickets = answering
    next_step, unlucky = api.next_step, Annotator.objects.earliest("pk").pk

    def deal_or_fail(visit, sent):
        if visit.annotator.pk == unlucky:
            raise RuntimeError
        return next_step(visit, sent)

    monkeypatch.setattr(api, "next_step", deal_or_fail)
    assert statuses(api.next_calls(requests)) == [500, 200, 200]
    assert sorted(stored(other)) == sorted(tickets)


def test_a_failed_commit_acknowledges_nothing_and_a_resend_is_stored(answering, other, monkeypatch):
    requests, tickets = answering

    def fill_disk():
        raise OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(connection, "_commit", fill_disk)
        assert statuses(api.next_calls(requests)) == [503] * 3
    assert stored(other) == []
    assert statuses(api.next_calls(requests)) == [200] * 3
    assert stored(other) == tickets


def test_a_work_that_hides_a_rollback_is_left_out(answering):
    def lose_transaction(sql):
        with suppress(Exception):
            sql.run("UPDATE OR ROLLBACK annotation_annotator SET name = NULL")

    results = commit_together(SharedSql(), {"a": rename("a"), "b": lose_transaction, "c": rename("c")})
    assert (results, names()) == ({"a": 3, "c": 3}, {"ac"})


def test_a_commit_that_a_foreign_key_refuses_leaves_all_out(answering):
    works = {"a": rename("a"), "b": lambda sql: sql.run("UPDATE annotation_annotator SET study_id = -1")}
    assert (commit_together(SharedSql(), works), names()) == ({}, {""})


def test_a_locked_database_is_tried_again_until_it_is_free(answering, other, monkeypatch):
    sql, steps = SharedSql(), iter(["SELECT 1", "SELECT 1", "COMMIT"])
    for name in "ab":
        commit_together(sql, {name: rename(name)})
    other.execute("BEGIN IMMEDIATE")
    monkeypatch.setattr(shared_commits.time, "sleep", lambda _: other.execute(next(steps)))
    assert commit_together(sql, {"c": rename("c")}) == {"c": 3}
    assert (names(), sql.value("PRAGMA busy_timeout")) == ({"abc"}, 60_000)


def test_a_database_that_stays_locked_fails_every_request(answering, other):
    other.execute("BEGIN IMMEDIATE")
    SharedSql().rows("PRAGMA busy_timeout = 3")
    assert statuses(api.next_calls(answering[0])) == [503] * 3
    connection.close()
