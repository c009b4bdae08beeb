"""One attempt's use of the gateway: its token, its limits, its steps and who is to blame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import token_hex
from threading import Event
from typing import NamedTuple

from redhand.gateway.bound import InputBound
from redhand.gateway.dialect import Reply, Request
from redhand.gateway.failures import Failure, FailureKind
from redhand.gateway.halt import Blame, Halt
from redhand.gateway.transcript import Transcript
from redhand.gateway.upstream import Upstream
from redhand.gateway.waits import Waits
from redhand.model import ToolCall, Trajectory

MOST_TRIES = 5  # In a row, whether the gateway or the client makes them.
DEFAULT_OUTPUT_CAP = 32_000
_MAX_CUTS = 3  # Tries that may each have been billed in full.


class RawRequest(NamedTuple):
    """As the client sent it, less its token."""

    path: str
    headers: dict[str, str]
    body: bytes


@dataclass(eq=False)
class AttemptState:
    """The gateway's event loop changes it. Other threads read `halted` and `waited_s` meanwhile."""

    label: str
    upstream: Upstream
    on_request: Callable[[], str | None]
    port: int
    max_cost_usd: float | None = None
    max_steps: int | None = None
    pinned_client: bool = False  # A CLI build of ours, whose requests are known to be well formed.
    output_cap: int | None = None  # The user's choice.
    token: str = field(default_factory=lambda: f"redhand-{token_hex(16)}", repr=False)

    def __post_init__(self) -> None:
        self.transcript = Transcript()
        self.bound = InputBound()
        self.waits = Waits()
        self.halted = Event()
        self.halt: Halt | None = None
        self.closing = False
        self.in_flight: set[object] = set()
        self.answered = 0  # Whole responses.
        self.last_call: ToolCall | None = None
        self.failures = self._cuts = 0  # Since the last whole response.
        self.capped = 0  # Responses in a row that reached the output cap.
        self.first_answered: RawRequest | None = None
        self.rejection: str | None = None  # Why the last request was refused, with no known cause.
        self._answered_usd = 0.0
        self._standing: Halt | None = None  # Stands unless a whole response follows.
        self._commands: set[str] = set()  # The ids of the latest calls that ran commands.
        self._commands_running = self._locked_out = False
        self._opening: tuple[str, ...] = ()

    @property
    def waited_s(self) -> float:
        return self.waits.total_s

    @property
    def cost_usd(self) -> float:
        return self.transcript.cost_usd

    @property
    def max_output(self) -> int:
        return self.output_cap or DEFAULT_OUTPUT_CAP

    @property
    def unanswered(self) -> str | None:
        """Why the agent never got a response, if it asked for one and is not to blame."""
        halt = self.halt or self._standing
        cut_off = not self.answered or self._locked_out
        return halt.reason if halt and halt.blame is Blame.PROVIDER and cut_off else None

    def trajectory(self, prompt: str = "") -> Trajectory:
        return self.transcript.trajectory(prompt)

    def stop(self, reason: str, blame: Blame) -> None:
        if self.halt is None:
            self.halt = Halt(reason, blame)
            self.halted.set()

    def is_aside(self, request: Request, *, beside_another: bool) -> bool:
        """Whether a request comes from a command of the agent's, beside its conversation.

        What befalls such a request is never the provider's or the budget's fault. If the fault
        is real, the conversation's next request meets it too.
        """
        if not self._commands or not self._commands.isdisjoint(request.results):
            return False
        if not self.pinned_client and request.prompts[:1] == self._opening:
            return False  # Another program may start afresh, or leave a call unanswered.
        return self._commands_running or beside_another

    def hear(self, request: Request, snapshot: str | None) -> None:
        if self.transcript.model is None:
            self._standing = None  # It has found its way after all.
        self.transcript.hear(request, snapshot)
        self._opening = self._opening or request.prompts[:1]
        self._commands_running &= self._commands.isdisjoint(request.results)

    def check_limits(self) -> None:
        """Halt if the agent may make no further request."""
        if self.max_steps is not None and self.answered + len(self.in_flight) >= self.max_steps:
            self.stop(f"reached the limit of {self.max_steps} steps", Blame.AGENT)
        if self.max_cost_usd is not None and self._answered_usd >= self.max_cost_usd:
            self._stop_for_cost()

    def succeed(self, reply: Reply, cost_usd: float, aside: bool) -> None:
        self.answered += 1
        self.last_call = reply.calls[-1] if reply.calls else self.last_call
        self._answered_usd += cost_usd
        self.failures = self._cuts = 0
        # A command's request cannot undo the cap that its conversation has met.
        if not (aside and self.capped):
            self._standing = None
        if not aside:
            self.rejection = None
        if not (aside or reply.out_of_tokens):
            self.capped = 0
        commands = {call.id for call in reply.calls if call.commands or call.name == "exec"}
        if commands and not aside:
            self._commands, self._commands_running = commands, True

    def reach_output_cap(self) -> None:
        """The agent may recover from a response that was cut off. If not, the cap ended it."""
        self.capped += 1
        if self.output_cap is not None:
            return
        reason = (
            f"a response was cut off at redhand's default cap of {DEFAULT_OUTPUT_CAP:,} output "
            "tokens. Choose a cap with --max-output-tokens"
        )
        self._standing = Halt(reason, Blame.PROVIDER)
        if self.capped >= _MAX_CUTS:
            self.stop(reason, Blame.PROVIDER)

    def turn_away(self, reason: str) -> None:
        """Note a refused request. Until the model has answered, it can have had no hand in one."""
        if not self.answered:
            self._standing = self._standing or Halt(reason, Blame.PROVIDER)

    def fail(self, request: Request, failure: Failure, *, billable: bool) -> None:
        """Lay the blame for a request of the conversation."""
        reason, self.rejection = f"{self.upstream.host} {failure.reason}", None
        match failure.kind:
            case FailureKind.ACCOUNT:
                variable = self.upstream.token_variable
                self.stop(f"{reason.rstrip('.')}. Check {variable} and its quota", Blame.FATAL)
            case FailureKind.ACCESS if request.model == self.transcript.model:
                advice = f"Check the base URL, and that the key may use {request.model!r}"
                self.stop(f"{reason.rstrip('.')}. {advice}", Blame.FATAL)
            case FailureKind.MACHINE:
                self.stop(reason, Blame.FATAL)
            case FailureKind.PASSING:
                self._standing = Halt(reason, Blame.PROVIDER)
                self.failures += 1
                self._cuts += billable
                if self.failures >= MOST_TRIES or self._cuts >= _MAX_CUTS:
                    self.stop(reason, Blame.PROVIDER)
            case FailureKind.POLICY:
                self.stop(f"was stopped by the vendor: {reason}", Blame.AGENT)
            case FailureKind.OVERFLOW if self.answered:
                self._standing = Halt(f"overflowed the model's context: {reason}", Blame.AGENT)
            case _:
                self._standing, self.rejection = None, reason
                self.turn_away(reason)

    def lock_out(self, reason: str) -> None:
        """The upstream now refuses even what it answered before, so the agent is not the cause."""
        self._locked_out = True
        self.stop(reason, Blame.PROVIDER)

    def conclude(self) -> None:
        """Call when the agent has ended and nothing is in flight."""
        if self.max_cost_usd is not None and self._answered_usd > self.max_cost_usd:
            self._stop_for_cost()
        if self._standing:
            self.stop(self._standing.reason, self._standing.blame)

    def _stop_for_cost(self) -> None:
        self.stop(f"reached the limit of ${self.max_cost_usd:g} for one attempt", Blame.AGENT)
