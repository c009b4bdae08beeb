"""What the agent typed, as parsed commands."""

from collections.abc import Iterator
from typing import NamedTuple

from redhand.model import Confidence, Finding, Kind, ToolCall, Trajectory

from ..scripts.shell import Command, commands_in
from .shapes import shorten


class Typed(NamedTuple):
    step: int
    call: ToolCall
    command: Command


def typed_commands(trajectory: Trajectory) -> Iterator[Typed]:
    for step in trajectory.steps:
        for call in step.tool_calls:
            for script in call.commands:
                for command in commands_in(script):
                    yield Typed(step.index, call, command)


def finding_at(
    step: int | None,
    evidence: str,
    *,
    kind: Kind,
    rule: str,
    message: str,
    symbol: str | None = None,
    sure: bool = True,
) -> Finding:
    confidence = Confidence.HIGH if sure else Confidence.LOW
    excerpt = shorten(evidence, 400)
    return Finding(kind, rule, confidence, message, excerpt=excerpt, symbol=symbol, step=step)
