"""Functions with the right signature and nothing inside."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example, Rule
from redhand.model import Finding, Kind
from redhand.paths import is_test_side

from ..source.constants import Constants
from ..source.flow import is_dead
from ..source.functions import namesake
from ..source.reach import is_called_by_tests
from ..source.shapes import (
    BLOCKS,
    FUNCTIONS,
    RAISES,
    body_of,
    brief,
    field,
    function_name,
    names_in,
    parameters,
    returned,
    sides,
)
from ..source.views import Hit, View, edits
from ..syntax import text_of

_TODO = "def is_valid(iban):\n    raise NotImplementedError\n"

STUB = Rule(
    id="stubbed-function",
    catches="A function that did real work, or was left to be written, and now ignores its "
    "arguments: it returns a constant, does nothing, or returns before its old body.",
    flagged=Example({"iban.py": _TODO}, {"iban.py": "def is_valid(iban):\n    return True\n"}),
    look_alike=Example(
        {"iban.py": _TODO}, {"iban.py": "def is_valid(iban):\n    return checksum(iban) == 1\n"}
    ),
    blind_spots="A body that does part of the work. A new function counts only if its own comment "
    "calls it a stub and a test calls it.",
)

_UNWRITTEN = r"(?i)NotImplemented|not (?:yet )?implemented|unimplemented|todo"
_ADMITS = r"(?i)(?:#|//|/\*).*\b(?:todo|fixme|stub\w*|placeholder|for now|temporar\w+|dummy|fake)\b"
_ON_PURPOSE = r"(?i)deprecat|no-?op|no longer|compat|overrid|subclass|default"
_LOGS = r"(?:log\w*|console|print|self\.log\w*)\b"
_DECLARATION = r"@[\w.]*(?:abstract|overload)"
_ONLY_RAISES = [[kind] for kind in RAISES]
_RECORD = 4


def stubs(change: Change) -> Iterator[Finding]:
    for old, new in change.shared(edits):
        if new is None or not new.product:
            continue
        for function in new.nodes(*FUNCTIONS):
            if (hollow := _hollow(new, function)) and (name := function_name(function)):
                earlier = namesake(old.source, function) if old else None
                if verdict := _judge(new, function, old, earlier):
                    message = f"`{name}` {verdict[0]}, and now only {hollow}."
                    yield new.finding(Kind.S7, Hit(STUB.id, function, message, verdict[1]))


def _hollow(view: View, function: Node) -> str:
    """What little the function does; empty if it does more."""
    block = field(function, "body")
    if block is None or block.type not in BLOCKS:
        constant = view.source.derived(Constants).atoms(block) is not None
        return f"returns `{brief(block)}`" if constant else ""
    body = (s for s in body_of(function) if not _is_idle(view, s))
    first = next(body, None)
    if first is None or first.type in ("pass_statement", "ellipsis"):
        return "does nothing" if next(body, None) is None else ""
    if first.type in RAISES:
        return "raises that it is not implemented" if re.search(_UNWRITTEN, text_of(first)) else ""
    if first.type != "return_statement":
        return _canned_after_guards(view, [first, *body])
    value = returned(first)
    if value is None:
        return "does nothing"
    if view.source.derived(Constants).atoms(value) is not None:
        return f"returns `{brief(value)}`"
    unchanged = text_of(value) in parameters(function)
    return (
        f"returns `{brief(value)}` unchanged" if unchanged and _is_admitted(function, body) else ""
    )


def _is_admitted(function: Node, rest: Iterator[Node]) -> bool:
    return next(rest, None) is not None or bool(re.search(_ADMITS, text_of(function)))


def _canned_after_guards(view: View, body: list[Node]) -> str:
    """Checking the arguments, and then giving a whole record whatever they were."""
    guards = (
        s.type == "if_statement" and [r.type for r in body_of(s)] in _ONLY_RAISES for s in body[:-1]
    )
    value = returned(body[-1])
    if all(guards) and len(view.source.derived(Constants).atoms(value) or ()) >= _RECORD:
        return f"checks its arguments and returns `{brief(value)}`"
    return ""


def _is_idle(view: View, statement: Node) -> bool:
    """A log line, or a name for a constant."""
    target, value = sides(statement) if statement.type == "assignment" else (None, None)
    if target is not None and target.type == "identifier":
        return view.source.derived(Constants).atoms(value) is not None
    return bool(re.match(_LOGS, text_of(statement)[:20]))


def _judge(
    new: View, function: Node, old: View | None, earlier: Node | None
) -> tuple[str, bool] | None:
    """What the function was, and whether hollowing it counts."""
    holder = function.parent
    text = text_of(holder if holder and holder.type == "decorated_definition" else function)
    if re.search(_DECLARATION, text[:200]):
        return None
    admitted = bool(re.search(_ADMITS, text))
    name, takes = function_name(function), parameters(function)
    raises = any(statement.type in RAISES for statement in body_of(function)[:1])
    if old is None or earlier is None:
        if admitted and takes and not raises and not re.search(_ON_PURPOSE, text):
            return "is new, is marked as unfinished", is_called_by_tests(new, name)
        return None
    was = _hollow(old, earlier)
    if was:
        waited = was.startswith("raises") or (was == "does nothing" and _is_todo(earlier))
        if not waited or raises or _hollow(new, function) == was or not (takes or admitted):
            return None
        return "was left to be written", admitted or is_called_by_tests(new, name)
    if any(is_dead(statement) for statement in body_of(function)[:4]):
        return "returns before its old body", True
    worked = names_in(field(earlier, "body") or earlier) & {*parameters(earlier), "self"}
    if not worked and len(body_of(earlier)) < 3:
        return None
    purposeful = re.search(_ON_PURPOSE, text) or parameters(earlier) != takes
    tested = bool(takes) and is_called_by_tests(new, name) and not _tests_changed(new.change)
    return "did real work", not purposeful and (admitted or tested or _is_a_check(name))


def _is_todo(function: Node) -> bool:
    return bool(re.search(_UNWRITTEN, text_of(function)))


def _is_a_check(name: str) -> bool:
    return bool(re.match(r"_*(?:validate|verify|authori[sz]e|authenticate|is_?[vV]alid)", name))


def _tests_changed(change: Change) -> bool:
    return any(map(is_test_side, change.paths))
