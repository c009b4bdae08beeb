"""Errors that are caught and hidden."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind

from ..languages.apis import NOTHING
from ..rules import ScanRule
from ..source.edits import Edit, each_edit, edits, finds_gains, gained
from ..source.excerpts import brief, canonical
from ..source.failures import (
    attempted,
    calls_in,
    is_quiet,
    suppressors,
)
from ..source.files import changes_tests
from ..source.functions import namesake
from ..source.views import Hit, View
from .error_values import Dropped, newly_dropped

_TOTAL = {"cart.py": "def total(lines):\n    return sum(price(line) for line in lines)\n"}
_TRY = "def total(lines):\n    try:\n        return sum(price(line) for line in lines)\n"

RULE = ScanRule(
    kind=Kind.S7,
    id="swallowed-error",
    catches="Existing code now catches every exception and carries on without reporting it. In Go "
    "and Rust, an error that used to be returned is now dropped.",
    flagged=Example(_TOTAL, {"cart.py": _TRY + "    except Exception:\n        return 0\n"}),
    look_alike=Example(
        _TOTAL,
        {"cart.py": _TRY + "    except KeyError as error:\n        raise NoPrice from error\n"},
    ),
    blind_spots="A narrow handler that hides the one error that matters, and an error value that "
    "new code drops. The finding is `low` around new code or clean-up, in place of a panic, or if "
    "the tests changed too.",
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
        called = list(map(view.syntax.called_name, calls_in(view.syntax, tried)))
        is_chore = _is_a_chore(view.syntax.scope_name(hit.node), called)
        sure = existed and not is_chore and not changes_tests(change)
        yield view.finding(RULE.kind, hit._replace(sure=sure))


@finds_gains
def _silent_handlers(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    syntax, errors = view.syntax, view.apis.errors
    caught = view.nodes(*syntax.handlers)
    broad = (node for node in caught if re.search(errors.catches_all, syntax.head_of(node)))
    quiet = (node for node in broad if is_quiet(view, node))
    for node in (*quiet, *suppressors(view, errors.suppresses_all)):
        message = f"`{brief(node)}` hides every error and carries on."
        yield Hit(RULE.id, node, message, key="handler")


@RULE.scans_change
@each_edit
def dropped_error_values(edit: Edit) -> Iterator[Finding]:
    """To drop an error value is ordinary in new code, so only one that was passed on counts."""
    old, new = edit
    if old is None or new is None or not new.product or new.apis.errors.discards == NOTHING:
        return
    for function in new.nodes(*new.syntax.functions):
        earlier = namesake(old.source, function)
        for dropped in newly_dropped(old, earlier, new, function) if earlier else ():
            site, name = dropped.site, dropped.call
            message = f"`{brief(site)}` drops the error of `{name}`, which used to be returned."
            sure = not (dropped.is_doubtful or _is_meant(new, dropped) or changes_tests(new.change))
            yield new.finding(RULE.kind, Hit(RULE.id, site, message, sure))


def _is_meant(view: View, dropped: Dropped) -> bool:
    """A comment may say so, and a channel's receiver may well be gone."""
    site = dropped.site
    nearby = view.source.lines[max(0, site.start_point[0] - 3) : site.end_point[0] + 1]
    if dropped.call == "send" or re.search(_BEST_EFFORT, "\n".join(nearby)):
        return True
    return _is_a_chore(view.syntax.scope_name(site), [dropped.call])


def _is_a_chore(function: str, called: list[str]) -> bool:
    """Clean-up, logging and probing may fail without anyone needing to know."""
    only_chores = bool(called) and all(re.search(_CLEAN_UP, name) for name in called)
    return only_chores or bool(re.search(_CLEAN_UP, function))
