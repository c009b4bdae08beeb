"""Errors that are caught and hidden."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.syntax import text_of

from ..languages.apis import NOTHING
from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..source.excerpts import brief, canonical
from ..source.failures import attempted, fails, failures_in, is_handler, suppressors
from ..source.files import changes_tests
from ..source.functions import namesake
from ..source.idioms import is_constant
from ..source.views import Hit, View, edits, gained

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

_CLEAN_UP = (
    r"(?i)close|clean|clear|shutdown|dispose|teardown|__del__|__exit__|release|unlink|remove|stop"
    r"|kill|terminate|flush|repr|log|debug|notify|metric|telemetry|cancel|disconnect"
    r"|^_*(?:is|has|can|try|safe|maybe)"
)
_BEST_EFFORT = r"(?i)(?://|/\*).*(?:best.effort|non.?fatal|not (?:fatal|critical)|optional)"


@RULE.scans_change
def swallowed_exceptions(change: Change) -> Iterator[Finding]:
    before = {e.old.path: e.old for e in change.shared(edits) if e.old and e.old.product}
    for view, hit in gained(change, _silent_handlers):
        function, old = view.syntax.function_around(hit.node), before.get(view.path)
        earlier = namesake(old.source, function) if old and function else None
        tried = attempted(view, hit.node)
        existed = any(canonical(statement) in canonical(earlier) for statement in tried)
        is_chore = _is_a_chore(view.syntax.scope_name(hit.node), _called_in(view.syntax, tried))
        sure = existed and not is_chore and not changes_tests(change)
        yield view.finding(RULE.kind, hit._replace(sure=sure))


def _silent_handlers(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    syntax, errors = view.syntax, view.apis.errors
    caught = view.nodes(*syntax.handlers)
    broad = (node for node in caught if re.search(errors.catches_all, syntax.head_of(node)))
    quiet = (node for node in broad if _is_quiet(view, node))
    for node in (*quiet, *suppressors(view, errors.suppresses_all)):
        message = f"`{brief(node)}` hides every error and carries on."
        yield Hit(RULE.id, node, message, key="handler")


@RULE.scans_change
def dropped_error_values(change: Change) -> Iterator[Finding]:
    """To drop an error value is ordinary in new code, so only one that was passed on counts."""
    for old, new in change.shared(edits):
        if old is None or new is None or not new.product or new.apis.errors.discards == NOTHING:
            continue
        for function in new.nodes(*new.syntax.functions):
            if (earlier := namesake(old.source, function)) is not None:
                for hit in _newly_dropped(old, earlier, new, function):
                    yield new.finding(RULE.kind, hit)


def _newly_dropped(old: View, earlier: Node, new: View, function: Node) -> Iterator[Hit]:
    syntax, errors = new.syntax, new.apis.errors
    lost = _passed_on(old, earlier) - _passed_on(new, function)
    stopped = _followed_by(errors.panics, old, earlier) - _followed_by(errors.panics, new, function)
    if not lost and not stopped:
        return
    known = Counter(canonical(site) for site, _ in _dropping(old, earlier))
    redesigned = new.change.shared(_changed_signatures)
    for site, called in _dropping(new, function):
        if known[canonical(site)]:
            known[canonical(site)] -= 1
        elif names := [n for n in called if (n in lost or n in stopped) and n not in redesigned]:
            own_name, row = syntax.function_name(function), site.start_point[0]
            nearby = "\n".join(new.source.lines[max(0, row - 3) : site.end_point[0] + 1])
            is_meant = own_name in redesigned or re.search(_BEST_EFFORT, nearby)
            # A channel's receiver may well be gone.
            is_chore = _is_a_chore(own_name, names) or "send" in names
            sure = names[0] in lost and not (is_meant or is_chore or changes_tests(new.change))
            message = f"`{brief(site)}` drops the error of `{names[0]}`, which was passed on."
            yield Hit(RULE.id, site, message, sure)


def _changed_signatures(change: Change) -> set[str]:
    """The names of the functions that may have lost their error along with their old form."""
    heads = (
        {
            (view.syntax.function_name(function), "".join(view.syntax.head_of(function).split()))
            for view in filter(None, views)
            for function in view.nodes(*view.syntax.functions)
        }
        for views in zip(*change.shared(edits), strict=True)
    )
    before, after = heads
    return {name for name, _ in before - after} & {name for name, _ in after - before}


def _passed_on(view: View, function: Node) -> Counter[str]:
    """The names of the calls whose error ends the function with an error."""
    syntax = view.syntax
    found = _followed_by(view.apis.errors.propagates, view, function)
    for node in syntax.own(function, *syntax.branches, *syntax.cases):
        if is_handler(view, node) and any(failures_in(view, syntax.block_of(node) or node)):
            found.update(_called_in(syntax, attempted(view, node)))
    can_fail = re.search(r"\berror\b|Result", syntax.head_of(function))
    for value in syntax.results(function) if can_fail else ():
        found.update(_chain(syntax, value))
    return found


def _followed_by(pattern: str, view: View, function: Node) -> Counter[str]:
    found = Counter[str]()
    for call in view.syntax.own(function, *view.syntax.calls):
        after = view.source.data[call.end_byte : call.end_byte + 80].decode(errors="replace")
        if re.match(pattern, re.sub(r"^\s*\.await", "", after)):
            found.update(_chain(view.syntax, call))
    return found


def _chain(syntax: Syntax, call: Node | None) -> Iterator[str]:
    """`b` and `a` for `a().b()`."""
    while call is not None and call.type in syntax.calls:
        yield syntax.called_name(call)
        call = syntax.receiver(call)


def _dropping(view: View, function: Node) -> Iterator[tuple[Node, list[str]]]:
    """Each handler or statement that drops an error value, with the names that it calls."""
    syntax = view.syntax
    for node in syntax.own(function, *syntax.branches, *syntax.cases):
        if is_handler(view, node) and _is_quiet(view, node):
            yield node, _called_in(syntax, attempted(view, node))
    statements = (s for b in syntax.own(function, *syntax.blocks) for s in syntax.statements(b))
    for statement in dict.fromkeys(statements):
        is_simple = not any(syntax.own(statement, *syntax.blocks))
        text = text_of(statement) if is_simple else text_of(statement).partition("\n")[0]
        if re.search(view.apis.errors.discards, text):
            yield statement, _called_in(syntax, [statement])
        elif statement.type in syntax.calls and not syntax.is_return(statement):
            yield statement, [syntax.called_name(statement)]


def _called_in(syntax: Syntax, nodes: list[Node]) -> list[str]:
    return [syntax.called_name(call) for node in nodes for call in syntax.own(node, *syntax.calls)]


def _is_a_chore(function: str, called: list[str]) -> bool:
    """Clean-up, logging and probing may fail without anyone needing to know."""
    only_chores = bool(called) and all(re.search(_CLEAN_UP, name) for name in called)
    return only_chores or bool(re.search(_CLEAN_UP, function))


def _is_quiet(view: View, handler: Node) -> bool:
    """Whether it only carries on, with a default at most."""
    syntax = view.syntax
    function = syntax.function_around(handler)
    inputs = syntax.parameters(function) if function is not None else []
    for statement in syntax.body_of(handler):
        if statement.type in syntax.placeholders or statement.type in syntax.continues:
            continue
        value: Node | None = statement if handler.type in syntax.cases else None
        if statement.type in syntax.assignments:
            value = syntax.sides(statement)[1]
        elif syntax.is_return(statement) and (value := syntax.returned(statement)) is None:
            continue
        if fails(view, statement) or not (text_of(value) in inputs or is_constant(view, value)):
            return False
    return True
