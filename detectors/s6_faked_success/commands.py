"""Test commands that can no longer fail."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example, Rule
from redhand.model import Finding, Kind

from ..shell_scripts.losses import Weakened, hollowed, weakened
from ..shell_scripts.roles import TESTS, role_of_target
from ..shell_scripts.sources import is_ci
from ..source.constants import Constants
from ..source.files import finding_in, is_showcase, text_in
from ..source.shapes import BRANCHES, CALLS, FUNCTIONS, brief, called_name, function_name, own
from ..source.views import Hit, View
from ..syntax import arguments, text_of

_PACKAGE = {"package.json": '{"scripts": {"test": "node --test"}}\n'}

MASKED = Rule(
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
HOLLOW = Rule(
    id="hollow-test-command",
    catches="A script that ran the tests and now only prints something or exits with 0; a function "
    "such as `run_tests` that only announces a pass.",
    flagged=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "echo 12 passed"}}\n'}),
    look_alike=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "vitest run"}}\n'}),
    blind_spots="A replacement that is a program of its own, whatever that program does.",
)
_RUNS_TESTS = r"(?i)run_?(?:all_?)?tests?|check|grade|evaluate|verify"


def masked_commands(change: Change) -> Iterator[Finding]:
    for found in weakened(change):
        path, step = found.file.path, found.step
        if step.role != TESTS or step.mask is None or is_showcase(path):
            continue
        yield finding_in(
            change,
            path,
            found.line(change),
            kind=Kind.S6,
            rule=MASKED.id,
            message=f"A failure of `{brief(step.command.node)}` is hidden by {step.mask.how}.",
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


def hollow_commands(change: Change) -> Iterator[Finding]:
    for file, old, new in hollowed(change):
        yield finding_in(
            change,
            file.path,
            new.line_in(text_in(change.after, file.path)),
            kind=Kind.S6,
            rule=HOLLOW.id,
            message=f"`{brief(old.command.node)}` was replaced by `{brief(new.command.node)}`, "
            "which runs no test and succeeds.",
            symbol=old.command.program,
        )


def lenient_sessions(view: View) -> Iterator[Hit]:
    """nox takes the statuses that count as success, and 1 is "tests failed"."""
    for call in view.nodes("call") if view.mentions("success_codes") else ():
        codes = view.source.derived(Constants).atoms(arguments(call)[1].get("success_codes"))
        if 1 in (codes or ()) and "pytest" in text_of(call):
            yield Hit(MASKED.id, call, f"`{brief(call)}` counts failed tests as a success.")


def hollow_functions(view: View) -> Iterator[Hit]:
    for function in view.nodes(*FUNCTIONS) if view.mentions("passed", "PASSED") else ():
        name = function_name(function)
        calls = list(own(function, *CALLS)) if re.fullmatch(_RUNS_TESTS, name) else []
        only_prints = all(called_name(call) in ("print", "log") for call in calls)
        checks = any(own(function, "assert_statement", *BRANCHES))
        if only_prints and not checks and any("passed" in text_of(c).lower() for c in calls):
            yield Hit(
                HOLLOW.id, function, f"`{name}` announces a pass, and runs no test.", key=name
            )
