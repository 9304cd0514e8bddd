"""The calls of the question page. They are plain views, since every answer passes through them."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.core.handlers.exception import response_for_exception
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers

from annotation.answering import rates
from annotation.answering.endings import note_link
from annotation.answering.failed_images import failed_images_payload
from annotation.answering.joining import find_annotator, find_invitation, has_joined, join, leave
from annotation.answering.presenting import Json, ending_payload, next_payload
from annotation.answering.recording import Receipt, Sent, record_answers
from annotation.answering.shared_commits import SharedSql, commit_together
from annotation.answering.sql import Sql
from annotation.answering.visit import AnnotatorErased, Visit, begin_visit, run_visit
from annotation.models import Study
from annotation.questionnaire.asking import Step, next_step
from annotation.study.tokens import bearer
from annotation.views.unknown_fields import likely_meant, unknown_field_warnings

logger = logging.getLogger(__name__)

MAX_ANSWERS_PER_CALL = 500
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "POST"},
    429: {"Retry-After": str(rates.WINDOW_SECONDS)},
}
_ANSWER_FIELDS = tuple(Sent.model_fields)
_SESSION = re.compile(r"[\w.:@-]{1,200}")
_NO_INVITATION = "This invitation does not exist, or has been withdrawn."
_UNKNOWN = "Send the token from /api/v1/join as 'Bearer TOKEN'."


class Refusal(Exception):
    def __init__(self, status: int, cause: str | Json) -> None:
        self.status, self.body = status, {"detail": cause} if isinstance(cause, str) else cause


def _call(view: Callable[[HttpRequest], Json]) -> Callable[[HttpRequest], JsonResponse]:
    @csrf_exempt
    @wraps(view)
    def respond(request: HttpRequest) -> JsonResponse:
        try:
            if request.method != "POST":
                raise Refusal(405, "Use POST.")
            return JsonResponse(view(request))
        except OperationalError as error:
            return _unavailable(error)
        except Refusal as refusal:
            return JsonResponse(refusal.body, status=refusal.status, headers=_HEADERS.get(refusal.status))

    return respond


def _unavailable(error: OperationalError) -> JsonResponse:
    logger.error("The database cannot be used: %s", error)
    return JsonResponse({"detail": "The study cannot be reached just now. Send this again."}, status=503)


def _body(request: HttpRequest) -> Any:
    try:
        return json.loads(request.body or "{}")
    except RequestDataTooBig:
        raise Refusal(413, "The request is larger than 2.5 MB.") from None
    except (ValueError, RecursionError):
        raise Refusal(400, "The request is not valid JSON.") from None


def _platform_id() -> serializers.RegexField:
    # It goes into files that are pasted into a platform's payment page, so it may hold no separator or formula.
    odd = {"invalid": "An id has only letters, digits and . _ - : @"}
    return serializers.RegexField(
        r"^\w[\w.:@-]*\Z", max_length=200, default="", allow_blank=True, allow_null=True, error_messages=odd
    )


class LeaveForm(serializers.Serializer):
    invite = serializers.CharField(max_length=64)
    participant = _platform_id()
    submission = serializers.CharField(max_length=200, default="", allow_blank=True, allow_null=True)


class JoinForm(LeaveForm):
    name = serializers.CharField(max_length=200, default="", allow_blank=True, allow_null=True)
    consent = serializers.BooleanField()
    simulated = serializers.BooleanField(default=False)

    def validate_consent(self, consent: bool) -> bool:
        if not consent:
            raise serializers.ValidationError("Nobody can take part without consenting.")
        return consent


def _read_form(request: HttpRequest, kind: type[LeaveForm]) -> LeaveForm:
    if not rates.JOINS.allows(request.META.get("REMOTE_ADDR")):
        raise Refusal(
            429, f"Over {rates.JOINS.a_minute:,} people joined from this address in a minute. Try again soon."
        )
    form = kind(data=_body(request))
    if not form.is_valid():
        raise Refusal(400, form.errors)
    return form


@_call
def join_call(request: HttpRequest) -> Json:
    form = _read_form(request, JoinForm)
    for name in form.initial_data.keys() - form.fields.keys():
        # A script's answers would otherwise be published as a person's.
        if likely_meant(name, ["simulated"]):
            raise Refusal(400, f"There is no field {name[:100]!a}. Did you mean 'simulated'?")
    warnings = unknown_field_warnings(form.initial_data, form.fields)
    given = {name: form.validated_data[name] or "" for name in ("name", "participant", "submission")}
    simulated, invitation = form.validated_data["simulated"], find_invitation(form.validated_data["invite"])
    if invitation and not invitation.study.plan.participant_parameter:
        # Anyone who knew another's id could answer as them, so ids count only where a platform vouches for them.
        given |= {"participant": "", "submission": ""}
    returning = invitation is not None and has_joined(invitation, given["participant"])
    if invitation is None or (invitation.revoked_at and not returning):
        raise Refusal(404, _NO_INVITATION)
    if invitation.study.state == Study.State.CLOSED and not returning:
        raise Refusal(403, "This study has closed.")
    if invitation.study.plan.participant_parameter and not (given["participant"] or simulated):
        raise Refusal(400, {"participant": ["This study needs your id on the platform that sent you."]})
    reply: Json = {"token": join(invitation, simulated=simulated, **given)}
    if given["participant"]:
        reply["returning"] = returning
    return reply | _warned(warnings)


@_call
def leave_call(request: HttpRequest) -> Json:
    form = _read_form(request, LeaveForm)
    invitation = find_invitation(form.validated_data["invite"])
    if invitation is None or invitation.revoked_at:
        raise Refusal(404, _NO_INVITATION)
    plan, given = invitation.study.plan, form.validated_data
    participant = (given["participant"] or "") if plan.participant_parameter else ""
    if has_joined(invitation, participant):
        raise Refusal(409, "You have joined this study already. Open its link again.")
    outcome = leave(invitation, participant, given["submission"] or "")
    ending = ending_payload(plan, outcome, closed=invitation.study.state == Study.State.CLOSED)
    return ending | _warned(unknown_field_warnings(form.initial_data, form.fields))


class NextCall:
    """A request to save answers and get questions. Making one checks it, and may raise `Refusal`."""

    def __init__(self, sql: Sql, request: HttpRequest) -> None:
        self.token = bearer(request)
        if (who := find_annotator(sql, self.token)) is None:
            raise Refusal(401, _UNKNOWN)
        body = _body(request)
        entries = body.get("answers", []) if isinstance(body, dict) else None
        if not isinstance(entries, list) or len(entries) > MAX_ANSWERS_PER_CALL:
            raise Refusal(400, f'Send {{"answers": [...]}}, with at most {MAX_ANSWERS_PER_CALL} answers.')
        if not entries and not rates.IDLE_CALLS.allows(self.token):
            raise Refusal(
                429, f"Over {rates.IDLE_CALLS.a_minute} calls in a minute brought no answer. Try again soon."
            )
        self.who, self.body, self.entries = who, body, entries

    def save_and_deal(self, sql: Sql) -> tuple[Visit, Receipt, Step]:
        return run_visit(sql, *self.who, self._save_and_deal_in)

    def _save_and_deal_in(self, visit: Visit) -> tuple[Visit, Receipt, Step]:
        note_link(visit, _session(self.body), opened=self.body.get("opened") is True)
        receipt = record_answers(visit, self.entries)
        return visit, receipt, next_step(visit, self.body.get("questionnaire"))

    def reply(self, visit: Visit, receipt: Receipt, step: Step) -> Json:
        """Write the reply to a visit that has been committed."""
        if receipt.saved:
            rates.IDLE_CALLS.forget(self.token)
        payload = next_payload(visit.plan, receipt, step.deal) | step.payload | failed_images_payload(visit)
        return payload | _warned(_ignored(self.body, self.entries))


@_call
def next_call(request: HttpRequest) -> Json:
    call = NextCall(sql := Sql(), request)
    try:
        visited = call.save_and_deal(sql)
    except AnnotatorErased:
        raise Refusal(401, _UNKNOWN) from None
    except Exception:
        # Saving and dealing share one commit, but a fault in dealing must not keep answers out.
        with suppress(Exception), begin_visit(Sql(), *call.who) as visit:
            record_answers(visit, call.entries)
        raise
    return call.reply(*visited)


def next_calls(requests: Sequence[HttpRequest]) -> list[HttpResponse]:
    """Answer several requests with one commit to SQLite. One that fails is left to `next_call`, which says why."""
    calls = {}
    try:
        sql = SharedSql()
        for request in requests:
            with suppress(Exception):
                calls[request] = NextCall(sql, request)
        visited = commit_together(sql, {request: call.save_and_deal for request, call in calls.items()})
    except OperationalError as error:
        return [_unavailable(error) for _ in requests]

    def respond(request: HttpRequest) -> HttpResponse:
        try:
            if request in visited:
                return JsonResponse(calls[request].reply(*visited[request]))
            return next_call(request)
        except Exception as error:
            return response_for_exception(request, error)

    return [respond(request) for request in requests]


def _session(body: Json) -> str:
    """Read the platform's id of the run. One that is malformed is passed over, since it must refuse no answer."""
    session = body.get("submission")
    return session if isinstance(session, str) and _SESSION.fullmatch(session) else ""


def _ignored(body: Json, entries: list[Any]) -> list[str]:
    """Name the unknown fields. They refuse no answer, which may have waited in a browser since another release."""
    in_answers = (name for entry in entries if isinstance(entry, dict) for name in entry)
    return [
        *unknown_field_warnings(body, ("answers", "questionnaire", "submission", "opened")),
        *unknown_field_warnings(in_answers, _ANSWER_FIELDS, "answer field"),
    ]


def _warned(warnings: list[str]) -> Json:
    return {"warnings": warnings} if warnings else {}
