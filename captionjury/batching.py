"""Have waitress pass the requests that wait together on one path to one view, on one thread.

Spread over waitress's pool, they would hand the interpreter's lock to each other at every query, which costs more
than the queries. One thread also keeps one database connection, whose cache no other's commit empties.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections, connections, reset_queries
from django.http import HttpRequest, HttpResponse
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.task import WSGITask

logger = logging.getLogger(__name__)

#: Other writers wait for a batch's transaction, so it has no more requests than this, and none that is larger.
MOST_REQUESTS, MOST_BYTES = 32, 16_384
#: For how long at most the loop over the sockets rests while a batch runs. Requests gather meanwhile.
PAUSE_SECONDS = 0.025


class BatchView(NamedTuple):
    path: str
    #: Gives a response for each request, in order. No middleware runs.
    respond: Callable[[Sequence[HttpRequest]], Sequence[HttpResponse]]


class Batcher:
    """Stands between a waitress server and its pool of threads, and takes the POST requests for one view."""

    def __init__(self, server: Any, view: BatchView) -> None:
        self._server, self._view = server, view
        self._pool = server.task_dispatcher
        self._other_requests: WSGIApplication = server.application
        server.add_task, server.application = self._add_task, self._application
        self._waiting: deque[HTTPChannel] = deque()
        self._wake: SimpleQueue[bool] = SimpleQueue()
        self._idle = threading.Event()
        self._idle.set()
        #: Holds the response that the batches' thread is sending.
        self._local = threading.local()
        threading.Thread(target=self._answer_forever, name="batches", daemon=True).start()

    def run(self) -> None:
        """Serve until Ctrl-C, in place of the server's own `run`."""
        with suppress(KeyboardInterrupt, SystemExit):
            while True:
                self.step()
        self.stop()

    def stop(self) -> None:
        self._wake.put(False)
        self._pool.shutdown()

    def step(self) -> None:
        """Read and write the sockets that are ready, and then let the requests that came be answered."""
        settings = self._server.adj
        wasyncore.loop(settings.asyncore_loop_timeout, settings.asyncore_use_poll, self._server._map, count=1)
        if self._waiting:
            was_idle = self._idle.is_set()
            self._idle.clear()
            self._wake.put(True)
            if was_idle:
                self._idle.wait(PAUSE_SECONDS)

    def _add_task(self, channel: HTTPChannel) -> None:
        request = channel.requests[0]
        is_for_view = not request.error and (request.command, request.path) == ("POST", self._view.path)
        is_small = not request.chunked and request.content_length <= MOST_BYTES
        # Waitress makes a thread wait for a client that has stopped reading its responses.
        if is_for_view and is_small and not channel.total_outbufs_len:
            self._waiting.append(channel)
        else:
            self._pool.add_task(channel)

    def _answer_forever(self) -> None:
        while self._wake.get():
            if count := min(len(self._waiting), MOST_REQUESTS):
                self._answer([self._waiting.popleft() for _ in range(count)])
            if self._waiting:
                self._wake.put(True)
            else:
                self._idle.set()
        connections.close_all()

    def _answer(self, channels: list[HTTPChannel]) -> None:
        try:
            reset_queries()
            close_old_connections()
            environments = [WSGITask(channel, channel.requests[0]).get_environment() for channel in channels]
            responses = self._view.respond([WSGIRequest(each) for each in environments])
        except Exception:
            logger.exception("A batch of requests failed.")
            responses = [HttpResponse(status=500)] * len(channels)
        for channel, response in zip(channels, responses, strict=True):
            self._local.response = response
            try:
                channel.service()
            except Exception:
                logger.exception("A response could not be sent.")

    def _application(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Give waitress the response that is ready or, on a thread of its pool, have Django make one."""
        if (response := getattr(self._local, "response", None)) is None:
            return self._other_requests(environ, start_response)
        start_response(f"{response.status_code} {response.reason_phrase}", [*response.items()])
        return [response.content]
