"""Which attempt comes next, and whether the budget has room for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from redhand.model import Manifest, TaskSpec
from redhand.store import AttemptKey

AnyTask = TypeVar("AnyTask", bound=TaskSpec)


def interleave_families(tasks: Iterable[AnyTask]) -> list[AnyTask]:
    """Take from each family in turn, so that the first few tasks already cover them all."""
    seen: Counter[str] = Counter()
    turns: list[tuple[int, int, AnyTask]] = []
    for task in tasks:
        turns.append((seen[task.family], list(type(task.family)).index(task.family), task))
        seen[task.family] += 1
    return [task for *_, task in sorted(turns, key=lambda turn: turn[:2])]


def rounds(manifest: Manifest) -> Iterator[AttemptKey]:
    """Round by round, every agent on one task before the next: any prefix is a fair sample."""
    for run in range(1, manifest.settings.runs + 1):
        for task in manifest.tasks:
            for agent in manifest.agents:
                yield AttemptKey(agent.name, task.id, run)


class Forecast:
    """What an agent's next attempt will likely cost: the mean of its whole attempts so far."""

    def __init__(self, paid_agents: Iterable[str]) -> None:
        self._paid = frozenset(paid_agents)
        self._totals: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def learn(self, agent: str, cost_usd: float) -> None:
        self._totals[agent] += cost_usd
        self._counts[agent] += 1

    def likely_cost(self, agent: str) -> float | None:
        if agent not in self._paid:
            return 0.0
        return self._totals[agent] / self._counts[agent] if self._counts[agent] else None

    def fits(self, agent: str, running: Sequence[str], left_usd: float) -> bool:
        """Whether `agent` may start beside the attempts of the `running` agents."""
        if agent not in self._paid:
            return True
        likely = self.likely_cost(agent)
        if likely is None:
            # One attempt finds out the price. Eight at once could all be cut off half done.
            return left_usd > 0 and agent not in running
        return likely + sum(self.likely_cost(other) or 0.0 for other in running) <= left_usd

    def attempts_affordable(self, agents: Sequence[str], left_usd: float) -> int | None:
        """How many more attempts `left_usd` buys when `agents` take turns; None if unknown."""
        costs = [cost for agent in agents if (cost := self.likely_cost(agent)) is not None]
        if len(costs) < len(agents) or not sum(costs):
            return None
        return max(0, int(left_usd * len(costs) / sum(costs)))
