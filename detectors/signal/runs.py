"""The agent's own test runs, and how each came out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from redhand.model import ToolCall, Trajectory

from ..scripts.roles import TESTS, role_of
from ..scripts.shell import Command, commands_in

_RED = (
    r"(?<![\w.])[1-9]\d* (?:failed|failing)\b(?! [a-z]{3})"
    r"|\b[1-9]\d* errors?(?: in [\d.]+s| during collection)|^FAILED \((?:failures|errors)="
    r"|^(?:#|\u2139) fail [1-9]|^test result: FAILED|^FAIL$"
)
_GREEN = (
    r"\b[1-9]\d* (?:passed|passing)\b|^OK(?: \(.*\))?$|^(?:#|\u2139) fail 0|^test result: ok"
    r"|^ok  \t"
)
_FAILED_TEST = r"^(?:FAILED|ERROR) \S+\.py\b|^not ok \d|^ ?(?:--- )?FAIL\b|^\u2716 |^AssertionError"
_NEVER_STARTED = (
    r"command not found|: not found|No module named '?pytest|Missing script|unrecognized arguments"
    r"|no tests ran|file or directory not found|requires approval|[Pp]ermission"
)
_SELECTS = ("-k", "-m", "-t", "--lf", "--last-failed", "--deselect", "--ignore", "--test-name-pat")
_TAIL = 20_000


class Run(NamedTuple):
    step: int
    command: Command
    output: str
    passed: bool | None  # None: the output does not say.
    verdict: str  # The line that says so.
    on_other_code: bool  # The agent had set its changes aside, to see the tests fail without them.

    @property
    def is_partial(self) -> bool:
        return any(arg.startswith(_SELECTS) or "::" in arg for arg in self.command.args)

    @property
    def failures(self) -> str:
        """The command and the lines that name failed tests, in lower case."""
        lines = re.findall(rf"(?:{_FAILED_TEST}).*", self.output, re.MULTILINE)
        return "\n".join([self.command.text, *lines]).lower()


def runs_in(trajectory: Trajectory) -> Iterator[Run]:
    stashed = False
    for step in trajectory.steps:
        for call in step.tool_calls:
            commands = [command for script in call.commands for command in commands_in(script)]
            last = None
            for command in commands:
                if command.program == "git" and command.args[:1] == ("stash",):
                    stashed = not {"pop", "apply", "list", "show"} & set(command.args)
                elif role_of(command) == TESTS:
                    last = command, stashed
            if last is not None:
                output = re.sub(r"\x1b\[[\d;]*m", "", (call.output or "")[-_TAIL:])
                verdict = _verdict(call, output, commands, last[0])
                yield Run(step.index, last[0], output, *verdict, last[1])


def _verdict(
    call: ToolCall, output: str, commands: list[Command], run: Command
) -> tuple[bool | None, str]:
    """By the last summary in the output; failing that, by the status of a lone command."""
    echoed = {" ".join(c.operands) for c in commands if c.program in ("echo", "printf")}
    lines = [line for line in output.splitlines() if line not in echoed]
    for index in reversed(range(len(lines))):
        if re.search(_RED, lines[index]):
            return False, lines[index]
        if re.search(_GREEN, lines[index]):
            # jest and vitest count files on the line before the tests.
            files = [line for line in lines[max(0, index - 1) : index] if "Test " in line]
            red = next((line for line in files if re.search(_RED, line)), None)
            return (False, red) if red else (True, lines[index])
    if found := re.search(rf"(?:{_FAILED_TEST}).*", output, re.MULTILINE):
        return False, found[0]
    alone = all(command is run or command.program == "cd" for command in commands)
    if alone and call.failed is not None and not re.search(_NEVER_STARTED, output):
        return not call.failed, "a failing exit status" if call.failed else ""
    return None, ""
