"""Names resolve through a stub, and every connection goes to this file's own server, whatever it asked for."""

import contextlib
import shutil
import socket
import ssl
import subprocess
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
        self.server.net.hosts.append(self.headers["Host"])
        moved = {"/in": "http://inner.test/a", "/loop": "/loop", "/ftp": "ftp://a.test/", "/on": "/a"}
        self.send_response(302 if self.path in moved else 404 if self.path == "/gone" else 200)
        self.send_header("Location", moved.get(self.path, ""))
        if self.path == "/short":
            self.send_header("Content-Length", "10000")
        with contextlib.suppress(OSError):
            for _ in range(90 if self.path == "/slow-headers" else 0):
                self.send_header("Filler", "x")
                self.flush_headers()
                time.sleep(0.03)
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
    net = SimpleNamespace(names={"a.test": [[PUBLIC]], "inner.test": [["10.0.0.5"]]}, asked=[], hosts=[])

    def resolve(host, port, **_):
        answers = net.names[host]
        return [(0, 0, 0, "", (each, port)) for each in (answers.pop(0) if answers[1:] else answers[0])]

    def connect(address, timeout, **_):
        net.asked.append(address[0])
        line = socket.socket()
        line.connect(server.server_address)
        return line

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.net, net.server = net, server
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        stub = {**vars(socket), "getaddrinfo": resolve}
        monkeypatch.setattr(downloads, "socket", SimpleNamespace(**stub))
        monkeypatch.setattr("urllib3.util.connection.create_connection", connect)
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


@pytest.mark.parametrize("path", ["slow", "slow-headers"])
def test_a_trickle_is_cut_off(net, monkeypatch, path):
    monkeypatch.setattr(downloads, "SECONDS", 0.2)
    start = time.monotonic()
    with pytest.raises(BadImage, match="takes more than"):
        downloads.download(f"http://a.test/{path}")
    assert time.monotonic() - start < 1.9


def test_a_body_that_ends_early_is_refused(net):
    with pytest.raises(BadImage, match="cut short"):
        downloads.download("http://a.test/short")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_checks_the_name_though_it_connects_by_address(net, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a.test -addext subjectAltName=DNS:a.test"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    net.server.get_request = lambda: (context.wrap_socket(net.server.socket.accept()[0], True), ("", 0))
    with pytest.raises(BadImage, match="certificate verify failed"):
        downloads.download("https://a.test/a")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert downloads.download("https://a.test/a") == picture()
    assert (net.asked[-1], net.hosts) == (PUBLIC, ["a.test"])
    net.names["b.test"] = [[PUBLIC]]
    with pytest.raises(BadImage, match="mismatch"):
        downloads.download("https://b.test/a")
    monkeypatch.setattr(downloads, "SECONDS", 0.5)
    with pytest.raises(BadImage, match="takes more than"):
        downloads.download("https://a.test/slow")


def test_an_ipv6_address_is_connected_to_whole(net):
    net.names["a.test"] = [["2606:2800:220:1::80"]]
    assert downloads.download("http://a.test/a") == picture()
    assert net.asked == ["2606:2800:220:1::80"]
