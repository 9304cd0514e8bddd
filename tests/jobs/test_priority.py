import os
import subprocess
import sys
from pathlib import Path

import pytest

from jobs import priority

PROGRAM = """
import os, sys, threading
from jobs.priority import give_way

earlier = threading.Thread(target=threading.Event().wait, daemon=True)
earlier.start()
give_way(int(sys.argv[1]))
for thread in (0, earlier.native_id):
    print(os.getpriority(os.PRIO_PROCESS, thread), os.sched_getscheduler(thread) == os.SCHED_IDLE)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
@pytest.mark.parametrize(("nice", "idle"), [(5, False), (19, True)])
def test_threads_that_were_already_running_give_way_too(nice, idle):
    command = [sys.executable, "-c", PROGRAM, str(nice)]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert printed.splitlines() == [f"{min(os.nice(0) + nice, 19)} {idle}"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="it counts cores as Linux does")
@pytest.mark.parametrize(
    ("cores", "chosen", "variable", "limits"), [(1, "", "1", [1]), (8, "", "4", [4]), (8, "7", "7", [])]
)
def test_numerical_threads_take_half_the_cores_unless_chosen(monkeypatch, cores, chosen, variable, limits):
    monkeypatch.setenv("OMP_NUM_THREADS", chosen)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    monkeypatch.setattr(priority, "threadpool_limits", (applied := []).append)
    priority.take_half_the_cores()
    assert (os.environ["OMP_NUM_THREADS"], applied) == (variable, limits)
