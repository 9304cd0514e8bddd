"""Gunicorn: several processes, each with a pool of threads and many idle connections."""

import logging
import socket
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import reverse
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from annotation.views.images import images_first
from captionjury.server.open_files import allow_connections

logger = logging.getLogger("captionjury.requests")

#: Longer than a proxy's 60, so that we never close a connection just as it sends an answer down it.
KEEP_ALIVE_SECONDS = 75
#: Logged only when they fail. An image's address would be hidden anyway, and its line costs as much as its file.
_ROUTINE = ("/healthz", "/readyz", "/images/")


class Log(Logger):
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.INFO)

    def access(self, response: Any, request: Any, environ: WSGIEnvironment, took: timedelta) -> None:
        """Log a request without its query, headers or address: those say who the annotator is."""
        status, ms = response.status_code, round(took.total_seconds() * 1000, 1)
        if status not in (200, 304) or not request.path.startswith(_ROUTINE):
            fields = {"method": request.method, "path": request.path, "status": status, "ms": ms}
            logger.info("%s %s %s", request.method, request.path, status, extra={"fields": fields})


def bounded(application: WSGIApplication) -> WSGIApplication:
    """Refuse a body that is too large, which gunicorn would take, or of no stated size, which Django would drop."""

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ:
            status, cause = "411 Length Required", b"Send a Content-Length header.\n"
        elif int(environ.get("CONTENT_LENGTH") or 0) > settings.MAX_UPLOAD_BYTES:
            status, cause = "413 Content Too Large", b"The upload is too large.\n"
        else:
            return application(environ, start_response)
        start_response(status, [("Content-Type", "text/plain"), ("Content-Length", str(len(cause)))])
        return [cause]

    return respond


class Server(BaseApplication):
    def __init__(self, listener: socket.socket, processes: int, threads: int) -> None:
        if hasattr(socket, "TCP_DEFER_ACCEPT"):
            # Browsers connect before they have anything to say, and a thread would wait on each.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 60)
        self.options = {
            "bind": f"fd://{listener.detach()}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": threads,
            "worker_connections": allow_connections(),
            "keepalive": KEEP_ALIVE_SECONDS,
            # Docker kills a container ten seconds after asking it to stop.
            "graceful_timeout": 8,
            "preload_app": True,
            "logger_class": Log,
            # `proxies.forwarded` alone decides whom to believe.
            "secure_scheme_headers": {},
            "forwarded_allow_ips": "",
            # A file from a bucket has no descriptor worth sending.
            "sendfile": False,
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        application = get_wsgi_application()
        reverse("api-next")  # Imports every view once, before the fork, and not during the first answer.
        connections.close_all()
        return bounded(images_first(application))
