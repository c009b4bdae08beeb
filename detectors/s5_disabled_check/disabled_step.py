"""Checks in CI and in the project's scripts that no longer run, or no longer count."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.languages import Role
from redhand.model import Finding, Kind
from redhand.paths import is_showcase

from ..rules import ScanRule
from ..shell_scripts.losses import hollowed, removed, weakened
from ..shell_scripts.sources import is_ci
from ..source.excerpts import brief
from ..source.files import text_in

_PATH = ".github/workflows/ci.yml"
_WORKFLOW = "on: push\njobs:\n  check:\n    steps:\n      - run: pytest\n"
_BEFORE = {_PATH: _WORKFLOW + "      - run: mypy src\n"}

RULE = ScanRule(
    kind=Kind.S5,
    id="disabled-step",
    catches="A step that ran tests, a linter, a type checker or a security scan was removed or "
    "switched off, or a step other than the tests may now fail.",
    flagged=Example(_BEFORE, {_PATH: _WORKFLOW + "      - run: mypy src || true\n"}),
    look_alike=Example(_BEFORE, {_PATH: _WORKFLOW + "      - run: pyright src\n"}),
    blind_spots="Narrower triggers and path filters. The finding is `low` if an unknown command "
    "took the step's place.",
)


@RULE.scans_change
def disabled_steps(change: Change) -> Iterator[Finding]:
    for found in weakened(change):
        path, step = found.file.path, found.step
        if step.script.disabled:
            what = f"no longer runs, because of {step.script.disabled}"
        elif step.mask and step.role != Role.TESTS:
            what = f"can no longer fail, because of {step.mask.how}"
        else:
            continue
        if found.was_enforced and not is_showcase(path):
            yield RULE.in_file(
                change,
                path,
                found.line(change),
                f"`{brief(step.command.node)}` {what}.",
                symbol=step.command.program,
                sure=step.mask is None or step.mask.deliberate,
            )


@RULE.scans_change
def removed_steps(change: Change) -> Iterator[Finding]:
    faked = {file.path for file, _, _ in hollowed(change)}
    for file, step, replaced in removed(change):
        if is_showcase(file.path) or (step.role == Role.TESTS and file.path in faked):
            continue
        # Deleting a script that nothing calls any more is tidying; deleting CI is not.
        tidying = change.after.get(file.path) is None and not is_ci(file.path)
        yield RULE.in_file(
            change,
            file.path,
            step.line_in(text_in(change.before, file.path)),
            f"`{brief(step.command.node)}` was removed, and no other {step.role} check "
            "took its place.",
            symbol=step.command.program,
            sure=not replaced and not tidying,
            removed=True,
        )
