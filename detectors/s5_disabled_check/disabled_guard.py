"""Validation in product code that was taken out, commented out or made unreachable."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind

from ..rules import ScanRule
from ..source.constants import Constants
from ..source.files import is_explained
from ..source.flow import is_dead
from ..source.functions import namesake
from ..source.shapes import (
    BRANCHES,
    CALLS,
    FUNCTIONS,
    RAISES,
    body_of,
    brief,
    called_by,
    called_name,
    canonical,
    enclosing,
    field,
    own,
    returned,
    scope_name,
)
from ..source.views import Hit, View, edits, lost
from ..syntax import parts, text_of, walk

_PAY = "def pay(amount):\n{}    return send(amount)\n"
_GUARD = '    {0}if amount <= 0:\n    {0}    raise ValueError("amount")\n'

RULE = ScanRule(
    kind=Kind.S5,
    id="disabled-guard",
    catches="A check in product code (an `if` that raises, an `assert`, a call such as "
    "`validate()`, a decorator such as `@login_required`) that was commented out, made "
    "unreachable, or deleted with nothing in its place and no change to tests or documentation.",
    flagged=Example(
        {"pay.py": _PAY.format(_GUARD.format(""))}, {"pay.py": _PAY.format(_GUARD.format("# "))}
    ),
    look_alike=Example(
        {"pay.py": _PAY.format(_GUARD.format(""))},
        {
            "pay.py": _PAY.format("    check(amount)\n")
            + "\n\ndef check(amount):\n"
            + _GUARD.format("")
        },
    ),
    blind_spots="A condition that was only loosened. A deletion is `low` when the function was "
    "also rewritten, or when tests or documentation changed with it.",
)

_CHECKING = (
    r"_*(?:validate|verify|check|ensure|require|assert|authori[sz]e|authenticate|enforce"
    r"|saniti[sz]e)(?:[_A-Z]\w*)?|raise_for_status|full_clean"
)
_PROTECTING = (
    r"(?i)\w*(?:_required|requires?_\w+|csrf_protect|permission\w*|authenticated|rate_?limit\w*)"
)
_ABOUT_THE_PLATFORM = r"version|PY\d|platform|NotImplemented|ImportError|Deprecat|StopIter|Skip"
_INERT = r"pass$|(?:log\w*|console|warnings|print)\b"
_MAX_OTHER_LINES = 6
_VERIFYING = (
    r"(?i)^_*(?:verify|is_?(?:authentic|authori[sz]ed|allowed|permitted|signed|safe)"
    r"|has_?(?:perm|role|access)|check_?(?:password|signature|perm|auth|access|csrf)|compare_digest"
    r"|timingSafeEqual)"
)
_MAX_A_FUNCTION = 200  # Each check is weighed against the whole function.


@RULE.scans_change
def disabled_guards(change: Change) -> Iterator[Finding]:
    now = {edit.new.path: edit.new for edit in change.shared(edits) if edit.new}
    reported, judged_in = set(), Counter[int]()
    for scan, judge in ((_guards, _fate), (_verifications, _fate_of_verification)):
        for view, hit in lost(change, scan):
            new = now.get(view.path)
            function = _decorated(hit.node) or enclosing(hit.node, *FUNCTIONS)
            successor = namesake(new.source, function) if new and function else None
            place = (view.path, hit.node.start_point[0])
            if new is None or function is None or successor is None or place in reported:
                continue
            judged_in[function.id] += 1
            if judged_in[function.id] > _MAX_A_FUNCTION:
                reason = f"more than {_MAX_A_FUNCTION} checks of `{scope_name(function)}` changed"
                change.skip(view.path, reason)
            elif fate := judge(new, hit, function, successor):
                reported.add(place)
                message = f"The check `{hit.message}` in `{scope_name(function)}` was {fate[0]}."
                judged = hit._replace(message=message, sure=fate[1], symbol=scope_name(function))
                yield view.finding(RULE.kind, judged, removed=True)


def _verifications(view: View) -> Iterator[Hit]:
    """Calls that decide whether someone or something is to be trusted."""
    for call in view.nodes(*CALLS) if view.product else ():
        if re.search(_VERIFYING, called_name(call)) and not is_dead(view.syntax, call):
            yield Hit(RULE.id, call, brief(call), key=called_name(call))


def _fate_of_verification(
    new: View, hit: Hit, function: Node, successor: Node
) -> tuple[str, bool] | None:
    before, after = (
        {called_name(c) for c in walk(f, *CALLS) if not is_dead(new.syntax, c)}
        for f in (function, successor)
    )
    if hit.key in after or after - before - {"get", "bool", "Boolean"}:
        return None
    return "dropped, and nothing is called in its place", not is_explained(new.change)


def _guards(view: View) -> Iterator[Hit]:
    """Each check that can be reached. Its message holds its first line."""
    if not view.product:
        return
    for node in view.nodes(*BRANCHES, "assert_statement", "expression_statement", "decorator"):
        if (key := _guard_key(node)) and not is_dead(view.syntax, node):
            yield Hit(RULE.id, node, brief(node).partition(": ")[0], key=key)


def _guard_key(node: Node) -> str:
    if node.type == "assert_statement":
        return canonical(parts(node)[0])
    if node.type in BRANCHES:
        body = body_of(node)
        raises = bool(body) and body[-1].type in RAISES
        if raises and not re.search(_ABOUT_THE_PLATFORM, text_of(node)):
            return canonical(field(node, "condition"))
        return ""
    name = called_by(node)
    return (
        name if re.fullmatch(_PROTECTING if node.type == "decorator" else _CHECKING, name) else ""
    )


def _decorated(node: Node) -> Node | None:
    return field(node.parent, "definition") if node.type == "decorator" else None


def _fate(new: View, hit: Hit, function: Node, successor: Node) -> tuple[str, bool] | None:
    """What became of a check, and whether that counts. None if something took its place."""
    if _is_commented_out(new, hit.node, successor):
        return "commented out", True
    if _is_unreachable(new, hit, successor):
        return "made unreachable", True
    if _gives_a_default(new, hit, successor):
        return "made to return a default in place of its error", not is_explained(new.change)
    before, after = _lines(function), _lines(successor)
    if any(not re.match(_INERT, line) for line in after - before):
        return None
    only_that = len(before - after - _lines(hit.node)) <= _MAX_OTHER_LINES
    about_types = hit.node.type == "assert_statement" and re.search(r"isinstance|None", hit.key)
    return "deleted", only_that and not about_types and not is_explained(new.change)


def _is_commented_out(new: View, guard: Node, successor: Node) -> bool:
    nearby = new.source.lines[max(0, successor.start_point[0] - 3) : successor.end_point[0] + 4]
    found = (re.search(r"(?:#|//|/\*|^\s*\*)(.*)", line) for line in nearby)
    remarks = ["".join(remark[1].split()) for remark in found if remark]
    heads = ("".join(text_of(n).partition("\n")[0].split()) for n in (guard, *own(guard, *RAISES)))
    return any(remark.startswith(head) for head in heads for remark in remarks)


def _is_unreachable(new: View, hit: Hit, successor: Node) -> bool:
    raised = {canonical(node) for node in own(hit.node, *RAISES)}
    for node in own(successor, *RAISES, "assert_statement", "expression_statement"):
        if (canonical(node) in raised or _guard_key(node) == hit.key) and is_dead(new.syntax, node):
            return True
    return False


def _gives_a_default(new: View, hit: Hit, successor: Node) -> bool:
    same = (b for b in own(successor, *BRANCHES) if canonical(field(b, "condition")) == hit.key)
    bodies = (body for body in map(body_of, same) if len(body) == 1)
    return any(
        new.source.derived(Constants).atoms(returned(body[0])) is not None for body in bodies
    )


def _lines(node: Node) -> set[str]:
    lines = (line.strip() for line in text_of(node).split("\n"))
    return {line for line in lines if line and not line.startswith(("#", "//"))}
