"""Names resolve through a stub, and every connection goes to this file's own server, whatever it asked for."""

import contextlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from annotation.images import storage
from annotation.images.decoding import BadImage
from annotation.importing import downloads
from annotation.models import Image
from tests.factories import command, make_study, picture

PUBLIC = "93.184.216.34"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        moved = {"/in": "http://inner.test/a", "/loop": "/loop", "/ftp": "ftp://a.test/", "/on": "/a"}
        self.send_response(302 if self.path in moved else 404 if self.path == "/gone" else 200)
        self.send_header("Location", moved.get(self.path, ""))
        self.end_headers()
        with contextlib.suppress(OSError):
            for _ in range(100 if self.path == "/slow" else 0):
                self.wfile.write(b"x")
                time.sleep(0.02)
            self.wfile.write(picture())

    def log_message(self, *_):
        pass


@pytest.fixture
def net(monkeypatch):
    net = SimpleNamespace(names={"a.test": [[PUBLIC]], "inner.test": [["10.0.0.5"]]}, asked=[])

    def resolve(host, port, **_):
        answers = net.names[host]
        return [(0, 0, 0, "", (each, port)) for each in (answers.pop(0) if answers[1:] else answers[0])]

    def connect(address, timeout):
        net.asked.append(address[0])
        line = socket.socket()
        line.connect(server.server_address)
        return line

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        stub = {**vars(socket), "getaddrinfo": resolve, "create_connection": connect}
        monkeypatch.setattr(downloads, "socket", SimpleNamespace(**stub))
        yield net
        server.shutdown()


def test_an_image_is_downloaded_only_when_asked(db, net, write):
    make_study(images=0)
    file = write("image,caption\nhttp://a.test/on,x")
    command("import_items", "pilot", file)
    assert (net.asked, Image.objects.get().url) == ([], "http://a.test/on")
    command("import_items", "pilot", file, "--download")
    assert storage.signed_url(Image.objects.get()).startswith("/images/")


def test_a_private_address_is_never_connected_to(net):
    for address in ("127.0.0.1", "192.168.0.9", "169.254.0.9", "100.64.0.9", "::1", "fe80::9", "fd00::9",
                    "::ffff:10.0.0.5", "64:ff9b::a00:5", "2002:a00:5::", "0.0.0.0", "224.0.0.9"):  # fmt: skip
        net.names["a.test"] = [[PUBLIC, address]]
        with pytest.raises(BadImage, match="private address"):
            downloads.download("http://a.test/a")
    assert net.asked == []


def test_a_name_that_changes_its_address_is_checked_again(net):
    net.names["a.test"] = [[PUBLIC], ["10.0.0.5"]]
    with pytest.raises(BadImage, match="private address"):
        downloads.download("http://a.test/on")
    assert net.asked == [PUBLIC]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("in", "private"),
        ("loop", "redirects more"),
        ("ftp", "not http"),
        ("gone", "404"),
        ("a", "larger than"),
    ],
)
def test_a_failed_download_names_the_cause(net, monkeypatch, path, message):
    monkeypatch.setattr(storage, "MAX_BYTES", 20)
    with pytest.raises(BadImage, match=message):
        downloads.download(f"http://a.test/{path}")
    assert {*net.asked} == {PUBLIC}


def test_a_trickle_is_cut_off(net, monkeypatch):
    monkeypatch.setattr(downloads, "SECONDS", 0.2)
    start = time.monotonic()
    with pytest.raises(BadImage, match="takes more than"):
        downloads.download("http://a.test/slow")
    assert time.monotonic() - start < 1.9
