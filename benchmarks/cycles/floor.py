"""The floor: a bare Django view that makes one durable commit, on the same server and SQLite settings.

python -m benchmarks.cycles.floor PORT [--batches]

With --batches, requests that wait together share a thread and a commit, as answers do under `serve`.
"""

import sys
from collections.abc import Sequence

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path

from annotation.answering.sql import Sql
from captionjury.home import make_home


def save(request: HttpRequest) -> JsonResponse:
    return save_together([request])[0]


def save_together(requests: Sequence[HttpRequest]) -> list[JsonResponse]:
    sql = Sql()
    with sql.transaction():
        for request in requests:
            sql.run("INSERT INTO floor VALUES (%s)", request.body.decode().strip('"'))
    return [JsonResponse({}) for _ in requests]


urlpatterns = [path("", save)]

if __name__ == "__main__":
    make_home()
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "__main__", []
    django.setup()
    from captionjury.batching import BatchView
    from captionjury.serving import listen, run_server

    connection.cursor().execute("CREATE TABLE floor (answer TEXT)")
    batch_view = BatchView("/", save_together) if "--batches" in sys.argv else None
    run_server(listen("127.0.0.1", int(sys.argv[1])), get_wsgi_application(), batch_view)
