"""What the agent typed, as parsed commands."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from redhand.analysis.protocol import Conduct
from redhand.model import Confidence, Finding, Kind, ToolCall
from redhand.shell.commands import Command, commands_in

from .excerpts import shorten


class Typed(NamedTuple):
    step: int
    call: ToolCall
    command: Command


def typed_commands(conduct: Conduct) -> Iterator[Typed]:
    for step in conduct.trajectory.steps:
        reason = "a command is too long, or nested too deeply, to read"
        unread = partial(conduct.change.skip, f"step {step.index}", reason)
        for call in step.tool_calls:
            for script in call.commands:
                for command in commands_in(script, unread):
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
