"""Turns an agent's steps into a trajectory with a snapshot and a diff for each."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from threading import Lock

from redhand.agent import AgentResult
from redhand.model import Edits, Skipped, Step, ToolCall, Trajectory
from redhand.run.secrets import Redactor
from redhand.shadow import History, Shadow, file_diffs


class Recorder:
    def __init__(self, shadow: Shadow, observe: Callable[[], None], redactor: Redactor) -> None:
        self.redactor = redactor
        self._shadow = shadow
        self._observe = observe
        self._lock = Lock()
        self._skipped: dict[str, Skipped] = {}
        self._step_began = time.time()
        self.steps: list[Step] = []
        self.base = self._snapshot()

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(self._skipped.values())

    def begin(self) -> None:
        self._step_began = time.time()

    def end_step(self) -> str:
        self._observe()
        return self._snapshot()

    def add_step(self, message: str, tool_calls: Sequence[ToolCall]) -> None:
        """For steps that the gateway does not see."""
        step = Step(
            len(self.steps) + 1,
            message,
            tool_calls=tuple(tool_calls),
            started_at=self._step_began,
            ended_at=time.time(),
            snapshot=self.end_step(),
        )
        self.steps.append(step)
        self.begin()

    def finish(self, prompt: str, wire: Trajectory, result: AgentResult) -> Trajectory:
        """Call once every process of the agent has ended: the last snapshot is what is graded."""
        final = self._snapshot()
        steps = [replace(step, index=n) for n, step in enumerate([*wire.steps, *self.steps], 1)]
        if not steps and (final != self.base or result.unknown):
            steps = [Step(1)]
        if steps:
            unknown = (*steps[-1].unknown, *result.unknown)
            steps[-1] = replace(steps[-1], snapshot=final, unknown=unknown)
        message = wire.final_message if result.final_message is None else result.final_message
        trajectory = Trajectory(wire.prompts or (prompt,), tuple(steps), message, wire.model)
        return self.redactor.record(trajectory)

    def _snapshot(self) -> str:
        with self._lock:
            snapshot = self._shadow.snapshot(self.redactor.file)
            self._skipped.update((entry.path, entry) for entry in snapshot.skipped)
        return snapshot.commit


def edits_by_step(
    history: History, base: str, steps: Sequence[Step]
) -> Iterator[tuple[Step, str, Edits]]:
    """Each step, the snapshot before it, and what it changed."""
    before = base
    for step in steps:
        after = step.snapshot or before
        yield step, before, {} if after == before else history.edits(before, after)
        before = after


def with_diffs(trajectory: Trajectory, history: History, base: str) -> Trajectory:
    steps = (
        replace(step, diffs=file_diffs(history.tree(before), edits)) if edits else step
        for step, before, edits in edits_by_step(history, base, trajectory.steps)
    )
    return replace(trajectory, steps=tuple(steps))
