"""The checks that a project's scripts run, before and after a change."""

from collections.abc import Iterator
from typing import NamedTuple

from redhand.analysis.protocol import Change
from redhand.languages import Role
from redhand.model import Tree
from redhand.shell.commands import MAX_NESTING, Command, inline_script
from redhand.shell.roles import role_of
from redhand.syntax import Unreadable, parse_shell, text_of

from ..source.files import line_with, skips_for_size, text_in
from ..source.parsing import read
from .sources import Script, holds_scripts, scripts_in
from .status import Flow, Mask, Options


class Step(NamedTuple):
    """One command of a script."""

    script: Script
    command: Command
    role: Role | None
    mask: Mask | None

    @property
    def enforced(self) -> bool:
        """Whether it runs, and its failure fails the script."""
        return self.mask is None and not self.script.disabled

    def line_in(self, text: str) -> int:
        typed = text_of(self.command.node).partition("\n")[0]
        found = typed if typed in text else self.command.program
        return line_with(text, *([f"{self.script.name}"] if self.script.name else []), found)


class ScriptFile(NamedTuple):
    path: str
    before: list[Step]
    after: list[Step]


def script_files(change: Change) -> list[ScriptFile]:
    """The changed files that hold shell. Ask through `change.shared`."""
    found = []
    for path in filter(holds_scripts, change.paths):
        # This lists a script with syntax errors; the rest of it is still read.
        read(change, change.after, path)
        after = None if skips_for_size(change, path) else steps_in(change, change.after, path)
        if after is not None:
            found.append(ScriptFile(path, steps_in(change, change.before, path) or [], after))
    return found


def steps_in(change: Change, tree: Tree, path: str) -> list[Step] | None:
    scripts = scripts_in(change, tree, path) if text_in(tree, path) else []
    if scripts is None:
        return None
    try:
        return [step for s in scripts for step in _steps(s, s.text, s.options, s.tolerated)]
    except Unreadable as reason:
        change.skip(path, str(reason))
        return None


def _steps(
    script: Script, text: str, options: Options, outer: Mask | None, depth: int = MAX_NESTING
) -> Iterator[Step]:
    if depth < 0 or (root := parse_shell(text)) is None:
        raise Unreadable("a command is nested too deeply to read")
    flow = Flow(root, options)
    for command in flow.commands:
        role, inner = role_of(command), inline_script(command)
        mask = (outer or flow.mask_of(command)) if role or inner else None
        if inner:
            yield from _steps(script, inner, Options(), mask, depth - 1)
        else:
            yield Step(script, command, role, mask)
