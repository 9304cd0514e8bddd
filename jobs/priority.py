"""Have a worker leave the processor to the web server and the database."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

LOWEST = 19


def give_way(nice: int) -> None:
    """Lower this process's priority. At the lowest, Linux gives it little but time that nothing else wants."""
    niceness = os.nice(nice)
    if sys.platform != "linux":
        return
    # Linux keeps a priority for each thread, and NumPy started its own when it was imported.
    for thread in [int(each.name) for each in Path("/proc/self/task").iterdir()]:
        # A thread may have ended, and some sandboxes have no scheduling policies.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, niceness)
            if nice == LOWEST:
                # A core that runs only such threads counts as free, so a request need not queue on another.
                os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
    # Linux shares the processor equally between sessions, whatever their processes' niceness.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(nice))


def take_half_the_cores() -> None:
    """Limit numerical threads, unless OMP_NUM_THREADS does. They wait for each other when one loses its core."""
    if not os.environ.get("OMP_NUM_THREADS"):
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        threads = max((cores or 1) // 2, 1)
        # The variable reaches only libraries that are loaded later, such as torch.
        os.environ["OMP_NUM_THREADS"] = str(threads)
        threadpool_limits(threads)
