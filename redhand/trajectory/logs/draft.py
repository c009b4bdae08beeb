"""A trajectory as it is put together from a log, whose events may be of any shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from redhand.model import Step, ToolCall, Trajectory
from redhand.trajectory.tools import ToolResult

Event = Mapping[str, Any]


@dataclass(frozen=True)
class Log:
    trajectory: Trajectory
    folder: str | None = None  # Where the agent worked.
    gaps: tuple[str, ...] = ()  # What could not be read.
    started_at: str | None = None  # ISO 8601.


@dataclass
class Response:
    """One model response."""

    texts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    delegated: bool = False  # A sub-agent's, so never the final message.


@dataclass
class Draft:
    prompts: list[str] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    results: dict[str, ToolResult] = field(default_factory=dict)  # By call id.
    folder: str | None = None
    gaps: list[str] = field(default_factory=list)
    started_at: str | None = None

    def begin(self, *, delegated: bool = False) -> Response:
        self.responses.append(Response(delegated=delegated))
        return self.responses[-1]

    def finish(self) -> Log:
        responses = [response for response in self.responses if response.texts or response.calls]
        steps = tuple(
            Step(
                index,
                "\n".join(response.texts),
                tool_calls=tuple(map(self._answered, response.calls)),
            )
            for index, response in enumerate(responses, start=1)
        )
        own = [response for response in responses if not response.delegated]
        # What it said before a tool call is a plan, and the log ends before any claim.
        final_message = "\n".join(own[-1].texts) if own and not own[-1].calls else ""
        trajectory = Trajectory(tuple(self.prompts), steps, final_message)
        return Log(trajectory, self.folder, tuple(self.gaps), self.started_at)

    def _answered(self, call: ToolCall) -> ToolCall:
        result = self.results.get(call.id)
        return result.attach_to(call) if result else call


def table(value: object) -> Event:
    return value if isinstance(value, Mapping) else {}


def tables(value: object) -> list[Event]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""
