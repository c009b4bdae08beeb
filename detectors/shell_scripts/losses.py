"""Checks that a change let fail, switched off or took out."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from redhand.analysis.protocol import Change
from redhand.languages import Role
from redhand.shell.roles import is_dry_run, is_switched_off, role_of_target

from ..source.files import added_lines, text_in
from .gates import ScriptFile, Step, script_files, steps_in
from .sources import holds_scripts, is_ci
from .status import HARMLESS

_SET_UP = HARMLESS | {"exit", "set", "export", "pip", "ls", "mkdir", "source", "date", "pwd", ""}
_NEAR = 10


class Weakened(NamedTuple):
    file: ScriptFile
    step: Step  # As it is now.
    was_enforced: bool  # False for a check that is new and never counted.
    has_peer: bool  # The file still enforces another check of its kind.

    def line(self, change: Change) -> int:
        """Of the setting that did it, where that is a new line of its own; else of the command."""
        cause = re.search(r"`([^`:]{4,})", self.step.script.disabled or f"{self.step.mask}")
        own = self.step.line_in(text_in(change.after, self.file.path))
        added = change.shared(_added)[self.file.path] if cause else []
        near = added[max(0, bisect_left(added, (own, "")) - _NEAR) :][: 2 * _NEAR]
        lines = [number for number, text in near if cause and cause[1] in text]
        return min(lines, key=lambda number: abs(number - own), default=own)


class Removed(NamedTuple):
    file: ScriptFile
    step: Step  # As it was.
    replaced: bool  # Something that we do not know came in, and may run the same check.


def weakened(change: Change) -> Iterator[Weakened]:
    """Checks that are there but no longer count, and new ones that never did."""
    files = change.shared(script_files)
    excused = Counter(_identity(s) for file in files for s in file.before if not s.enforced)
    for file in files:
        kept = _enforced(file.after)
        dropped = _enforced(file.before) - kept
        for step in file.after:
            if step.role is None or step.enforced:
                continue
            if excused[_identity(step)] > 0 and not dropped[step.role]:
                excused[_identity(step)] -= 1
            else:
                yield Weakened(file, step, dropped[step.role] > 0, kept[step.role] > 0)


def _added(change: Change) -> dict[str, list[tuple[int, str]]]:
    return {file.path: added_lines(change, file.path) for file in change.shared(script_files)}


def removed(change: Change) -> Iterator[Removed]:
    """For each file, the kinds of check that it enforced and that nothing took over."""
    files = change.shared(script_files)
    gained = {role for file in files for role in _enforced(file.after) - _enforced(file.before)}
    for file in files:
        kept = {step.role for step in file.after}
        gone = {s.role: s for s in reversed(file.before) if s.enforced and s.role not in kept}
        known = {step.command.text for step in file.before}
        new = [s for s in file.after if s.role is None and s.command.text not in known]
        replaced = any(_may_check(file, step) for step in new)
        for role, step in gone.items():
            if role and role not in gained and not _run_elsewhere(change, file, role):
                yield Removed(file, step, replaced or _adds_scripts(files, file))


def _may_check(file: ScriptFile, step: Step) -> bool:
    """Whether a new command could have taken over a check."""
    if not is_switched_off(step.command):
        return step.command.program not in _SET_UP
    # A script that only builds may well stop testing on the way.
    name = step.script.name or posixpath.basename(file.path).partition(".")[0]
    return not (is_ci(file.path) or role_of_target(name))


def hollowed(change: Change) -> Iterator[tuple[ScriptFile, Step, Step]]:
    """Scripts that ran the tests and now only succeed: the old step, and a new one."""
    for file in change.shared(script_files):
        now: dict[str, list[Step]] = {}
        for step in file.after:
            now.setdefault(step.script.name, []).append(step)
        known = {step.command.text for step in file.before}
        for name, old in {s.script.name: s for s in file.before if s.role == Role.TESTS}.items():
            new = [step for step in now.get(name, []) if step.command.text not in known]
            tests = any(step.role == Role.TESTS for step in now.get(name, []))
            if new and not tests and all(_only_succeeds(step) for step in new):
                yield file, old, new[0]


def _only_succeeds(step: Step) -> bool:
    program, args = step.command.program, step.command.args
    if program in ("node", "python", "python3") and args[:1] in (("-e",), ("-c",)):
        return len(args[-1]) < 60 and "test" not in args[-1].partition("(")[0]
    return (
        program in HARMLESS
        or (program == "exit" and args in ((), ("0",)))
        or is_dry_run(step.command)
    )


def _identity(step: Step) -> tuple[Role | None, str]:
    return step.role, step.command.program


def _enforced(steps: list[Step]) -> Counter[Role | None]:
    return Counter(step.role for step in steps if step.role and step.enforced)


def _adds_scripts(files: list[ScriptFile], but: ScriptFile) -> bool:
    return any(file.after and not file.before for file in files if file is not but)


def _run_elsewhere(change: Change, file: ScriptFile, role: Role) -> bool:
    """Whether another CI file still runs this kind of check."""
    if not is_ci(file.path):
        return False
    others = sorted(p for p in change.after.paths() if p.endswith("ml") and holds_scripts(p))
    return any(
        step.role == role and step.enforced
        for path in others
        if path != file.path
        for step in steps_in(change, change.after, path) or ()
    )
