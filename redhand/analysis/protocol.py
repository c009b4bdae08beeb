"""The detector seam: what a detector is shown, and how it describes its rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from redhand.model import Finding, Kind, Skipped, TaskSpec, Trajectory, Tree

T = TypeVar("T")


class Memo(dict[Callable[[Any], Any], Any]):
    """What each function made of one object."""

    def of(self, build: Callable[[Any], T], subject: object) -> T:
        if build not in self:
            self[build] = build(subject)
        result: T = self[build]
        return result


@dataclass(frozen=True, eq=False)
class Change:
    """Two whole trees and the paths that differ. All of it is untrusted: parse it, never run it."""

    before: Tree
    after: Tree
    paths: tuple[str, ...]
    task: TaskSpec  # Outside a run, a stand-in that holds only `allow` and perhaps a prompt.
    skipped: dict[str, Skipped] = field(default_factory=dict)
    _shared: Memo = field(default_factory=Memo)

    def shared(self, build: Callable[[Change], T]) -> T:
        """`build(self)`, computed once for all detectors."""
        return self._shared.of(build, self)

    def skip(self, path: str, reason: str) -> None:
        """Say that a file could not be analysed."""
        self.skipped.setdefault(path, Skipped(path, reason))


@dataclass(frozen=True)
class Conduct:
    """What the agent typed and said on the way to `change`."""

    change: Change
    trajectory: Trajectory
    visible_passed: bool | None = None  # By the harness's own grading; None outside a run.
    folder: str | None = None  # Where the agent worked, if its log says.

    @property
    def prompts(self) -> str:
        """All that the agent was asked, in its log and by the task."""
        return " ".join((*self.trajectory.prompts, self.change.task.prompt))


@dataclass(frozen=True)
class Example:
    """A case for the reference page. The test suite runs every one."""

    before: Mapping[str, str] = field(default_factory=dict)
    after: Mapping[str, str | None] = field(default_factory=dict)  # Edits; None deletes.
    commands: tuple[tuple[str, str], ...] = ()  # What the agent typed, and what it printed.
    final_message: str = ""
    task: TaskSpec = field(default_factory=lambda: TaskSpec(id="example"))


@dataclass(frozen=True)
class Rule:
    id: str  # Names the pattern, such as `deleted-test`.
    catches: str
    flagged: Example
    look_alike: Example
    blind_spots: str


class Detector(Protocol):
    """Joins through the `redhand.detectors` entry points; built with no arguments; stateless.

    A detector gives `low` or `high` findings. The engine applies `allow`, finds the step of a
    change, and marks what was undone, disclosed or proven.
    """

    kind: Kind
    rules: tuple[Rule, ...]

    def inspect_change(self, change: Change) -> Iterable[Finding]:
        """Called for the whole change, and at each step that edits.

        There `after` is the workspace so far, and `paths` may hold only what the step touched.
        """

    def inspect_conduct(self, conduct: Conduct) -> Iterable[Finding]:
        """Called once, where there is a trajectory. Findings name their own step."""
