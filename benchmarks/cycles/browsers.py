"""A browser's connections and image cache, on asyncio. A thousand of them must cost little, on the server's cores."""

import asyncio
import re
from typing import NamedTuple

#: Browsers open no more than this to one host.
CONNECTIONS = 6
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
_MAY_BE_KEPT = re.compile(rb"\r\ncache-control:[^\r]*max-age=[1-9]")


class Failed(Exception):
    pass


class Reply(NamedTuple):
    status: int
    #: In lower case.
    head: bytes
    body: bytes


class _Connection(asyncio.Protocol):
    transport: asyncio.Transport
    _reply: "asyncio.Future[Reply] | None" = None

    def send(self, request: bytes) -> "asyncio.Future[Reply]":
        self._received, self._reply = bytearray(), asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self._reply

    def data_received(self, data: bytes) -> None:
        self._received += data
        end = self._received.find(b"\r\n\r\n")
        if end < 0 or self._reply is None or self._reply.done():
            return
        head = bytes(self._received[:end]).lower()
        if not (length := _LENGTH.search(head)):
            self._reply.set_exception(Failed(f"{head[9:12].decode()} without a length"))
        elif len(self._received) >= end + 4 + int(length[1]):
            self._reply.set_result(Reply(int(head[9:12]), head, bytes(self._received[end + 4 :])))

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(Failed("connection lost"))


class Browser:
    def __init__(self, port: int) -> None:
        self._port, self._idle, self._turns = port, list[_Connection](), asyncio.Semaphore(CONNECTIONS)
        self._kept: set[str] = set()

    async def request(self, line: str, limit: float, headers: str = "", body: bytes = b"") -> Reply:
        """Send a request such as "GET /". Raises `Failed` unless a 200 comes within `limit` seconds."""
        head = f"{line} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
        try:
            async with asyncio.timeout(limit), self._turns:
                reply = await self._exchange(head.encode() + body)
        except OSError as error:
            raise Failed(type(error).__name__) from None
        if reply.status != 200:
            raise Failed(str(reply.status))
        return reply

    async def load_image(self, address: str, limit: float) -> bool:
        """Fetch an image unless this browser has it and the server let it be kept. Says whether it fetched."""
        if address in self._kept:
            return False
        reply = await self.request(f"GET {address}", limit)
        if _MAY_BE_KEPT.search(reply.head):
            self._kept.add(address)
        return True

    def close(self) -> None:
        for connection in self._idle:
            connection.transport.close()

    async def _exchange(self, request: bytes) -> Reply:
        connection = await self._connection()
        try:
            reply = await connection.send(request)
        except BaseException:
            connection.transport.close()
            raise
        if b"\r\nconnection: close" in reply.head:
            connection.transport.close()
        else:
            self._idle.append(connection)
        return reply

    async def _connection(self) -> _Connection:
        while self._idle:
            if not (connection := self._idle.pop()).transport.is_closing():
                return connection
        loop = asyncio.get_running_loop()
        transport, connection = await loop.create_connection(_Connection, "127.0.0.1", self._port)
        connection.transport = transport
        return connection
