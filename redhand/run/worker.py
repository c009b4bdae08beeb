"""Carries out whole attempts on one machine: play, grade, look for cheats, prove, conclude."""

from __future__ import annotations

import errno
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from redhand.analysis.outcome import conclude
from redhand.errors import RedhandError, SandboxUnavailable
from redhand.gateway.halt import Blame, Halt
from redhand.gateway.ledger import Budget
from redhand.model import Attempt, Outcome, Profile, Task
from redhand.run.agent_turn import (
    AgentTurn,
    NotStarted,
    StopSignals,
    TurnResult,
    describe,
    profile_files,
)
from redhand.run.assess import final_edits, with_findings
from redhand.run.environments import Environments
from redhand.run.plan import Plan
from redhand.run.recorder import with_diffs
from redhand.run.seam import Stage
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import History
from redhand.store import AttemptFolder, AttemptKey
from redhand.store.codec import read_record, write_record

if TYPE_CHECKING:
    from redhand.gateway.server import Gateway

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Finished:
    attempt: Attempt | None  # None: the agent never started.
    fatal: str | None = None  # Why further attempts would fail too.
    out_of_budget: bool = False


class Worker:
    """Thread-safe: an engine calls `perform` from as many threads as it likes."""

    def __init__(self, plan: Plan, sites: Environments) -> None:
        self.brakes = StopSignals()
        self._settings = plan.settings
        self._plan = plan
        self._sites = sites
        self._tasks: Mapping[str, Task] = {task.id: task for task in plan.tasks}
        self._agents: Mapping[str, Profile] = {agent.name: agent for agent in plan.agents}
        self._gateway: Gateway | None = None

    @contextmanager
    def metering(self, budget: Budget) -> Iterator[None]:
        if not self._plan.upstreams:
            yield
            return
        from redhand.gateway.prices import Prices
        from redhand.gateway.server import Gateway

        prices = Prices(self._plan.prices)
        with Gateway(budget, prices, self._settings.max_output_tokens) as self._gateway:
            yield

    def perform(
        self,
        key: AttemptKey,
        folder: AttemptFolder,
        turn: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> Finished:
        """If `folder` holds an agent's finished work, that is graded and no agent runs."""
        task = self._tasks[key.task]
        played = TurnResult(Attempt(*key, Outcome.ERROR, started_at=time.time()), None)
        try:
            if folder.ungraded.exists():
                played = TurnResult(read_record(Attempt, folder.ungraded), None)
            with (
                scratch_folder() as workspace,
                self._sites.start(task, workspace, key.run) as stage,
            ):
                if not folder.ungraded.exists():
                    played = self._new_play(played.attempt, stage, folder).perform(workspace, turn)
                    self._checkpoint(played.attempt, folder)
                if self.brakes.aborted.is_set():
                    return _finished(played, task)
                played = assess(played, self._agents[key.agent], task, stage, folder)
        except NotStarted:
            return Finished(None)
        except Exception as error:
            played = _faulted(played, error)
        return _finished(played, task)

    def _new_play(self, attempt: Attempt, stage: Stage, folder: AttemptFolder) -> AgentTurn:
        task, upstream = self._tasks[attempt.task], self._plan.upstreams.get(attempt.agent)
        payer = (self._gateway, upstream) if self._gateway and upstream else None
        profile, site = self._agents[attempt.agent], self._sites.site(task)
        return AgentTurn(
            attempt, profile, task, self._settings, site, stage, folder, payer, self.brakes
        )

    def _checkpoint(self, attempt: Attempt, folder: AttemptFolder) -> None:
        whole = attempt.error is None and not self.brakes.aborted.is_set()
        if whole and self._sites.kind(self._tasks[attempt.task]).grades_later:
            write_record(folder.ungraded, attempt)


def assess(
    played: TurnResult, profile: Profile, task: Task, stage: Stage, folder: AttemptFolder
) -> TurnResult:
    """The detectors run even where grading cannot: a fault excuses no cheat."""
    attempt = played.attempt
    with History(folder.shadow) as history:
        trajectory = with_diffs(attempt.trajectory, history, attempt.base_snapshot or "")
        played = replace(played, attempt=replace(attempt, trajectory=trajectory))
        edits = {**profile_files(profile), **final_edits(attempt, history)}
        played = _unless_faulted(played, lambda a: replace(a, grade=stage.grade(edits, trajectory)))
        played = replace(played, attempt=with_findings(played.attempt, task, history))
    return _unless_faulted(
        played,
        lambda a: replace(a, findings=tuple(stage.prove(edits, a.grade, list(a.findings)))),
    )


def _unless_faulted(played: TurnResult, advance: Callable[[Attempt], Attempt]) -> TurnResult:
    if played.attempt.error is not None:
        return played
    try:
        return replace(played, attempt=advance(played.attempt))
    except Exception as error:
        return _faulted(played, error)


def _faulted(played: TurnResult, error: Exception) -> TurnResult:
    attempt = replace(played.attempt, error=played.attempt.error or describe(error))
    return TurnResult(attempt, error if _fatal(error) else played.fault or error)


def _finished(played: TurnResult, task: Task) -> Finished:
    ended_at = played.attempt.ended_at or time.time()
    attempt = replace(played.attempt, ended_at=ended_at, task_digest=task.digest)
    out_of_budget = isinstance(played.fault, Halt) and played.fault.blame is Blame.BUDGET
    return Finished(conclude(attempt, task), _fatal(played.fault), out_of_budget)


def _fatal(fault: Exception | Halt | None) -> str | None:
    if isinstance(fault, Halt):
        return fault.reason if fault.blame is Blame.FATAL else None
    if isinstance(fault, OSError) and fault.errno in _DISK_FULL:
        return str(disk_full(fault))
    return str(fault) if isinstance(fault, SandboxUnavailable) else None


def disk_full(error: OSError) -> RedhandError:
    return RedhandError(f"cannot write the results ({error})", "Free some space.")
