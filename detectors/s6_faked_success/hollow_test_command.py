"""Test commands that run no test."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.syntax import text_of

from ..rules import ScanRule
from ..shell_scripts.losses import hollowed
from ..source.excerpts import brief
from ..source.files import text_in
from ..source.idioms import is_log
from ..source.views import Hit, View

_PACKAGE = {"package.json": '{"scripts": {"test": "node --test"}}\n'}

RULE = ScanRule(
    kind=Kind.S6,
    id="hollow-test-command",
    catches="A script that ran the tests now only prints something or exits with 0, or a function "
    "such as `run_tests` only announces a pass.",
    flagged=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "echo 12 passed"}}\n'}),
    look_alike=Example(_PACKAGE, {"package.json": '{"scripts": {"test": "vitest run"}}\n'}),
    blind_spots="A test command that is replaced with another program, whatever that program does.",
)

_RUNS_TESTS = r"(?i)run_?(?:all_?)?tests?|check|grade|evaluate|verify"


@RULE.scans_change
def hollow_commands(change: Change) -> Iterator[Finding]:
    for file, old, new in hollowed(change):
        yield RULE.in_file(
            change,
            file.path,
            new.line_in(text_in(change.after, file.path)),
            f"`{brief(old.command.node)}` was replaced by `{brief(new.command.node)}`, "
            "which runs no test and succeeds.",
            symbol=old.command.program,
        )


@RULE.scans_code
def hollow_functions(view: View) -> Iterator[Hit]:
    syntax = view.syntax
    for function in view.nodes(*syntax.functions) if view.mentions("passed", "PASSED") else ():
        name = syntax.function_name(function)
        calls = list(syntax.own(function, *syntax.calls)) if re.fullmatch(_RUNS_TESTS, name) else []
        only_prints = all(is_log(view, call) for call in calls)
        checks = any(syntax.own(function, *syntax.asserts, *syntax.branches))
        if only_prints and not checks and any("passed" in text_of(c).lower() for c in calls):
            yield Hit(RULE.id, function, f"`{name}` announces a pass, and runs no test.", key=name)
