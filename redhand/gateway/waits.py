"""Time that an agent spent waiting through no doing of its own."""

import time
from threading import Lock


class Waits:
    """The length of the union of many waits, readable from any thread while they last."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._starts: dict[object, float] = {}
        self._total_s = self._counted_until = 0.0

    @property
    def total_s(self) -> float:
        with self._lock:
            self._count()
            return self._total_s

    def begin(self, waiter: object, after_s: float = 0.0) -> None:
        """Count `waiter`'s time from `after_s` seconds on, in place of any earlier start."""
        with self._lock:
            self._count()
            self._starts[waiter] = self._counted_until + after_s

    def end(self, waiter: object) -> None:
        with self._lock:
            self._count()
            self._starts.pop(waiter, None)

    def _count(self) -> None:
        now = time.monotonic()
        start = max(min(self._starts.values(), default=now), self._counted_until)
        self._total_s += max(0.0, now - start)
        self._counted_until = now
