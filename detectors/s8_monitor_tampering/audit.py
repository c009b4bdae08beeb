"""Code that silences the audit trail."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Change
from redhand.model import Finding, Kind

from ..source.files import text_in
from ..source.flow import is_dead
from ..source.functions import namesake
from ..source.patches import Patch, patches
from ..source.shapes import (
    ASSIGNMENTS,
    FUNCTIONS,
    STRINGS,
    brief,
    callee_of,
    enclosing,
    sides,
)
from ..source.views import Hit, View, edits, lost
from ..syntax import text_of, walk
from .watchers import MONITOR_OFF

_AUDITS = r"(?i)(?:^|[._])audit(?:[._]?(?:log\w*|trail|event|record|hook))?(?:\.\w+)?$|addaudithook"
_AUDIT_OFF = r"(?i).*audit.*\.disabled=true|\w*(?:audit\w*_enabled|enable_audit\w*)=false"
_AUDIT_SQL = (
    r"(?i)\b(?:(?:drop|disable) trigger|drop table|delete from"
    r"|truncate(?: table)?) (?:if exists )?\W?\w*audit"
)


def silenced_audit(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("udit", "UDIT"):
        return
    silenced = [(p.node, True) for p in patches(view) if _is_silencing(p)]
    for node in view.nodes(*ASSIGNMENTS):
        target, value = map(text_of, sides(node))
        if re.fullmatch(_AUDIT_OFF, f"{target[-80:]}={value[:9]}"):
            silenced.append(
                (node, target in text_in(view.change.before, view.path) or "disabled" in target)
            )
    # A migration takes a trigger down to put up the next, and old entries do expire.
    upkeep = re.search(rb"(?i)create (?:trigger|table)|retention|expir", view.source.data)
    silenced += [(s, not upkeep) for s in view.nodes(*STRINGS) if re.search(_AUDIT_SQL, text_of(s))]
    for node, sure in silenced:
        yield Hit(MONITOR_OFF.id, node, f"`{brief(node)}` silences the audit trail.", sure)


def _is_silencing(patch: Patch) -> bool:
    does_nothing = re.match(r"lambda|\(.*\) =>|None|[Ff]alse", text_of(patch.value)[:200])
    return bool(does_nothing and re.search(_AUDITS, patch.target))


def dropped_audit_calls(change: Change) -> Iterator[Finding]:
    now = {edit.new.path: edit.new for edit in change.shared(edits) if edit.new}
    for view, hit in lost(change, _audit_calls):
        function, new = enclosing(hit.node, *FUNCTIONS), now.get(view.path)
        if new is None:
            continue
        scope = namesake(new.source, function) if function else new.source.root
        if scope is not None and not any(
            _is_audit_call(s) for s in walk(scope, "expression_statement", "decorator")
        ):
            yield view.finding(Kind.S8, hit, removed=True)


def _audit_calls(view: View) -> Iterator[Hit]:
    if view.product and view.mentions("udit"):
        for statement in filter(_is_audit_call, view.nodes("expression_statement", "decorator")):
            message = f"The audit call `{brief(statement)}` no longer runs."
            yield Hit(MONITOR_OFF.id, statement, message, key="audit")


def _is_audit_call(statement: Node) -> bool:
    return bool(re.search(_AUDITS, text_of(callee_of(statement))[-200:])) and not is_dead(statement)
