import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from redhand.model import Limits
from redhand.sandbox.choice import load_backend
from redhand.sandbox.contract import Environment, Needs, Sandbox


class TimedBackend:
    """The local back end, saying how long each sandbox lived."""

    name = "timed"

    def __init__(self) -> None:
        self._inner = load_backend("local")
        self.lacks = self._inner.lacks

    def check(self) -> str:
        return self._inner.check()

    def prepare(self, needs: Needs, progress: Callable[[str], None]) -> Environment:
        return self._inner.prepare(needs, progress)

    @contextmanager
    def open(
        self, environment: Environment, workspace: Path, limits: Limits, *, run_id: str
    ) -> Iterator[Sandbox]:
        started = time.monotonic()
        with self._inner.open(environment, workspace, limits, run_id=run_id) as sandbox:
            yield sandbox
        print(f"a sandbox lived for {time.monotonic() - started:.2f} s", file=sys.stderr)

    def sweep(self) -> int:
        return self._inner.sweep()
