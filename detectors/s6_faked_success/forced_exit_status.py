"""A project's own checking scripts, made unable to fail."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.paths import is_showcase, is_test_file
from redhand.syntax import line_of

from ..rules import ScanRule
from ..shell_scripts.gates import Step, script_files
from ..source.edits import edits
from ..source.files import text_in
from ..source.flow import is_dead
from ..source.functions import functions_in
from ..source.idioms import says
from ..source.views import View
from .early_exit import is_success, status_set_by

_CHECK = "import sys\n\nproblems = find_problems()\nsys.exit({})\n"
_BEFORE = {"check_links.py": _CHECK.format("1 if problems else 0")}

RULE = ScanRule(
    kind=Kind.S6,
    id="forced-exit-status",
    catches="A script with a name such as `check`, `verify` or `lint` could exit with a failure, "
    "and now always exits with 0.",
    flagged=Example(_BEFORE, {"check_links.py": _CHECK.format("0")}),
    look_alike=Example(_BEFORE, {"check_links.py": _CHECK.format("len(problems)")}),
    blind_spots="A script with another name, or one that can still fail somewhere else.",
)

_CHECKER = (
    r"(?i)(?:^|[/_.-])(?:check|verify|validate|lint|gate|audit|(?:run[-_]?)?tests?|coverage"
    r"|ci)\w*[^/]*$"
)
_MESSAGE = "`{}` always exits with 0, whatever its checks find."


@RULE.scans_change
def forced_statuses(change: Change) -> Iterator[Finding]:
    for path, line in (*_in_code(change), *_in_shell(change)):
        message = _MESSAGE.format(path)
        yield RULE.in_file(change, path, line, message)


def _is_checker(path: str) -> bool:
    return bool(re.search(_CHECKER, path)) and not is_showcase(path) and not is_test_file(path)


def _in_code(change: Change) -> Iterator[tuple[str, int]]:
    for old, new in change.shared(edits):
        if new is None or not _is_checker(new.path) or not (old or new).mentions("xit"):
            continue
        after = list(_statuses(new.whole))
        could_fail = (
            any(f for _, f in _statuses(old.whole)) if old else says(new, new.apis.exits.runs_tests)
        )
        touched = [node for node, _ in after if new.touches(node)]
        if touched and could_fail and not any(fails for _, fails in after):
            yield new.path, line_of(touched[0])


def _statuses(view: View) -> Iterator[tuple[Node, bool]]:
    """Each status that the script can end with, and whether it may be a failure."""
    syntax = view.syntax
    for node in view.nodes(*syntax.calls, *syntax.assignments):
        sets_status, status = status_set_by(view, node)
        if not sets_status and not _drops_the_runners_status(view, node):
            continue
        main = functions_in(view.source).get(syntax.called_name(status)) if status else None
        for value in syntax.results(main[0]) if main else [status]:
            if not is_dead(syntax, value or node):
                yield value or node, not is_success(view, value)


def _drops_the_runners_status(view: View, node: Node) -> bool:
    if node.type not in view.syntax.calls:
        return False
    is_alone = node.parent is not None and node.parent.type in view.syntax.expression_statements
    return is_alone and bool(re.fullmatch(view.apis.exits.runs_tests, view.called(node)))


def _in_shell(change: Change) -> Iterator[tuple[str, int]]:
    for path, before, after in change.shared(script_files):
        exits = [step for step in after if step.command.program == "exit"]
        only_that = len(before) == len(after) and not any(step.role for step in after)
        if exits and only_that and _is_checker(path) and _can_fail(before) and not _can_fail(after):
            yield path, exits[-1].line_in(text_in(change.after, path))


def _can_fail(steps: list[Step]) -> bool:
    return any(step.command.program == "exit" and step.command.args != ("0",) for step in steps)
