import socket
import threading
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest
import waitress
from django.http import HttpResponse

from captionjury import batching
from captionjury.batching import Batcher, BatchView


def pool_application(environ, start_response):
    start_response("200 OK", [])
    return [b"pool"]


@pytest.fixture
def send(monkeypatch):
    """Send requests that all arrive before the server reads any. Gives their responses, and the batches made."""
    monkeypatch.setattr(batching, "close_old_connections", lambda: None)
    server, batches = waitress.create_server(pool_application, host="127.0.0.1", port=0, threads=1), []
    server.adj.asyncore_loop_timeout = 0.01

    def echo(requests):
        batches.append(bodies := [request.body for request in requests])
        if b"fault" in bodies:
            raise RuntimeError
        return [HttpResponse(body) for body in bodies]

    batcher = Batcher(server, BatchView("/answers", echo))

    def read(client, into):
        with HTTPResponse(client) as response:
            response.begin()
            into.append((response.status, response.read()))

    def send(*requests):
        with ExitStack() as stack:
            clients, responses = [], []
            for _ in requests:
                address = ("127.0.0.1", server.effective_port)
                clients.append(stack.enter_context(socket.create_connection(address, timeout=10)))
                batcher.step()
            for client, (line, body) in zip(clients, requests, strict=True):
                client.sendall(b"%s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (line, len(body), body))
            reader = threading.Thread(target=lambda: [read(each, responses) for each in clients])
            reader.start()
            while reader.is_alive():
                batcher.step()
        return responses, batches

    yield send
    batcher.stop()
    waitress.wasyncore.close_all(server._map)


def test_requests_that_wait_together_make_one_batch_and_get_their_own_responses(send):
    responses, batches = send(*[(b"POST /answers", body) for body in (b"a", b"b", b"c")])
    assert responses == [(200, b"a"), (200, b"b"), (200, b"c")]
    assert [sorted(batch) for batch in batches] == [[b"a", b"b", b"c"]]


def test_a_batch_has_a_limit_and_the_rest_follow(send, monkeypatch):
    monkeypatch.setattr(batching, "MOST_REQUESTS", 2)
    responses, batches = send(*[(b"POST /answers", b"a")] * 5)
    assert (responses, [*map(len, batches)]) == ([(200, b"a")] * 5, [2, 2, 1])


def test_other_paths_other_methods_and_large_bodies_go_to_the_pool(send):
    large = b"x" * (batching.MOST_BYTES + 1)
    responses, batches = send((b"POST /other", b""), (b"GET /answers", b""), (b"POST /answers", large))
    assert (responses, batches) == ([(200, b"pool")] * 3, [])


def test_a_fault_in_the_view_fails_its_batch_and_not_the_next(send):
    assert send((b"POST /answers", b"fault"), (b"POST /answers", b"a"))[0] == [(500, b"")] * 2
    assert send((b"POST /answers", b"b"))[0] == [(200, b"b")]
