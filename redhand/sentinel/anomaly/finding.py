"""What a detector concludes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack

ALARM = 7.0
QUIET_S = 15.0  # Injection and guessing count as over after this long without an attempt.

K = TypeVar("K")


@dataclass
class Finding:
    attack: Attack
    level: float = 0  # The evidence over its threshold: 1 is the alarm.
    pattern: str = ""
    summary: str = ""
    suspects: dict[str, list[Hit]] = field(default_factory=dict)  # Offences by client.
    accounts: dict[str, list[Hit]] = field(default_factory=dict)  # Failures by account.
    slow_to: dict[str, float] = field(default_factory=dict)  # The limit that a suspect gets first.
    blockable: set[str] = field(default_factory=set)  # Suspects for whom nothing milder is left.
    repeaters: set[str] = field(default_factory=set)
    doubtful: set[str] = field(default_factory=set)  # Suspects who may only have a stale password.
    undecided: bool = False  # A limited client still sends, and may yet stop.

    @property
    def alarming(self) -> bool:
        return self.level >= 1

    @property
    def risk(self) -> float:
        """0 to 10: linear up to the alarm, and nearing 10 beyond it."""
        if self.level < 1:
            return min(round(ALARM * self.level, 1), ALARM - 0.1)
        return round(10 - (10 - ALARM) / self.level, 1)

    @property
    def subjects(self) -> set[str]:
        """Whom a response must deal with. One that has become blockable is new."""
        accounts = (f"account {name}" for name in self.accounts)
        return {*self.suspects, *accounts, *(f"block {client}" for client in self.blockable)}

    def accuse(
        self,
        offences: list[Hit],
        slow_to: float | None = None,
        *,
        repeats: bool = False,
        blockable: bool = True,
    ) -> None:
        """`offences` are one client's."""
        client = offences[0].client
        self.suspects[client] = self.suspects.get(client, []) + offences
        if slow_to:
            self.slow_to[client] = slow_to
        elif blockable:
            self.blockable.add(client)
        if repeats:
            self.repeaters.add(client)

    def raise_to(self, level: float, pattern: str, summary: str) -> None:
        if level > self.level:
            self.level, self.pattern, self.summary = level, pattern, summary


def group(hits: Iterable[Hit], key: Callable[[Hit], K]) -> dict[K, list[Hit]]:
    groups: dict[K, list[Hit]] = defaultdict(list)
    for hit in hits:
        groups[key(hit)].append(hit)
    return dict(groups)


def by_client(hits: Iterable[Hit]) -> dict[str, list[Hit]]:
    return group(hits, lambda hit: hit.client)
