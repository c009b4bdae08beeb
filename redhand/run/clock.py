"""Ends an agent's turn when its time is up, or when something else calls for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

_POLL_S = 0.05


class Clock:
    """The agent's time, which leaves out what it spent waiting for the budget."""

    def __init__(
        self, limit_s: float, waited_s: Callable[[], float], interrupted: Callable[[], bool]
    ) -> None:
        self.limit_s = limit_s
        self.stop = Event()
        self.ran_out = False
        self._waited_s = waited_s
        self._interrupted = interrupted

    @contextmanager
    def running(self) -> Iterator[None]:
        done = Event()
        watcher = Thread(target=self._watch, args=(time.monotonic(), done), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _watch(self, started: float, done: Event) -> None:
        while not done.wait(_POLL_S) and not self.stop.is_set():
            if self._interrupted():
                self.stop.set()
            elif time.monotonic() - started - self._waited_s() >= self.limit_s:
                self.ran_out = True
                self.stop.set()
