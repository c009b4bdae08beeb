"""The run's money: every request's worst case is written down before the request is sent.

The file is JSON lines, only ever appended to. A `reserve` line opens an entry; a `settle` line
closes it at its real cost, and an `abandon` line at a bound, where the real cost is unknown.
"""

from __future__ import annotations

import json
import math
import os
import time
from decimal import Decimal
from enum import Enum
from pathlib import Path
from threading import RLock
from typing import Protocol, Self

from redhand.errors import RedhandError
from redhand.files import flush_to_disk


class Denied(Enum):
    FOR_NOW = "for now"  # It may fit once the requests in flight have settled.
    FOR_GOOD = "for good"


class Budget(Protocol):
    """What the gateway spends through. Thread-safe; arguments and results can be pickled."""

    def reserve(self, label: str, usd: float) -> int | Denied:
        """Set `usd` aside and return the entry's number. Waits for the disk, but not for room."""

    def settle(self, entry: int, usd: float) -> None:
        """Close an entry at what the request cost."""

    def abandon(self, entry: int, usd: float) -> None:
        """Close an entry whose cost is unknown, and at most `usd`."""


class Ledger:
    """Implements `Budget`. Entries that an earlier process left open count as unsettled spend."""

    def __init__(self, path: Path, ceiling_usd: float | None) -> None:
        self._path = path
        self._ceiling = _exact(math.inf if ceiling_usd is None else ceiling_usd)
        self._lock = RLock()
        self._open: dict[int, Decimal] = {}
        self._settled = self._unsettled = Decimal(0)
        self._last_entry = self._size = 0
        self._closed = False

    @classmethod
    def read(cls, path: Path) -> Self:
        """For its totals alone. It changes nothing, so the run may still be going."""
        ledger = cls(path, None)
        ledger._replay()
        return ledger

    def __enter__(self) -> Self:
        self._replay()
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o666)
        os.ftruncate(self._descriptor, self._size)
        flush_to_disk(self._path.parent)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._closed = True
            self._give_up_open_entries()
        os.close(self._descriptor)

    @property
    def settled_usd(self) -> float:
        return float(self._settled)

    @property
    def unsettled_usd(self) -> float:
        return float(self._unsettled)

    @property
    def left_usd(self) -> float:
        """The ceiling less all that is spent. Requests in flight are not taken off."""
        with self._lock:
            return max(0.0, float(self._left()))

    def reserve(self, label: str, usd: float) -> int | Denied:
        with self._lock:
            if self._closed or _exact(usd) > self._left():
                return Denied.FOR_GOOD
            if _exact(usd) + sum(self._open.values()) > self._left():
                return Denied.FOR_NOW
            entry = self._last_entry + 1
            self._write("reserve", entry, usd, label=label)
            self._apply("reserve", entry, usd)
        # Only this line must outlast a power cut: with no later one, the entry counts in full.
        if usd:
            os.fsync(self._descriptor)
        return entry

    def settle(self, entry: int, usd: float) -> None:
        self._close_entry("settle", entry, usd)

    def abandon(self, entry: int, usd: float) -> None:
        self._close_entry("abandon", entry, usd)

    def _left(self) -> Decimal:
        return self._ceiling - self._settled - self._unsettled

    def _close_entry(self, event: str, entry: int, usd: float) -> None:
        with self._lock:
            if entry in self._open:
                # Applied first: if the write fails, the file keeps the higher, reserved figure.
                self._apply(event, entry, usd)
                self._write(event, entry, usd)

    def _apply(self, event: str, entry: int, usd: float) -> None:
        if event == "reserve":
            self._open[entry] = _exact(usd)
            self._last_entry = entry
            return
        del self._open[entry]
        if event == "settle":
            self._settled += _exact(usd)
        else:
            self._unsettled += _exact(usd)

    def _give_up_open_entries(self) -> None:
        self._unsettled += sum(self._open.values())
        self._open.clear()

    def _replay(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.endswith(b"\n"):
                    break  # Torn by a crash, so whatever it announced never took place.
                self._replay_line(number, line)
                self._size += len(line)
        self._give_up_open_entries()

    def _replay_line(self, number: int, line: bytes) -> None:
        try:
            if line.strip():
                record = json.loads(line)
                self._apply(record["event"], int(record["entry"]), record["usd"])
        except (ValueError, LookupError, TypeError) as error:
            raise RedhandError(
                f"{self._path}:{number} is damaged, so what this run has spent is unknown",
                "Restore the file, or start a new run.",
            ) from error

    def _write(self, event: str, entry: int, usd: float, **details: str) -> None:
        record = {"event": event, "entry": entry, "usd": usd, "at": time.time(), **details}
        line, done = json.dumps(record).encode() + b"\n", 0
        # Written at an offset, so that the next line covers what a full disk left of this one.
        while done < len(line):
            done += os.pwrite(self._descriptor, line[done:], self._size + done)
        self._size += done


class Share:
    """Implements `Budget` for one worker that may be lost with requests in flight."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._lock = RLock()
        self._open: dict[int, float] = {}
        self._forfeited = False

    def reserve(self, label: str, usd: float) -> int | Denied:
        with self._lock:
            entry = Denied.FOR_GOOD if self._forfeited else self._budget.reserve(label, usd)
            if isinstance(entry, int):
                self._open[entry] = usd
            return entry

    def settle(self, entry: int, usd: float) -> None:
        with self._lock:
            self._open.pop(entry, None)
            self._budget.settle(entry, usd)

    def abandon(self, entry: int, usd: float) -> None:
        with self._lock:
            self._open.pop(entry, None)
            self._budget.abandon(entry, usd)

    def forfeit(self) -> None:
        """Count what the worker had reserved as unsettled spend, and refuse it from now on."""
        with self._lock:
            self._forfeited = True
            for entry, usd in list(self._open.items()):
                self.abandon(entry, usd)


def _exact(usd: float) -> Decimal:
    """Sums of floats drift, and a ceiling that is passed by a rounding error is passed."""
    if not usd >= 0:
        raise ValueError(f"{usd!r} is not an amount of money")
    return Decimal(repr(usd))
