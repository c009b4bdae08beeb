"""What traffic looks like when nothing is wrong."""

from collections import Counter, deque
from collections.abc import Container

from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.traffic import Hit

LAG_S = 3  # A flood is recognised within this time, so it is never learned as normal.
ENOUGH_HISTORY = 20  # Ordinary requests, below which nothing is known of what is usual.


class Baseline:
    def __init__(self) -> None:
        self._rates: deque[int] = deque(maxlen=300)
        self._peaks: Bounded[str, int] = Bounded(20_000)
        self.ordinary: deque[Hit] = deque(maxlen=2_000)
        self._paths: Counter[str] = Counter()  # Of `ordinary`. Every bot of a flood asks.

    @property
    def rate(self) -> float:
        return sum(self._rates) / len(self._rates) if self._rates else 0

    def peak(self, client: str) -> int:
        """The most requests that this client has made in a calm second."""
        return self._peaks.get(client, 0)

    def is_minor(self, path: str) -> bool:
        """Whether most ordinary requests are known to go to other paths."""
        known = len(self.ordinary)
        return known >= ENOUGH_HISTORY and self._paths[path] < known / 2

    def learn(self, second: list[Hit], offenders: Container[str], flooding: bool) -> None:
        hits = [hit for hit in second if hit.clean and hit.client not in offenders]
        self.ordinary.extend(hits)
        self._paths = Counter(hit.path for hit in self.ordinary)
        if flooding or not hits:
            return
        self._rates.append(len(hits))
        for client, count in Counter(hit.client for hit in hits).items():
            self._peaks[client] = max(count, self.peak(client))
