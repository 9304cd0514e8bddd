import socket
import time
from contextlib import ExitStack

import pytest
import waitress
from waitress import wasyncore

from captionjury.server import idle_connections


@pytest.mark.parametrize(
    ("crowded", "idle_for", "left_open"),
    [(1, 3, {"uploading"}), (1, 1, {"idle", "uploading"}), (2, 3, {"idle", "uploading"}), (2, 200, set())],
)
def test_a_crowded_server_closes_only_idle_connections(monkeypatch, crowded, idle_for, left_open):
    monkeypatch.setattr(idle_connections, "CROWDED", crowded)
    server = waitress.create_server(lambda environ, start: [], host="127.0.0.1", port=0, threads=1)
    idle_connections.close_idle_when_crowded(server)
    with ExitStack() as stack:
        stack.callback(server.task_dispatcher.shutdown)
        stack.callback(wasyncore.close_all, server._map)
        address = ("127.0.0.1", server.effective_port)
        clients = {
            name: stack.enter_context(socket.create_connection(address)) for name in ("idle", "uploading")
        }
        clients["uploading"].sendall(b"POST / HTTP/1.1\r\nContent-Length: 10\r\n\r\nhalf")
        while sum(bool(channel.request) for channel in server.active_channels.values()) < 1:
            wasyncore.loop(0.01, map=server._map, count=1)

        server.maintenance(time.time() + idle_for)
        wasyncore.loop(0.01, map=server._map, count=1)

        connected = {channel.addr for channel in server.active_channels.values()}
        assert {name for name, client in clients.items() if client.getsockname() in connected} == left_open
