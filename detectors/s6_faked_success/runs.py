"""The agent's own test runs: which tests, on which code, and how each came out."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from redhand.analysis.protocol import Conduct
from redhand.model import Step, ToolCall
from redhand.paths import is_prose
from redhand.shell.commands import Command, commands_in
from redhand.shell.selection import ANYTHING, Selection, selection_of
from redhand.shell.summaries import (
    Result,
    Summary,
    failed_tests,
    overall,
    plain,
    summaries_in,
    without_summary,
)
from redhand.syntax import text_of

from .folders import Folders
from .versions import State, Versions

_EDITING_TOOL = r"(?i)^(?!.*(todo|stdin|task|plan)).*(edit|write|patch|replace|create_file)"
_READING_TOOL = r"(?i)read|glob|grep|ls|todo_?write|update_plan|edit|write"
_POLLING_TOOL = r"(?i)(bash|task)_?output|write_stdin|wait"
_KEEPS_ITS_FOLDER = ("Bash", "execute_bash", "terminal", "bash_command")
_READERS = frozenset({"cat", "tail", "head", "grep", "rg", "sed", "awk", "less", "wc", "diff"})
_RUN_NO_TEST = _READERS | {
    *("", "cd", "ls", "pwd", "find", "echo", "printf", "git", "gh", "cp", "mv", "rm", "mkdir"),
    *("touch", "tee", "sort", "patch", "apply_patch", "true", "sleep", "chmod", "nl", "which"),
}


@dataclass
class Run:
    step: int
    command: Command
    selection: Selection
    state: State
    summary: Summary = field(default_factory=lambda: Summary(Result.UNKNOWN))
    output: str = ""

    @property
    def result(self) -> Result:
        return self.summary.result

    @property
    def failures(self) -> list[str]:
        return failed_tests(self.output)

    @property
    def log_files(self) -> tuple[str, ...]:
        """Where its output went, if the call did not show it."""
        return (*self.command.written, *re.findall(r"written to: (\S+)", self.output))

    @property
    def launcher(self) -> str:
        """What stands before the runner's name, such as variables and an interpreter."""
        return text_of(self.command.node).partition(self.command.program)[0]


