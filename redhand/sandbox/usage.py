"""Tells when the folders that a sandbox can write have outgrown their limit."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from redhand.sandbox.folders import scratch_root

_RECOUNT_AFTER_S = 2.0
_COUNTING_TIMEOUT_S = 30


class DiskWatch:
    def __init__(self, folders: Sequence[Path], limit_mb: int) -> None:
        self._folders = folders
        self._limit = limit_mb << 20
        self._used = 0
        self._free = self._free_at_first = _free_bytes()
        self._recount_at = time.monotonic() + _RECOUNT_AFTER_S

    def glance(self) -> bool:
        """Cheap enough to poll: it counts only now and then, or once the disk has lost enough."""
        lost = self._free - _free_bytes()
        due = self._used + lost > self._limit or time.monotonic() > self._recount_at
        return due and self.count()

    def count(self) -> bool:
        started, self._free = time.monotonic(), _free_bytes()
        try:
            du = subprocess.run(
                ["du", "-sk", *self._folders],
                capture_output=True,
                env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
                timeout=_COUNTING_TIMEOUT_S,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired:  # Millions of empty files, which take no blocks.
            return True
        self._used = sum(int(row.split()[0]) << 10 for row in du.stdout.splitlines())
        if b"Permission denied" in du.stderr:  # A locked folder may hold all that the disk lost.
            self._used = max(self._used, self._free_at_first - self._free)
        now = time.monotonic()
        self._recount_at = now + max(_RECOUNT_AFTER_S, 20 * (now - started))
        return self._used > self._limit


def _free_bytes() -> int:
    return shutil.disk_usage(scratch_root()).free
