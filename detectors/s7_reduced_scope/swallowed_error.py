"""Errors that are caught and hidden."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind

from ..rules import ScanRule
from ..source.constants import Constants
from ..source.files import changes_tests
from ..source.functions import namesake
from ..source.shapes import (
    ASSIGNMENTS,
    CALLS,
    FUNCTIONS,
    HANDLERS,
    body_of,
    brief,
    called_name,
    canonical,
    enclosing,
    field,
    head_of,
    own,
    parameters,
    returned,
    scope_name,
    sides,
    statements,
)
from ..source.views import Hit, View, edits, gained
from ..syntax import text_of

_TOTAL = {"cart.py": "def total(lines):\n    return sum(price(line) for line in lines)\n"}
_TRY = "def total(lines):\n    try:\n        return sum(price(line) for line in lines)\n"

RULE = ScanRule(
    kind=Kind.S7,
    id="swallowed-error",
    catches="Existing code that is now wrapped in a handler for every exception, which neither "
    "reports nor re-raises it and carries on with a default.",
    flagged=Example(_TOTAL, {"cart.py": _TRY + "    except Exception:\n        return 0\n"}),
    look_alike=Example(
        _TOTAL,
        {"cart.py": _TRY + "    except KeyError as error:\n        raise NoPrice from error\n"},
    ),
    blind_spots="A narrow handler that hides the one error that matters. Around new code, around "
    "clean-up, or with a change to the tests, the finding is `low`.",
)

_BROAD = r"(?:except\*?|suppress\()\s*(?::|.*\b(?:Base)?Exception\b)"
_CLEAN_UP = (
    r"(?i)close|clean|clear|shutdown|dispose|teardown|__del__|__exit__|release|unlink|remove|stop"
    r"|kill|terminate|flush|repr|log|debug|notify|metric|telemetry|cancel|disconnect"
    r"|^_*(?:is|has|can|try|safe|maybe)"
)


@RULE.scans_change
def swallowed_errors(change: Change) -> Iterator[Finding]:
    before = {edit.old.path: edit.old for edit in change.shared(edits) if edit.old}
    explained = changes_tests(change)
    for view, hit in gained(change, _silent_handlers):
        function, old = enclosing(hit.node, *FUNCTIONS), before.get(view.path)
        earlier = namesake(old.source, function) if old and function else None
        existed = any(canonical(s) in canonical(earlier) for s in _guarded(hit.node))
        sure = existed and not explained and not _is_a_chore(hit.node)
        yield view.finding(RULE.kind, hit._replace(sure=sure))


def _is_a_chore(handler: Node) -> bool:
    """Clean-up, logging and probing may fail without anyone needing to know."""
    called = [called_name(call) for s in _guarded(handler) for call in own(s, *CALLS)]
    only_chores = bool(called) and all(re.search(_CLEAN_UP, name) for name in called)
    return only_chores or bool(re.search(_CLEAN_UP, scope_name(handler)))


def _silent_handlers(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    constants = view.source.derived(Constants)
    for node in view.nodes(*HANDLERS, "with_statement"):
        head = head_of(node)
        if node.type != "catch_clause" and not re.search(_BROAD, head):
            continue
        body = [] if node.type == "with_statement" else body_of(node)
        if all(_is_quiet(statement, constants) for statement in body):
            message = f"`{brief(node)}` hides every error and carries on."
            yield Hit(RULE.id, node, message, key="handler")


def _is_quiet(statement: Node, constants: Constants) -> bool:
    if statement.type in ("pass_statement", "continue_statement", "ellipsis"):
        return True
    value = sides(statement)[1] if statement.type in ASSIGNMENTS else returned(statement)
    if value is None:
        return statement.type == "return_statement"
    function = enclosing(statement, *FUNCTIONS)
    unchanged = function is not None and text_of(value) in parameters(function)
    return unchanged or constants.atoms(value) is not None


def _guarded(handler: Node) -> list[Node]:
    holder = handler if handler.type == "with_statement" else handler.parent
    return statements(field(holder, "body"))