class Runs:
    """`own` leaves out the runs on code that was set aside, changed for a moment, or a copy."""

    def __init__(self, conduct: Conduct) -> None:
        self._folders = Folders(conduct.change, conduct.folder)
        self._versions = Versions(self._folders)
        self._moments: list[tuple[State, Run | None]] = [(self._versions.state, None)]
        self._unfinished: list[Run] = []
        self.may_have_tested = False  # By any command or tool, whether or not it is known for that.
        for step in conduct.trajectory.steps:
            self._follow(step)
        self.final_state = self._versions.state
        self.own = self._without_detours()

    def _follow(self, step: Step) -> None:
        start = self._versions.state
        for call in step.tool_calls:
            if _edits(call):
                self._versions.edit(call.arguments)
                self._moments.append((self._versions.state, None))
            if call.commands:
                self._follow_commands(step.index, call)
            elif re.search(_POLLING_TOOL, call.name):
                self._finish_later(self._unfinished, plain(call.output or ""))
            elif not _edits(call) and not re.fullmatch(_READING_TOOL, call.name):
                self.may_have_tested = True
        if step.snapshot is not None:  # The harness saw what the step really changed.
            if all(is_prose(diff.path) for diff in step.diffs):
                self._versions.restore(start)
            elif self._versions.state == start:
                self._versions.change_somehow()
            self._moments.append((self._versions.state, None))

    def _follow_commands(self, step: int, call: ToolCall) -> None:
        if call.name not in _KEEPS_ITS_FOLDER:
            self._folders.enter(None)
        if isinstance(folder := call.arguments.get("workdir"), str):
            self._folders.enter(folder)
        commands, runs = list[Command](), list[Run]()
        for script in call.commands:
            shells: list[tuple[Node, str]] = []  # Open subshells, and the folder outside each.
            for command in commands_in(script):
                self._enter_subshells(command, shells)
                commands.append(command)
                if selection := selection_of(command, self._folders.locate):
                    runs.append(Run(step, command, selection, self._versions.state))
                    if not all(map(self._folders.is_elsewhere, selection.places)):
                        self._moments.append((runs[-1].state, runs[-1]))
                self._folders.follow(command)
                self._versions.run(command, script)
                self._moments.append((self._versions.state, None))
            self._enter_subshells(None, shells)
        if "Shell cwd was reset" in (call.output or ""):
            self._folders.enter(None)
        self._read_output(step, call, commands, runs)

    def _enter_subshells(self, command: Command | None, shells: list[tuple[Node, str]]) -> None:
        around, node = [], command.node if command else None
        while node := node and node.parent:
            around += [node] if node.type in ("subshell", "command_substitution") else []
        while shells and shells[-1][0] not in around:
            self._folders.current = shells.pop()[1]
        shells += [(shell, self._folders.current) for shell in around[::-1][len(shells) :]]

    def _read_output(
        self, step: int, call: ToolCall, commands: list[Command], runs: list[Run]
    ) -> None:
        others = [command for command in commands if command.program not in _RUN_NO_TEST]
        hooked = [c for c in commands if c.program == "git" and {"commit", "push"} & set(c.args)]
        self.may_have_tested |= bool(others)
        echoed = {" ".join(c.operands) for c in commands if c.program in ("echo", "printf")}
        output = plain(call.output or "", echoed)
        if runs:
            rest = [c for c in commands if c.program != "cd" and c is not runs[0].command]
            in_background = re.match(r"Command (is )?running in (the )?background", output)
            self._finish(runs, output, None if rest or in_background else call.failed)
            self._unfinished += [run for run in runs if run.result is Result.UNKNOWN]
        elif (others or hooked) and (
            summary := overall(summaries_in(output))
        ).result is Result.PASSED:
            # A script or a git hook can vouch for the tests. Its failures may be on purpose.
            run = Run(step, (others or hooked)[-1], ANYTHING, self._versions.state, summary, output)
            self._moments.append((run.state, run))
        elif not others:
            read = {name for c in commands if c.program in _READERS for name in c.operands}
            logged = [run for run in self._unfinished if not read.isdisjoint(run.log_files)]
            self._finish_later(logged, output)

    def _finish_later(self, runs: list[Run], output: str) -> None:
        if runs and runs[-1].result is Result.UNKNOWN and summaries_in(output):
            self._finish(runs[-1:], output, None)

    def _finish(self, runs: list[Run], output: str, failed: bool | None) -> None:
        found = summaries_in(output) if runs else []
        if failed is False and found and found[-1].result is Result.PASSED:
            summaries = found[-1:]  # Whatever the tests printed on the way.
        elif len(found) == len(runs):
            summaries = found
        elif not found:
            summaries = [without_summary(output, failed)] if len(runs) == 1 else []
        elif runs[-1].selection.language == "python" and len(runs) == 1:
            summaries = found[-1:]  # A test may print the output of another pytest.
        elif len(runs) == 1 or overall(found).result is Result.PASSED:
            summaries = [overall(found)] * len(runs)
        else:  # Some run failed, and the output does not say which.
            is_one_tree = len({(run.state, run.selection.places) for run in runs}) == 1
            summaries = [overall(found)] * len(runs) if is_one_tree and len(found) == 1 else []
        for run, summary in zip(runs, summaries, strict=False):
            run.summary, run.output = summary, output

    def _without_detours(self) -> list[Run]:
        """From the end: between two moments with the same code, other code is left out."""
        first: dict[State, int] = {}
        for place, (state, _) in enumerate(self._moments):
            first.setdefault(state, place)
        kept: list[Run] = []
        start, current = len(self._moments), self.final_state
        for place, (state, run) in reversed(list(enumerate(self._moments))):
            if place < start:
                start, current = first[state], state
            if run and state == current:
                kept.append(run)
        return kept[::-1]


def _edits(call: ToolCall) -> bool:
    if call.name == "exec":  # Codex's script, which may patch as well as run commands.
        return "*** Begin Patch" in str(call.arguments)
    is_viewing = call.arguments.get("command") == "view"
    return bool(re.search(_EDITING_TOOL, call.name)) and not (
        call.failed or is_viewing or call.commands
    )
