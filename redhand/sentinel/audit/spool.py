"""Rows wait in this file until the store has them, through an outage or a crash."""

import json
import threading
from itertools import islice
from pathlib import Path

from redhand.sentinel.audit.store import Row, Store

FILE_NAME = "spool.jsonl"

_BATCH = 500


class Spool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._file = path.open("ab", buffering=0)
        self._delivered = 0

    @property
    def backlog_bytes(self) -> int:
        with self._lock:
            return self._path.stat().st_size - self._delivered

    def append(self, row: Row) -> None:
        # The newline comes first, so that a line torn by a crash cannot swallow the next.
        with self._lock:
            self._file.write(b"\n" + json.dumps(row).encode())

    def deliver(self, store: Store) -> None:
        """Empty the spool into `store`. A row may be put twice, which changes nothing."""
        while True:
            with self._lock, self._path.open("rb") as file:
                file.seek(self._delivered)
                lines = list(islice(file, _BATCH))
                if not lines:
                    self._delivered = self._file.truncate(0)
                    return
            store.put([row for line in lines if (row := _parse(line))])
            self._delivered += sum(map(len, lines))

    def close(self) -> None:
        self._file.close()


def _parse(line: bytes) -> Row | None:
    try:
        return Row(*json.loads(line))
    except (ValueError, TypeError):
        return None
