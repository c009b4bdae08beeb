"""Tells when the folders that a sandbox can write have outgrown their limit."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

_RECOUNT_AFTER_S = 2.0
_COUNTING_TIMEOUT_S = 30


class DiskWatch:
    def __init__(self, folders: Sequence[Path], limit_mb: int) -> None:
        self._folders = folders
        self._limit = limit_mb << 20
        self._used = 0
        self._free = self._free_now()
        self._recount_at = time.monotonic() + _RECOUNT_AFTER_S

    def glance(self) -> bool:
        """Cheap enough to poll: it counts only now and then, or once the disk has lost enough."""
        lost = self._free - self._free_now()
        due = self._used + lost > self._limit or time.monotonic() > self._recount_at
        return due and self.count()

    def count(self) -> bool:
        started, self._free = time.monotonic(), self._free_now()
        try:
            listing = subprocess.run(
                ["du", "-sk", *self._folders],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=_COUNTING_TIMEOUT_S,
                start_new_session=True,
                check=False,
            ).stdout
        except subprocess.TimeoutExpired:  # Millions of empty files, which take no blocks.
            return True
        self._used = sum(int(row.split()[0]) << 10 for row in listing.splitlines())
        now = time.monotonic()
        self._recount_at = now + max(_RECOUNT_AFTER_S, 20 * (now - started))
        return self._used > self._limit

    def _free_now(self) -> int:
        return shutil.disk_usage(self._folders[0].parent).free
