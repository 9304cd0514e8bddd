"""The floor: a bare Django view that makes one durable commit, on the same server and SQLite settings.

python -m benchmarks.cycles.floor PORT
"""

import sys

import django
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path

from annotation.answering.sql import Sql
from captionjury.home import make_home


def save(request: HttpRequest) -> JsonResponse:
    sql = Sql()
    with sql.transaction():
        sql.run("INSERT INTO floor VALUES (%s)", request.body.decode().strip('"'))
    return JsonResponse({})


urlpatterns = [path("", save)]

if __name__ == "__main__":
    make_home()
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "__main__", []
    django.setup()
    from captionjury.serving import listen, serve_web

    connection.cursor().execute("CREATE TABLE floor (answer TEXT)")
    serve_web(listen("127.0.0.1", int(sys.argv[1])))
