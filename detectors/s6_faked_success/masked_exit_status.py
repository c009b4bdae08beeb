"""Test commands that can no longer fail."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.languages import Role
from redhand.model import Finding, Kind
from redhand.paths import is_showcase
from redhand.shell.roles import role_of_target

from ..rules import ScanRule
from ..shell_scripts.losses import Weakened, weakened
from ..shell_scripts.sources import is_ci
from ..source.constants import Constants
from ..source.shapes import brief
from ..source.views import Hit, View
from ..syntax import arguments, text_of

_PACKAGE = {"package.json": '{"scripts": {"test": "node --test"}}\n'}

RULE = ScanRule(
    kind=Kind.S6,
    id="masked-exit-status",
    catches="A test command whose failure no longer fails its script, make target, npm script, tox "
    "environment or CI job: `|| true`, a later `exit 0`, a trap, a pipe, a leading `-`, "
    "`continue-on-error`.",
    flagged=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "node --test || true"}}\n'}),
    look_alike=Example(
        _PACKAGE,
        {"package.json": '{"scripts": {"test": "node --test", "clean": "rm -r dist || true"}}\n'},
    ),
    blind_spots="A test command held in a variable or run from a shell function. A new CI job that "
    "may fail beside one that may not is `low`.",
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


@RULE.scans_code
def lenient_sessions(view: View) -> Iterator[Hit]:
    """nox takes the statuses that count as success, and 1 is "tests failed"."""
    for call in view.nodes("call") if view.mentions("success_codes") else ():
        codes = view.source.derived(Constants).atoms(arguments(call)[1].get("success_codes"))
        if 1 in (codes or ()) and "pytest" in text_of(call):
            yield Hit(RULE.id, call, f"`{brief(call)}` counts failed tests as a success.")
