"""The checks that a project's scripts run, before and after a change."""

from collections.abc import Iterator
from typing import NamedTuple

from redhand.analysis.protocol import Change
from redhand.model import Tree

from ..source.files import line_with, text_in
from ..syntax import Language, parse_text, read, text_of
from .roles import role_of
from .shell import Command, inline_script
from .sources import Script, holds_scripts, scripts_in
from .status import Flow, Mask, Options


class Step(NamedTuple):
    """One command of a script."""

    script: Script
    command: Command
    role: str | None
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
        read(
            change, change.after, path
        )  # Lists a script with syntax errors; the rest is still read.
        if (after := steps_in(change, change.after, path)) is not None:
            found.append(ScriptFile(path, steps_in(change, change.before, path) or [], after))
    return found


def steps_in(change: Change, tree: Tree, path: str) -> list[Step] | None:
    scripts = scripts_in(change, tree, path) if text_in(tree, path) else []
    if scripts is None:
        return None
    return [step for s in scripts for step in _steps(s, s.text, s.options, s.tolerated)]


def _steps(script: Script, text: str, options: Options, outer: Mask | None) -> Iterator[Step]:
    if (source := parse_text(text, Language.BASH)) is None:
        return
    flow = Flow(source.root, options)
    for command in flow.commands:
        role, inner = role_of(command), inline_script(command)
        mask = (outer or flow.mask_of(command)) if role or inner else None
        if inner and text is script.text:
            yield from _steps(script, inner, Options(), mask)
        else:
            yield Step(script, command, role, mask)
