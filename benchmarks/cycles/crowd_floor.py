"""The floor under a crowd: bare Django views on `web`'s gunicorn. A call makes one commit, and an image is one file.

python -m benchmarks.cycles.crowd_floor PORT
"""

import json
import random
import secrets
import sys

import django
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from benchmarks.flickr import FOLDER

#: As many as the real study deals at once.
DEALT = 4
NAMES = [each.name for each in (FOLDER / "images").iterdir()]


def join(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"token": secrets.token_hex(12)})


def question(token: str, number: int) -> dict[str, object]:
    """The same for the same arguments, so that no process needs to remember what it dealt."""
    ticket = f"{token}-{number}"
    names = random.Random(ticket).sample(NAMES, 1 + number % 2)
    return {"ticket": ticket, "task": "rating", "sides": [{"image": f"/files/{name}"} for name in names]}


def save(request: HttpRequest) -> HttpResponse:
    saved = [answer["ticket"] for answer in json.loads(request.body)["answers"]]
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO floor VALUES (%s)", [request.body.decode()])
    first = max((int(ticket.rpartition("-")[2]) + 1 for ticket in saved), default=0)
    questions = [question(request.headers["Authorization"], first + at) for at in range(DEALT)]
    return JsonResponse({"saved": saved, "rejected": [], "state": "open", "questions": questions})


def image(request: HttpRequest, name: str) -> HttpResponse:
    return HttpResponse(
        (FOLDER / "images" / name).read_bytes(), headers={"Cache-Control": "max-age=31536000"}
    )


urlpatterns = [
    path("api/v1/join", join),
    path("api/v1/next", save, name="api-next"),
    path("files/<name>", image),
    # `Server` looks this address up.
    path("images/<name>", image, name="image"),
]

if __name__ == "__main__":
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "__main__", ["django.middleware.common.CommonMiddleware"]
    django.setup()
    from captionjury.server.web import Server
    from captionjury.serving import listen

    connection.cursor().execute("CREATE TABLE floor (answer TEXT)")
    Server(listen("127.0.0.1", int(sys.argv[1])), processes=2, threads=8).run()
