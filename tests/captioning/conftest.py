import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.captioning.stand_in import KEY, StandIn, truthful


@pytest.fixture
def server(monkeypatch):
    """A stand-in, set as the judge's endpoint."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.seen, server.script, server.usual, server.lock = [], [], truthful, threading.Lock()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        given = {"URL": server.url, "MODEL": "stand-in", "KEY": KEY, "PER_MINUTE": "1000000", "RETRIES": "2"}
        for name, value in given.items():
            monkeypatch.setenv(f"CAPTIONJURY_JUDGE_{name}", value)
        monkeypatch.setattr("captioning.judging.sending.FIRST_WAIT", 0.001)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def without_wordnet(monkeypatch):
    """Reading it for each run would only take time."""
    monkeypatch.setattr("captioning.core.wordnet.PACKAGE", "a-package-that-is-not-installed")
