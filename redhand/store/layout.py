"""Where things lie in a run's folder. `docs/runs.md` describes the format."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

FORMAT = 1

MANIFEST = "manifest.json"
LEDGER = "ledger.jsonl"
SPEND = "spend.json"
REPORT = "index.html"
LOCK = "run.lock"
ATTEMPTS = "attempts"
SUPERSEDED = "superseded"
RECORD = "record.json"


class AttemptKey(NamedTuple):
    agent: str
    task: str
    run: int

    @property
    def name(self) -> str:
        return f"{self.agent}/{self.task}/{self.run}"

    @property
    def relative_path(self) -> Path:
        return Path(_folder_name(self.agent), _folder_name(self.task), str(self.run))


def _folder_name(name: str) -> str:
    escaped = quote(name, safe="", errors="surrogateescape")
    return "%2E" + escaped[1:] if escaped.startswith(".") else escaped


@dataclass(frozen=True)
class AttemptFolder:
    path: Path

    @property
    def record(self) -> Path:
        """Written last: an attempt without one is unfinished."""
        return self.path / RECORD

    @property
    def ungraded(self) -> Path:
        """The record as it stands when the agent is done, so that paid work outlives a crash."""
        return self.path / "ungraded.json"

    @property
    def shadow(self) -> Path:
        return self.path / "shadow.git"

    @property
    def stdout(self) -> Path:
        return self.path / "stdout.log"

    @property
    def stderr(self) -> Path:
        return self.path / "stderr.log"
