"""What keeps a crowd cheap for the web server, and how the load benchmark reads a stall."""

import io
import logging
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from PIL import Image as Pillow

from annotation.images.storage import display_path, signed_url, store
from annotation.models import Image
from annotation.views.images import images_first
from benchmarks.cycles.pages import Cycle, drained_at
from captionjury.server.web import Log

LEFT_TO_DJANGO = b"left to Django"


@pytest.fixture
def image(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    Pillow.new("RGB", (8, 8), "red").save(file := io.BytesIO(), "PNG")
    return Image(digest=store(file.getvalue()))


def server():
    application = images_first(lambda environ, start_response: [LEFT_TO_DJANGO])

    def get(path, **environ):
        began = []
        environ = {"REQUEST_METHOD": "GET", "PATH_INFO": path, **environ}
        return b"".join(application(environ, lambda *head: began.extend(head))), began

    return get


def test_an_image_sent_before_django_is_the_one_that_django_sends(image, client):
    content, (status, headers) = server()(signed_url(image))
    usual = client.get(signed_url(image))
    assert (status, dict(headers), content) == ("200 OK", dict(usual.headers), usual.content)
    assert "max-age=31536000" in dict(headers)["Cache-Control"]


def test_only_a_plain_request_for_a_signed_image_that_exists_skips_django(image, settings):
    get, address = server(), signed_url(image)
    others = [
        get(address[:-1]),
        get(f"/images/{image.digest}"),
        get("/images/\xff\x00.\xff"),
        get("/login/"),
        get(address, REQUEST_METHOD="HEAD"),
        get(address, HTTP_IF_NONE_MATCH=f'"{image.digest}"'),
    ]
    assert others == [(LEFT_TO_DJANGO, [])] * 6
    assert get(address)[0] != LEFT_TO_DJANGO
    settings.S3_BUCKET = "pictures"
    assert server()(address)[0] == LEFT_TO_DJANGO
    default_storage.delete(display_path(image.digest))
    assert get(address)[0] == LEFT_TO_DJANGO


def test_an_image_is_logged_only_when_it_fails(caplog):
    with caplog.at_level(logging.INFO):
        for path, status in [("/images/a", 200), ("/images/a", 304), ("/images/a", 404), ("/login/", 200)]:
            request = SimpleNamespace(method="GET", path=path)
            Log.access(None, SimpleNamespace(status_code=status), request, {}, timedelta())
    assert caplog.messages == ["GET /images/a 404", "GET /login/ 200"]


def test_a_backlog_has_drained_when_no_answer_is_overdue():
    # The second falls overdue while the first still waits. The third is in time, and the fourth is a later mishap.
    cycles = [Cycle(8, 11), Cycle(10.5, 12), Cycle(11.9, 12.05), Cycle(20, 25)]
    assert drained_at(cycles, resumed=10, limit=0.2) == 12
    assert drained_at(cycles, resumed=13, limit=0.2) == 13
