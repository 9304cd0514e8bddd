"""What hosted models and other servers send, and the judge's pace, on a stand-in."""

import json
import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise
from pathlib import Path
from ssl import PROTOCOL_TLS_CLIENT, SSLContext

import pytest
from django.core import serializers
from django.core.management import CommandError

from captioning.core.verdicts import read_verdict
from captioning.judging import recording, sending
from captioning.judging.asking import Asking
from captioning.judging.endpoint import post
from captioning.judging.hiding import shown
from captioning.judging.options import configured_endpoint
from captioning.judging.parameters import Parameters
from captioning.judging.replies import Fault, read_reply
from captioning.judging.results import requests_made
from captioning.models import Call
from jobs.models import Job
from tests.captioning.stand_in import (
    KEY,
    StandIn,
    by_model,
    calls,
    completion,
    error,
    judge,
    rated_study,
    true_verdict,
    truthful,
)
from tests.factories import command

VERDICT, DRAFT = '{"score": 70, "reason": "Mostly right."}', '{"score": 5, "reason": "A draft."}'
USAGE = {"prompt_tokens": 100, "completion_tokens": 30, "completion_tokens_details": {"reasoning_tokens": 20}}


@pytest.fixture
def study(db, write):
    return rated_study(write)


def ask(server, reply, **settings):
    server.usual = reply
    return post(replace(configured_endpoint(), **settings), SSLContext(PROTOCOL_TLS_CLIENT), b"{}")


def test_the_verdict_is_found_whatever_surrounds_it(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}
    halves = [{"type": "text", "text": VERDICT[:9]}, {"type": "text", "text": VERDICT[9:]}]
    for reply in [
        completion(f"<think>Say {{this}}, or {DRAFT}</think>\n{VERDICT}"),
        completion(f"Perhaps {DRAFT}\n</think>\n\n```json\n{VERDICT}\n```"),
        completion(f'[THINK]{{"score": [/THINK]{VERDICT} That is {{all}}.'),
        completion(f"<thought>{DRAFT}</thought>{VERDICT}<think>{DRAFT}"),
        completion(VERDICT.replace("Mostly", "It says </think> and {")),
        completion(VERDICT, reasoning_content=DRAFT, refusal=None),
        completion([thought, {"type": "reasoning", "text": DRAFT}, *halves]),
        completion(f"[Reasoning] It fits. [Answer] {VERDICT}"),
        completion(f"{VERDICT}\n\n\n", "length"),
        completion(f"<think>{DRAFT}</think>\n```json\n{VERDICT}\n``` To sum up, to sum up, to", "length"),
    ]:
        found = ask(server, reply)
        assert not found.fault and read_verdict(found.text, ["score"]).scores == (70,), reply


def test_a_draft_is_no_verdict():
    for text in (f"<think>{DRAFT}", f"<think>{DRAFT}</think>", f"{DRAFT}</think>", f"{DRAFT} or {VERDICT}"):
        assert read_verdict(text, ["score"]) is None


