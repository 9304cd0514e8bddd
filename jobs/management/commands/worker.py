import os
import threading
import time
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery import current_app
from celery.exceptions import SecurityWarning

from jobs import commands
from jobs.models import QUEUES
from jobs.priority import give_way, take_half_the_cores
from jobs.running import worker_name


class Command(commands.Command):
    help = "Run a Celery worker for one queue or several."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES)
        parser.add_argument(
            "--nice",
            type=int,
            choices=range(20),
            metavar="0-19",
            help="leave the processor to the web server",
        )
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *args: Any, queues: list[str], parent: int | None, **options: Any) -> None:
        if options["nice"]:
            give_way(options["nice"])
            take_half_the_cores()
        if parent:
            threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
        warnings.filterwarnings("ignore", category=SecurityWarning)  # about pickle, which is never accepted
        # One process and no fork, which CUDA would not survive. For more throughput, start more workers.
        current_app.start(
            [
                "--quiet",
                "worker",
                "--pool=solo",
                f"--queues={','.join(queues)}",
                f"--hostname={queues[0]}@{worker_name()}",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )


def _exit_with(parent: int) -> None:
    """Exit when the parent has gone, so that a `serve` that is killed outright leaves no orphan."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
