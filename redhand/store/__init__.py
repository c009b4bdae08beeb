"""One folder a run: a manifest, and one atomically written record an attempt."""

from redhand.store.layout import FORMAT, AttemptFolder, AttemptKey
from redhand.store.naming import choose_attempt
from redhand.store.reader import Damaged, Spend, StoredRun
from redhand.store.writer import RunWriter

__all__ = [
    "FORMAT",
    "AttemptFolder",
    "AttemptKey",
    "Damaged",
    "RunWriter",
    "Spend",
    "StoredRun",
    "choose_attempt",
]
