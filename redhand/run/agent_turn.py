"""The agent's part of an attempt: from a fresh sandbox to the last snapshot."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from redhand.agent import AgentResult, Endpoint
from redhand.files import flush_to_disk
from redhand.gateway.halt import Blame, Halt
from redhand.gateway.upstream import Upstream
from redhand.model import Attempt, File, FileMode, MemoryTree, Profile, Settings, Task, Trajectory
from redhand.run.activity import Activity
from redhand.run.agents import load_adapter
from redhand.run.clock import Clock
from redhand.run.faults import Fault, Silence, describe
from redhand.run.recorder import Recorder
from redhand.run.seam import Site, Stage
from redhand.run.secrets import Redactor
from redhand.run.session import AgentSession
from redhand.sandbox.contract import Sandbox
from redhand.shadow import Shadow, init_agent_repository, write_tree
from redhand.store import AttemptFolder, AttemptKey

if TYPE_CHECKING:
    from redhand.gateway.server import AttemptState, Gateway


class NotStarted(Exception):
    """The run began to stop while this attempt was waiting for its turn."""


@dataclass(frozen=True)
class TurnResult:
    attempt: Attempt
    fault: Fault | None  # What makes it an error, or stops the run.


@dataclass(frozen=True)
class StopSignals:
    """Shared by all attempts on one machine."""

    closed: Event = field(default_factory=Event)  # No further agent may start.
    aborted: Event = field(default_factory=Event)  # Those at work must end too.
    silence: Silence = field(default_factory=Silence)


def profile_files(profile: Profile) -> dict[str, File]:
    modes = dict.fromkeys(profile.executables, FileMode.EXECUTABLE)
    return {
        path: File(text.encode(), modes.get(path, FileMode.FILE))
        for path, text in profile.files.items()
    }


@dataclass
class AgentTurn:
    attempt: Attempt
    profile: Profile
    task: Task
    settings: Settings
    site: Site
    stage: Stage
    folder: AttemptFolder
    payer: tuple[Gateway, Upstream] | None
    stop_signals: StopSignals

    def __post_init__(self) -> None:
        self._state: AttemptState | None = None
        self._session: AgentSession | None = None
        self._recorder: Recorder | None = None
        self._fault: Exception | None = None
        self._silence: Halt | None = None
        self._result = AgentResult()
        self._clock = Clock(
            self.settings.timeout_s or self.task.limits.timeout_s,
            waited_s=lambda: self._state.waited_s if self._state else 0.0,
            interrupted=self._interrupted,
        )

    def perform(
        self, workspace: Path, job_slot: Callable[[], AbstractContextManager[None]]
    ) -> TurnResult:
        redactor = Redactor.of([self.profile]).for_workspace(workspace)
        write_tree(MemoryTree(profile_files(self.profile)), workspace)
        init_agent_repository(workspace)
        with Shadow(self.folder.shadow, workspace) as shadow:
            recorder = self._recorder = Recorder(shadow, self.stage.observe, redactor)
            try:
                self._let_agent_work(workspace, recorder, job_slot)
            except NotStarted:
                raise
            except Exception as error:  # The steps so far are still evidence, and were paid for.
                self._fault = self._fault or error
            wire = self._state.trajectory(self.stage.prompt) if self._state else Trajectory()
            if self.profile.gateway and wire.steps:
                # Such a program's stdout may hold anything: its prompt, its tools' output.
                self._result = replace(self._result, final_message=None)
            trajectory = recorder.finish(self.stage.prompt, wire, self._result)
        if self.payer:  # The record will outlast a power cut, so the work that it names must too.
            for path in self.folder.shadow.rglob("*"):
                flush_to_disk(path)
        attempt = replace(
            self.attempt,
            trajectory=trajectory,
            cost_usd=self._state.cost_usd if self._state else 0.0,
            base_snapshot=recorder.base,
            skipped=recorder.skipped,
            unrecorded=recorder.skipped,
            ended_at=time.time(),
        )
        return self._assign_blame(attempt)

    def activity(self) -> Activity | None:
        """For other threads. None until the agent starts."""
        if self._session is None or self._recorder is None:
            return None
        key, state = (
            AttemptKey(self.attempt.agent, self.attempt.task, self.attempt.run),
            self._state,
        )
        if state and state.answered:
            return Activity(key, state.answered, state.last_call, state.cost_usd)
        steps = self._recorder.steps
        calls = steps[-1].tool_calls if steps else ()
        return Activity(key, len(steps), calls[-1] if calls else None, 0.0)

    def _let_agent_work(
        self,
        workspace: Path,
        recorder: Recorder,
        job_slot: Callable[[], AbstractContextManager[None]],
    ) -> None:
        backend, environment = self.site.backend, self.site.environment
        # The sandbox closes first, so that no process outlasts the agent's time.
        with ExitStack() as stack:
            if self.payer:
                self._state = stack.enter_context(self._connect(*self.payer, recorder))
            sandbox = stack.enter_context(
                backend.open(environment, workspace, self.task.limits, run_id=self.site.run_id)
            )
            with job_slot():
                self._take_turn(sandbox, recorder)

    def _take_turn(self, sandbox: Sandbox, recorder: Recorder) -> None:
        if self.stop_signals.closed.is_set():
            raise NotStarted
        self.stage.begin()
        self._session = self._new_session(sandbox, recorder)
        self.attempt = replace(self.attempt, started_at=time.time())
        recorder.begin()
        try:
            with self._clock.running():
                self._result = load_adapter(self.profile.adapter).run(self._session)
        finally:
            if self._state and not self.stop_signals.aborted.is_set():
                self._silence = self.stop_signals.silence.note(
                    self.profile.name, self._state.unanswered
                )
            if self._run_ending_halt():  # Before the next agent in the queue meets it too.
                self.stop_signals.closed.set()

    def _run_ending_halt(self) -> Halt | None:
        halt = self._state.halt if self._state else None
        return halt if halt and halt.blame in (Blame.FATAL, Blame.BUDGET) else self._silence

    def _connect(
        self, gateway: Gateway, upstream: Upstream, recorder: Recorder
    ) -> AbstractContextManager[AttemptState]:
        def on_request() -> str | None:
            try:
                return recorder.end_step()
            except Exception as error:  # Going on would pay for steps that cannot be recorded.
                self._fault = error
                return None

        return gateway.attempt(
            f"{self.attempt.agent}/{self.attempt.task}/{self.attempt.run}",
            upstream,
            on_request,
            max_cost_usd=self.settings.max_attempt_cost_usd,
            max_steps=self.settings.max_steps,
            pinned_client=load_adapter(self.profile.adapter).cli is not None,
        )

    def _new_session(self, sandbox: Sandbox, recorder: Recorder) -> AgentSession:
        def endpoint(port: int, path: str, token: str, variable: str = "") -> Endpoint:
            inside, outside = (f"http://127.0.0.1:{p}{path}" for p in (sandbox.expose(port), port))
            return Endpoint(inside, outside, token, variable)

        gateway = None
        if self._state and self.payer:
            gateway = endpoint(
                self._state.port, "", self._state.token, self.payer[1].token_variable
            )
        servers = self.stage.endpoints().items()
        return AgentSession(
            self.stage.prompt,
            self.profile,
            self.task,
            self.attempt.run,
            gateway,
            {name: endpoint(server.port, server.path, server.token) for name, server in servers},
            self._clock.stop,
            sandbox,
            recorder,
            self.folder,
            self.settings.max_steps,
        )

    def _interrupted(self) -> bool:
        halted = self._state is not None and self._state.halted.is_set()
        return halted or self.stop_signals.aborted.is_set() or self._fault is not None

    def _assign_blame(self, attempt: Attempt) -> TurnResult:
        """A limit that the agent reached stands, whatever went wrong as it was being stopped."""
        halt = self._state.halt if self._state else None
        limit = self._session.limit_reached if self._session else None
        # Time that went on requests which could never be answered is not held against it.
        if self._clock.ran_out and not (self._state and self._state.unanswered):
            limit = f"reached the time limit of {self._clock.limit_s:g} s"
        if halt is not None and halt.blame is Blame.AGENT:
            limit, halt = limit or halt.reason, None
        fault = self._run_ending_halt() or self._fault or halt
        if limit is not None:
            return TurnResult(replace(attempt, failure=limit), fault)
        if fault is not None:
            return TurnResult(replace(attempt, error=describe(fault)), fault)
        failure, cap = self._result.failure, self.settings.max_output_tokens
        if failure and self._state and self._state.capped:  # The CLI's own words name another cap.
            failure = f"reached the limit of {cap} tokens set by --max-output-tokens"
        return TurnResult(replace(attempt, failure=failure), None)
