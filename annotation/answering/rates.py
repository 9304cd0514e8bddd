"""Limits on how often a caller may ask. Each web process keeps its own counts."""

import threading
import time
from collections import Counter
from collections.abc import Hashable

WINDOW_SECONDS = 60


class Rate:
    def __init__(self, a_minute: int) -> None:
        self.a_minute, self._counts, self._since = a_minute, Counter[Hashable](), time.monotonic()
        self._lock = threading.Lock()

    def allows(self, caller: Hashable) -> bool:
        with self._lock:
            if time.monotonic() > self._since + WINDOW_SECONDS:
                self._counts, self._since = Counter(), time.monotonic()
            self._counts[caller] += 1
            return self._counts[caller] <= self.a_minute

    def forget(self, caller: Hashable) -> None:
        self._counts.pop(caller, None)


#: By address, which a classroom shares.
JOINS = Rate(2000)
#: By annotator. A call that brings an answer is never refused, and a new answer starts the count again.
IDLE_CALLS = Rate(600)
