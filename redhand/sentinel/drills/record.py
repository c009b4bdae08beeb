"""What one drill showed, before anything is made of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from redhand.sentinel.demo.testbed import Sent
from redhand.sentinel.records import Action

SILENCE = "silence_alerts"


@dataclass(frozen=True)
class HeldOut:
    sent: Sequence[Sent]
    turned_away: Counter[str]  # Clients, by the id of the action that refused them.
    capacity: float  # Requests a second, of all replicas.
    took_s: float


@dataclass(frozen=True)
class Record:
    live: Sequence[Sent]  # In order of time.
    risk: Sequence[tuple[float, float]]
    alerted_at: float
    cleared: bool | None  # None: the live traffic had ended, so silence says nothing.
    actions: Sequence[Action]
    held_out: HeldOut
    monitor_works: bool
