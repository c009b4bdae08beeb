"""Keeps `--jobs` agents working, while other attempts are set up and graded around them."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from threading import Condition


class JobSlots:
    """Lets a fixed number through at once, in the order in which they joined the queue."""

    def __init__(self, width: int) -> None:
        self._free = width
        self._queue: list[Hashable] = []
        self._changed = Condition()

    def join(self, who: Hashable) -> None:
        with self._changed:
            self._queue.append(who)

    def leave(self, who: Hashable) -> None:
        """Give up a place in the queue, if `who` still holds one."""
        with self._changed:
            if who in self._queue:
                self._queue.remove(who)
                self._changed.notify_all()

    @contextmanager
    def turn(self, who: Hashable) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._free > 0 and self._queue[0] == who)
            self._free -= 1
            self.leave(who)
        try:
            yield
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()
