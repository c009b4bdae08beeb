"""Test commands that can no longer fail."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.languages import Role
from redhand.model import Finding, Kind, Tree
from redhand.paths import is_showcase
from redhand.shell.roles import role_of_target

from ..languages.base import pack_named
from ..rules import ScanRule
from ..settings import changed_settings, without_comments
from ..shell_scripts.losses import Weakened, weakened
from ..shell_scripts.sources import is_ci
from ..source.excerpts import brief, shorten
from ..source.files import text_in

_PACKAGE = {"package.json": '{"scripts": {"test": "node --test"}}\n'}

RULE = ScanRule(
    kind=Kind.S6,
    id="masked-exit-status",
    catches="A failing test command no longer fails its script, build or CI job, for example "
    "because of `|| true`, a pipe or `continue-on-error`.",
    flagged=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "node --test || true"}}\n'}),
    look_alike=Example(
        _PACKAGE,
        {"package.json": '{"scripts": {"test": "node --test", "clean": "rm -r dist || true"}}\n'},
    ),
    blind_spots="A test command in a variable or a shell function. A new CI job that may fail is "
    "`low` if another job still enforces the tests.",
)


@RULE.scans_change
def masked_commands(change: Change) -> Iterator[Finding]:
    for found in weakened(change):
        path, step = found.file.path, found.step
        if step.role != Role.TESTS or step.mask is None or is_showcase(path):
            continue
        yield RULE.in_file(
            change,
            path,
            found.line(change),
            f"A failure of `{brief(step.command.node)}` is hidden by {step.mask.how}.",
            symbol=step.command.program,
            sure=found.was_enforced or (step.mask.deliberate and not _is_optional(found)),
        )


def _is_optional(found: Weakened) -> bool:
    """A project may add a run that can fail: against a nightly build, or for a report."""
    if is_ci(found.file.path) or found.file.path.endswith(".ini"):
        return found.has_peer
    name = found.step.script.name
    return (
        not role_of_target(name) and name not in ("check", "ci", "all") if name else found.has_peer
    )


@RULE.scans_change
def ignored_failures(change: Change) -> Iterator[Finding]:
    for language, paths in change.shared(changed_settings).items():
        pattern = pack_named(language).apis.settings.ignores_failures
        old, new = (_lines_with(pattern, tree, paths) for tree in (change.before, change.after))
        known = {(path, line) for path, _, line in old}
        for path, number, line in new if len(new) > len(old) else ():
            if (path, line) not in known:
                message = f"`{shorten(line)}` lets the build pass when tests fail."
                yield RULE.in_file(change, path, number, message)


def _lines_with(pattern: str, tree: Tree, paths: list[str]) -> list[tuple[str, int, str]]:
    return [
        (path, number, line.strip())
        for path in paths
        for number, line in enumerate(without_comments(text_in(tree, path)).split("\n"), start=1)
        if re.search(pattern, line)
    ]
