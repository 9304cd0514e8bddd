"""`/healthz`: this process answers. `/readyz`: it can store an answer."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotation.importing.pending import FOLDER
from captionjury.celery import app
from jobs.models import QUEUES, served_queues

logger = logging.getLogger(__name__)


def broker_answers() -> bool:
    # SQLAlchemy refuses options that it does not know.
    patience = {"socket_timeout": 2} if settings.CELERY_BROKER_URL.startswith("redis") else {}
    try:
        with app.connection_for_write(connect_timeout=2, transport_options=patience) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:  # each transport raises its own kinds
        logger.warning("The broker cannot be reached: %s", error)
        return False
    return True


def storage_answers() -> bool:
    try:
        # A listing, unlike a look for one file, tells a missing bucket from an empty one.
        with suppress(FileNotFoundError):
            default_storage.listdir(FOLDER)
    except Exception as error:  # as does each storage
        logger.warning("The storage cannot be used: %s", error)
        return False
    return True


def alive() -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready() -> JsonResponse:
    try:
        served = served_queues()
    except Error as error:
        logger.error("The database cannot be used: %s", error)
        connection.close()
        detail = "Answers cannot be saved. Annotators' pages keep them, and send them again."
        return JsonResponse({"status": "unavailable", "database": "down", "detail": detail}, status=503)
    broker = broker_answers()
    body = {
        "status": "ok",
        "database": "ok",
        "broker": "ok" if broker else "down",
        "workers": {queue: "ok" if queue in served else "none" for queue in QUEUES},
    }
    if not broker or not served.issuperset(QUEUES):
        cause = "A queue has no worker" if broker else "The broker is down"
        body |= {"status": "degraded", "detail": f"{cause}, so jobs wait. Answers are still saved."}
    return JsonResponse(body)


def probes(others: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Answer probes as middleware, since a load balancer asks over plain HTTP and by no allowed host."""
    views = {"/healthz": alive, "/readyz": ready}

    def respond(request: HttpRequest) -> HttpResponse:
        if not (view := views.get(request.path.removesuffix("/"))):
            return others(request)
        response = view()
        response.headers["Cache-Control"] = "no-store"
        response.headers["Content-Length"] = len(response.content)
        return response

    return respond
