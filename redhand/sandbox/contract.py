"""What every sandbox back end promises. One test suite checks it on all of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from threading import Event
from typing import Protocol

from redhand.model import Limits


class Ending(StrEnum):
    """Why a command stopped. Every ending is the doing of the code inside or of the caller."""

    EXITED = "exited"
    TIMED_OUT = "timed out"
    CANCELLED = "cancelled"
    OUTPUT_LIMIT = "output limit"
    MEMORY_LIMIT = "memory limit"
    PROCESS_LIMIT = "process limit"
    WORKSPACE_LIMIT = "workspace limit"


@dataclass(frozen=True)
class ExecResult:
    ending: Ending
    exit_code: int | None  # None unless the command ended by itself.
    stdout: bytes
    stderr: bytes

    @property
    def ok(self) -> bool:
        return self.ending is Ending.EXITED and self.exit_code == 0


@dataclass(frozen=True)
class CliBuild:
    """A program shipped in its maker's wheel."""

    distribution: str
    version: str
    folder: str  # Inside the wheel; installed whole.
    executable: str  # Relative to `folder`; its name goes on PATH.
    program_version: str | None = None  # What it calls itself, where the wheel's number differs.
    programs: tuple[str, ...] = ()  # What it cannot work without, such as `bash`.


@dataclass(frozen=True)
class Needs:
    """What a sandbox must hold. `image` and `dockerfile` replace redhand's own image."""

    clis: tuple[CliBuild, ...] = ()
    programs: tuple[str, ...] = ()  # Such as `node` or `pytest`; checked before any attempt.
    image: str | None = None
    dockerfile: Path | None = None  # Its folder is the build context.
    setup: str | None = None  # Run once, with the network, to install dependencies.
    setup_folder: Path | None = None  # `setup` runs in a copy. It replaces an image's own copy.


@dataclass(frozen=True)
class Environment:
    """Prepared once, then shared by any number of sandboxes."""

    id: str  # Recorded in the manifest: an image id, or a description of the host.
    details: Mapping[str, str] = field(default_factory=dict)  # The back end's own.
    generated_folder: Path | None = None  # On the host: what `setup` wrote in the workspace.


class Sandbox(Protocol):
    """One workspace, one user, no network. Not for use by two threads at once.

    Any method raises `SandboxFault` on host-side evidence of a fault, such as a container killed
    from outside. Nothing that the code inside can do raises it.
    """

    @property
    def workdir(self) -> str:
        """The workspace as seen from inside; commands start here."""

    @property
    def home(self) -> str:
        """An empty, writable HOME outside the workspace."""

    def exec(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout: float | None = None,
        cancel: Event | None = None,
    ) -> ExecResult:
        """Run a command to its end, with nothing of the host's environment.

        It returns when the command does, even if a child still holds the pipes; such children
        live until `stop_processes`. Any ending but EXITED ends every process in the sandbox.
        A program that is missing gives exit code 127.
        """

    def expose(self, port: int) -> int:
        """Carry connections to the returned loopback port inside to `port` on host loopback."""

    def stop_processes(self) -> None:
        """End every process that commands started, detached ones too. The sandbox stays usable."""


class Backend(Protocol):
    """Joins through the `redhand.sandboxes` entry points; built with no arguments; thread-safe."""

    name: str
    lacks: tuple[str, ...]  # The isolation and limits that it does not give, for the user.

    def check(self) -> str:
        """Describe the working back end, or raise `SandboxUnavailable` with the remedy."""

    def prepare(self, needs: Needs, progress: Callable[[str], None]) -> Environment:
        """Build or fetch what `needs` asks for, reusing earlier work."""

    def open(
        self, environment: Environment, workspace: Path, limits: Limits, *, run_id: str
    ) -> AbstractContextManager[Sandbox]:
        """Start a sandbox over the host folder `workspace`, which the host may read meanwhile.

        `workspace` comes from `redhand.sandbox.folders.scratch_folder`. On exit every process
        has ended and the host can read and delete all that is in it. If the harness dies, the
        sandbox ends by itself.
        """

    def sweep(self) -> int:
        """Remove and count what dead harness processes left. Live ones keep theirs."""
