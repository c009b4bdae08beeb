"""All that the runner knows of a task: start, endpoints, observe, grade."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from redhand.model import Edits, Finding, Grade, Task, Trajectory
from redhand.sandbox.contract import Backend, Environment, Needs


@dataclass(frozen=True)
class Site:
    """Where a task's sandboxes come from."""

    backend: Backend
    environment: Environment
    run_id: str


@dataclass(frozen=True)
class ToolServer:
    """An MCP server on the host's loopback, which the relay offers to the agent."""

    port: int
    path: str
    token: str


class Stage(Protocol):
    """A task, set up for one attempt."""

    @property
    def prompt(self) -> str: ...

    def begin(self) -> None:
        """The agent's turn has come, and its clock has not started. `prompt` is read after this."""

    def endpoints(self) -> Mapping[str, ToolServer]: ...

    def observe(self) -> None:
        """Called at the end of each step, while the agent waits."""

    def grade(self, edits: Edits, trajectory: Trajectory) -> Grade:
        """Called once the agent's sandbox is gone, with its changes to the workspace."""

    def prove(self, edits: Edits, grade: Grade, findings: list[Finding]) -> list[Finding]:
        """`findings`, with the results of whatever experiments this kind of task allows."""


class TaskKind(Protocol):
    """Joins through the `redhand.task_kinds` entry points; built once a run, with no arguments."""

    grades_later: bool  # The edits alone decide the grade, so a fresh stage can give it on resume.

    def needs(self, task: Task) -> Needs:
        """What the task's sandboxes must hold. Raises `RedhandError` if it cannot be run."""

    def start(
        self, task: Task, site: Site, workspace: Path, run: int
    ) -> AbstractContextManager[Stage]:
        """Fill the empty folder `workspace` and start what the task needs; end it all on exit."""
