"""Run the web server in this process and the workers beside it, and stop them all together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from wsgiref.types import WSGIApplication

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse

from annotation.views.api import next_calls
from annotation.views.images import images_first
from captionjury.batching import Batcher, BatchView
from captionjury.home import write_note
from captionjury.server.idle_connections import CROWDED_IDLE_SECONDS, close_idle_when_crowded
from captionjury.server.open_files import CONNECTIONS, allow_connections
from jobs.clock import sign_out
from jobs.errors import UserError
from jobs.models import QUEUES
from jobs.queueing import release_jobs_of
from jobs.running import worker_name

logger = logging.getLogger(__name__)

WEB_THREADS = 8
#: How long a connection may stay idle, unless there is room for so few that others would wait for their turn.
IDLE_SECONDS = 120
EVERY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from None


def announce(host: str, port: int) -> str:
    """Settle the address that links use, and leave a note of it for commands run later."""
    name = f"[{host}]" if ":" in host else host
    if host in EVERY_ADDRESS:
        name = socket.gethostname()
    settings.ALLOWED_HOSTS.append(name)
    if not settings.URL_IS_SET:
        if host in EVERY_ADDRESS:
            # People on the same network may know this machine by any of its names and addresses.
            settings.ALLOWED_HOSTS.append("*")
        settings.PUBLIC_URL = f"http://{name}:{port}"
        write_note("address", settings.PUBLIC_URL)
    return settings.PUBLIC_URL


@contextmanager
def workers() -> Iterator[None]:
    # From a checkout that is not installed, a worker must still find this code.
    root = str(Path(__file__).resolve().parent.parent)
    search = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), root)))
    # Idle numerical threads spin by default, and would take the processor from the web server.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "PYTHONPATH": search}
    command = [sys.executable, "-P", "-m", "captionjury", "worker", f"--parent={os.getpid()}"]
    processes: dict[str, subprocess.Popen[bytes]] = {}
    stopping = threading.Event()

    def keep_running() -> None:
        while not stopping.is_set():
            for queue in QUEUES:
                if (old := processes.get(queue)) and old.poll() is None:
                    continue
                if old:
                    logger.warning(
                        "The %s worker stopped with status %s. Starting another.", queue, old.returncode
                    )
                # In a session of its own, a worker does not get the terminal's Ctrl-C as well as our signal.
                processes[queue] = subprocess.Popen(
                    [*command, queue], env=environment, stdin=subprocess.DEVNULL, start_new_session=True
                )
            stopping.wait(3)

    keeper = threading.Thread(target=keep_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        _stop([*processes.values()])


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """Stop the workers. Jobs are safe to run twice, so one that is busy is not waited for."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + 3
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        sign_out(worker_name(process.pid))
        release_jobs_of(worker_name(process.pid))


def serve_web(listener: socket.socket) -> None:
    """Serve the site. On SQLite, answers that wait together share a commit."""
    batch_view = BatchView(reverse("api-next"), next_calls) if connection.vendor == "sqlite" else None
    run_server(listener, images_first(get_wsgi_application()), batch_view)


def run_server(listener: socket.socket, application: WSGIApplication, batch_view: BatchView | None) -> None:
    """Serve requests until Ctrl-C or SIGTERM."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    connections = allow_connections()
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=connections,
        channel_timeout=IDLE_SECONDS if connections == CONNECTIONS else CROWDED_IDLE_SECONDS,
        cleanup_interval=1,
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_UPLOAD_BYTES,
        # `proxies.forwarded` decides whom to believe.
        clear_untrusted_proxy_headers=False,
        ident="Caption Jury",
    )
    close_idle_when_crowded(server)
    if batch_view:
        Batcher(server, batch_view).run()
    else:
        server.run()