def test_each_failure_has_its_kind_and_its_cause(server):
    within_choice = {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Gone"}}]}
    page = "<html><style>p {}</style><h1>Bad Gateway</h1></html>"
    for reply, fault, cause in [
        (completion(None), Fault.DECLINED, "empty"),
        (completion("", reasoning_content=DRAFT), Fault.DECLINED, "empty"),
        (completion(None, refusal="I cannot."), Fault.DECLINED, "declined: I cannot."),
        (completion([{"type": "refusal", "refusal": "No."}]), Fault.DECLINED, "declined: No."),
        (completion(None, "content_filter"), Fault.DECLINED, "content_filter"),
        (error(403, "Your input was flagged", code=403), Fault.DECLINED, "flagged"),
        (completion("", "length"), Fault.CUT_OFF, "out of tokens"),
        (completion(f"Perhaps {DRAFT}, but", "length"), Fault.CUT_OFF, "out of tokens"),
        (completion(f"<think>{DRAFT}", "length"), Fault.CUT_OFF, "out of tokens"),
        (completion("", "insufficient_system_resource"), Fault.PASSING, "broke off"),
        (error(200, "Overloaded", code=503), Fault.PASSING, "HTTP 200 with an error: Overloaded"),
        ((200, {}, json.dumps(within_choice)), Fault.PASSING, "Gone"),
        ((200, {}, '{"error": "model is loading"}'), Fault.PASSING, "model is loading"),
        ((502, {}, page), Fault.PASSING, "HTTP 502: Bad Gateway"),
        (None, Fault.PASSING, "no reply came"),
        (error(200, "Too long", type="invalid_request_error"), Fault.REJECTED, "Too long"),
        (error(400, "Provider error", metadata={"raw": "No images"}), Fault.REJECTED, "error No images"),
        ((400, {}, '[{"error": {"code": 400, "message": "Bad image"}}]'), Fault.REJECTED, "400: Bad image"),
        (error(307, "Moved", {"Location": "/elsewhere"}), Fault.FINAL, "Moved It redirects"),
        (error(200, "No credits", code=402), Fault.FINAL, "No credits"),
        (error(429, "Pay up", code="insufficient_quota"), Fault.FINAL, "(insufficient_quota) Add credit"),
        (
            (404, {}, '{"detail": "Not Found"}'),
            Fault.FINAL,
            "HTTP 404: Not Found Check CAPTIONJURY_JUDGE_URL",
        ),
        *(
            ((200, {}, body), Fault.GARBLED, "no chat completion")
            for body in (page, "[]", '{"choices": [1]}')
        ),
    ]:
        found = ask(server, reply)
        assert found.fault is fault and cause in f"{found.cause} {found.advice}", reply


def test_a_body_that_is_cut_is_garbled_and_a_trickle_times_out(server, monkeypatch):
    def partly(handler):
        handler.rfile.read(int(handler.headers["Content-Length"]))
        with suppress(ConnectionError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
            for _ in range(pieces.pop(0)):
                handler.wfile.write(b" ")
                time.sleep(0.02)

    pieces = [1, 100]
    monkeypatch.setattr(StandIn, "do_POST", partly)
    assert ask(server, None).fault is Fault.GARBLED
    assert "timed out" in ask(server, None, timeout=0.2).cause


def test_a_wait_is_read_in_each_form(server):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    headers = [
        {"Retry-After": "120"},
        {"Retry-After": date},
        {"retry-after-ms": "9000"},
        {"Retry-After": "x"},
    ]
    replies = [*((429, each, "") for each in headers), error(429, "Slow", details=[{"retryDelay": "34s"}])]
    assert [ask(server, each).wait for each in replies] == pytest.approx([120, 298, 9, 0, 35], rel=0.02)


def test_tokens_are_read_or_unknown(server):
    for usage, tokens in [
        (USAGE, (100, 30, 20)),
        ({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 510}, (100, 410, 400)),
        ({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}, (100, 10, None)),
        ({"prompt_tokens": "many", "completion_tokens": -1}, (None, None, None)),
        (None, (None, None, None)),
    ]:
        assert ask(server, completion(VERDICT, usage=usage)).tokens == tokens


def test_a_refused_parameter_is_told_from_the_error(monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_KEY", "tokens")
    first = Parameters(4096)
    newer_name, no_limit = replace(first, limit_name="max_completion_tokens"), replace(first, limit_name="")
    forbidden = {"detail": [{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]}
    too_long = "You requested 4396 tokens (300 in the messages, 4096 in the completion)."
    for sent, (status, _, body), expected in [
        (
            first,
            error(400, "Not with this model.", param="temperature"),
            replace(first, has_temperature=False),
        ),
        (first, error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."), newer_name),
        (newer_name, (422, {}, json.dumps({"object": "error", "message": forbidden})), no_limit),
        (first, (400, {}, json.dumps({"object": "error", "message": too_long})), no_limit),
        (first, error(500, "response_format type must be one of"), replace(first, format="json_object")),
        (first, error(404, "No provider takes response_format"), replace(first, format="json_object")),
        (first, error(402, "Add credit, or ask for fewer max_tokens."), first),
        (first, error(400, "The image is too large."), first),
        (first, error(429, "Lower max_tokens, or wait."), first),
    ]:
        assert sent.after(read_reply(status, body.encode()), 32_768) == expected, body


@pytest.mark.parametrize(
    ("refused", "named_in", "kept", "requests"),
    [
        (["temperature", "max_tokens"], "param", {"max_completion_tokens", "response_format"}, 8),
        (["response_format"], None, {"temperature", "max_tokens"}, 7),
        (["temperature"], None, {"max_tokens"}, 8),
        (["response_format", "temperature", "max_tokens", "max_completion_tokens"], "message", set(), 11),
    ],
)
def test_the_judge_learns_once_what_a_server_takes(study, server, refused, named_in, kept, requests):
    def strict(body):
        for name in filter(body.__contains__, refused):
            return error(400, **{"message": "Not supported."} | ({named_in: name} if named_in else {}))
        return truthful(body)

    server.usual = strict
    assert (judge()["answers"], len(server.seen), requests_made(study)) == (6, requests, requests)
    assert set(server.seen[-1]["body"]) == {"model", "messages", *kept}
    wanted = server.seen[0]["body"]["response_format"]["json_schema"]
    assert wanted["strict"] and wanted["schema"]["required"] == ["score", "reason"]


def test_a_parameter_that_is_blamed_wrongly_is_kept_and_the_admin_can_add_others(study, server, monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_EXTRA", '{"reasoning_effort": "low", "response_format": null}')
    server.script = [error(400, "Blocked: 'a high temperature'")] * 4
    assert judge()["refused"] == 1
    assert set(server.seen[-1]["body"]) == {
        "model",
        "messages",
        "temperature",
        "max_tokens",
        "reasoning_effort",
    }


def test_a_model_that_thinks_long_gets_more_tokens_and_all_are_counted(study, server, admin_client):
    def thinker(body):
        if body["max_tokens"] < 10_000:
            return completion("", "length", USAGE)
        return completion(true_verdict(body), usage=USAGE)

    server.usual = thinker
    assert "Tokens: 700 prompt, 210 completion (of which 140 reasoning)." in command("judge", "pilot")
    assert [each["body"]["max_tokens"] for each in server.seen] == [4096] + [16_384] * 6
    found = judge()
    assert [found[f"{name}_tokens"] for name in ("prompt", "completion", "reasoning")] == [700, 210, 140]
    assert [each["reasoning_tokens"] for each in calls()] == ["40"] + ["20"] * 5
    assert "700 prompt" in admin_client.get("/studies/pilot/judge/").text


def test_dropped_questions_are_explained_and_asked_again(study, server, admin_client, monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_MAX_TOKENS", "5000")
    cut = completion('{"score": 7', "length")
    server.script = [
        completion(None, refusal="Not <b>people</b>."),
        cut,
        cut,
        completion(None),
        completion("Fine."),
    ]
    assert "Not \\<b\\>people" in command("judge", "pilot")
    assert [(each["state"], each["cause"]) for each in calls()[:4]] == [
        ("refused", "the model declined: Not <b>people</b>."),
        ("malformed", "the reply ran out of tokens (finish_reason length)"),
        ("refused", "the reply's content was empty"),
        (
            "malformed",
            "the reply had no verdict in JSON, which needs a score from 0 to 100 for each caption, and a reason",
        ),
    ]
    assert "Not &lt;b&gt;people" in admin_client.get("/studies/pilot/judge/").text
    assert (judge()["answers"], len(server.seen)) == (4, 9)
    found = judge("--retry-dropped")
    assert (found["answers"], found["malformed"], found["causes"], len(server.seen)) == (6, 0, [], 11)


@pytest.mark.parametrize(
    ("status", "fields", "requests", "message"),
    [
        (500, {}, 3, "failed 3 times"),
        (401, {}, 1, "JUDGE_KEY"),
        (429, {"headers": {"Retry-After": 9000}}, 1, "9,000 s"),
    ],
)
def test_a_failure_is_explained_without_the_key(
    study, server, admin_client, status, fields, requests, message
):
    server.usual = error(status, f"No luck with {KEY}", **fields)
    with pytest.raises(CommandError, match=message) as failure:
        judge()
    assert [(x["path"], x["key"]) for x in server.seen] == [
        ("/v1/chat/completions", f"Bearer {KEY}")
    ] * requests
    rows = serializers.serialize("json", [*Job.objects.all(), *Call.objects.all()])
    for text in (str(failure.value), rows, str(calls()), admin_client.get("/studies/pilot/judge/").text):
        assert "No luck with [hidden]" in text and KEY[-8:] not in text
    server.usual = truthful
    assert judge()["answers"] == 6


def test_a_part_of_the_key_is_hidden_too(server):
    for echo in (KEY[:14], KEY[5:], f"{KEY[:5]}*****{KEY[-4:]}", f"{KEY[:6]}...", f"{KEY[:3]}…{KEY[-3:]}"):
        assert shown(f"Bad key: {echo}, sorry") == "Bad key: [hidden], sorry"
    assert shown(f"****{KEY[-4:]}, or ending in {KEY[-4:]}") == "****[hidden], or ending in [hidden]"
    assert shown("x" * 995 + KEY).endswith("x[hidd")
    assert shown("Well... a **made** dog\x1b") == "Well... a **made** dog "


def test_a_short_key_is_hidden_only_as_a_word(monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_KEY", "x")
    assert shown("Bearer x: a fox in a box") == "Bearer [hidden]: a fox in a box"


def test_no_proxy_is_used_and_a_key_in_the_address_is_hidden(server, monkeypatch, caplog):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_KEY", "")
    monkeypatch.setenv("CAPTIONJURY_JUDGE_URL", f"{server.url}/?key={KEY}")
    # A proxy is sent the whole address as the path.
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    with caplog.at_level(logging.INFO):
        reply = ask(server, (404, {}, f"Cannot POST /v1?key={KEY}"))
    assert [each["path"] for each in server.seen] == [f"/v1/chat/completions?key={KEY}"]
    assert KEY not in caplog.text + reply.cause


def together(count, then=truthful):
    """Replies that are held until `count` requests are under way."""
    barrier = threading.Barrier(count, timeout=20)

    def held(body):
        barrier.wait()
        return then(body)

    return [held] * count


def test_the_cap_is_exact_while_four_are_asked_at_once(study, server, monkeypatch):
    monkeypatch.setenv("CAPTIONJURY_JUDGE_MAX_CALLS", "5")
    monkeypatch.setenv("CAPTIONJURY_JUDGE_CONCURRENCY", "8")
    server.script = [truthful, *together(4)]
    with pytest.raises(CommandError, match="cap of 5 calls"):
        judge()
    assert len(server.seen) == len(by_model(study)) == len(calls()) == requests_made(study) == 5


@pytest.mark.parametrize("ending", ["cancel", "interrupt"])
def test_replies_under_way_are_stored_however_the_job_ends(study, server, monkeypatch, ending):
    released, opened, open_call, check = threading.Event(), [], recording.open_call, Asking.check

    def end_with_four_under_way(asking):
        if len(opened) == 5 and not released.is_set():
            released.set()
            if ending == "interrupt":
                raise KeyboardInterrupt
            Job.objects.update(cancel_requested=True)
        check(asking)

    monkeypatch.setattr(recording, "open_call", lambda *given: opened.append(1) or open_call(*given))
    monkeypatch.setattr(Asking, "check", end_with_four_under_way)
    server.script = [truthful, *together(4, lambda body: released.wait(20) and truthful(body))]
    with pytest.raises((CommandError, KeyboardInterrupt)):
        judge()
    assert len(by_model(study)) == len(server.seen) == 5
    assert (judge()["answers"], len(server.seen)) == (6, 6)


def test_requests_keep_the_rate_and_a_429_holds_all_back(study, server, monkeypatch):
    now, sent_at, send = [0.0], [], sending.Sender._send

    class Clock:
        """Time passes only while the sender sleeps, which it does when no request is under way."""

        def monotonic(self):
            return now[0]

        def sleep(self, seconds):
            now[0] += seconds

    monkeypatch.setattr(sending, "time", Clock())
    monkeypatch.setattr(sending, "FIRST_WAIT", 4)
    monkeypatch.setattr(sending, "POLL", 30)
    monkeypatch.setattr(sending.Sender, "_send", lambda *given: sent_at.append(now[0]) or send(*given))
    monkeypatch.setenv("CAPTIONJURY_JUDGE_PER_MINUTE", "30")
    server.script = [truthful, (500, {}, ""), error(200, "Busy"), truthful, (429, {"Retry-After": "120"}, "")]
    assert judge()["answers"] == 6
    gaps = [later - earlier for earlier, later in pairwise(sent_at)]
    assert 4 <= gaps.pop(1) <= 5 and 8 <= gaps.pop(1) <= 10
    assert gaps == pytest.approx([2, 2, 120, 2, 2, 2])


def test_a_server_that_takes_one_at_a_time_is_soon_sent_one_at_a_time(study, server, monkeypatch):
    under_way, send = [], sending.Sender._send
    monkeypatch.setattr(sending, "FIRST_WAIT", 0.05)
    monkeypatch.setattr(
        sending.Sender, "_send", lambda self, each: under_way.append(len(self._under_way)) or send(self, each)
    )
    server.script = [truthful, *together(4, lambda _: (429, {}, ""))]
    assert judge()["answers"] == 6
    assert under_way[:5] == [0, 0, 1, 2, 3] and under_way[-3:] == [0, 0, 0]


@pytest.mark.one_database("test_migrations.py restores a backup of that release on both")
def test_what_the_second_release_dropped_can_be_asked_again(server, new_installation):
    """Its judge was killed at the fourth of six questions, after an answer, a malformed reply and a 400."""
    backup = Path(__file__).parents[1] / "second-release" / "judge-backup.zip"
    new_installation.run("restore", backup)
    new_installation.python("""
import django
django.setup()
from tests.captioning.stand_in import judge
found = judge()
assert [found[key] for key in ("answers", "malformed", "unanswered", "in_other_wording")] == [4, 1, 1, 1], found
assert judge("--retry-dropped")["answers"] == 6
""")
    assert len(server.seen) == 5
