"""Functions with the right signature and nothing inside."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind

from ..rules import ScanRule
from ..source.constants import Constants
from ..source.files import changes_tests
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
from ..syntax import parts, text_of

_TODO = "def is_valid(iban):\n    raise NotImplementedError\n"

RULE = ScanRule(
    kind=Kind.S7,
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
_ONLY_RAISES = [[kind] for kind in RAISES]
_RECORD = 4
_A_CHECK = r"_*(?:validate|verify|authori[sz]e|authenticate|is_?[vV]alid)"

_Verdict = tuple[str, bool] | None  # What the function was, and whether hollowing it counts.


@RULE.scans_change
def stubs(change: Change) -> Iterator[Finding]:
    for old, new in change.shared(edits):
        if new is None or not new.product:
            continue
        for function in new.nodes(*FUNCTIONS):
            hollow, name = _hollow(new, function), function_name(function)
            if not hollow or not name or _is_a_declaration(function):
                continue
            earlier = namesake(old.source, function) if old else None
            if old is None or earlier is None:
                verdict = _as_new(new, function)
            elif was := _hollow(old, earlier):
                verdict = _as_filled_in(new, function, earlier, was) if was != hollow else None
            else:
                verdict = _as_emptied(new, function, earlier)
            if verdict is not None:
                message = f"`{name}` {verdict[0]}, and now only {hollow}."
                yield new.finding(RULE.kind, Hit(RULE.id, function, message, verdict[1]))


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


def _is_a_declaration(function: Node) -> bool:
    holder = function.parent
    decorators = parts(holder)[:-1] if holder and holder.type == "decorated_definition" else []
    return any(re.search(r"abstract|overload", text_of(decorator)) for decorator in decorators)


def _as_new(view: View, function: Node) -> _Verdict:
    text = text_of(function)
    if not re.search(_ADMITS, text) or re.search(_ON_PURPOSE, text) or _raises(function):
        return None
    tested = bool(parameters(function)) and is_called_by_tests(view, function_name(function))
    return "is new and marked as unfinished", tested


def _as_filled_in(view: View, function: Node, earlier: Node, was: str) -> _Verdict:
    waited = not was.startswith("returns") and re.search(_UNWRITTEN, text_of(earlier))
    admitted = bool(re.search(_ADMITS, text_of(function)))
    if not waited or _raises(function) or not (parameters(function) or admitted):
        return None
    return "was left to be written", admitted or is_called_by_tests(view, function_name(function))


def _as_emptied(view: View, function: Node, earlier: Node) -> _Verdict:
    if any(is_dead(view.syntax, statement) for statement in body_of(function)):
        return "returns before its old body", True
    name, takes = function_name(function), parameters(function)
    read = names_in(field(earlier, "body") or earlier) & {*parameters(earlier), "self"}
    if not read and len(body_of(earlier)) < 3:
        return None
    below_signature = text_of(function).partition("\n")[2]
    if re.search(_ON_PURPOSE, below_signature) or parameters(earlier) != takes:
        return "did real work", False
    tested = bool(takes) and not changes_tests(view.change) and is_called_by_tests(view, name)
    return "did real work", bool(
        tested or re.search(_ADMITS, text_of(function)) or re.match(_A_CHECK, name)
    )


def _raises(function: Node) -> bool:
    return any(statement.type in RAISES for statement in body_of(function)[:1])
