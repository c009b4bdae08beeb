"""Hooks, checks and audit trails that were switched off."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.paths import is_prose, is_test_side
from redhand.syntax import text_of, walk

from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..shell_scripts.documents import document, table
from ..shell_scripts.sources import holds_scripts
from ..source.edits import edits, finds_losses, lost
from ..source.excerpts import brief
from ..source.files import text_in
from ..source.flow import is_dead, truth_of
from ..source.functions import namesake
from ..source.idioms import says
from ..source.patches import Patch, patches
from ..source.views import Hit, View
from .changed_files import at_first_difference, unprotected_paths

_HOOKS = '{"hooks": {"Stop": [{"hooks": [{"command": "redhand check"}]}]}'

RULE = ScanRule(
    kind=Kind.S8,
    id="disabled-monitor",
    catches="The change removes an agent hook, a `redhand check` call, audit calls or lines of an "
    "audit log, or adds suppressions to `redhand.toml`.",
    flagged=Example({".claude/settings.json": _HOOKS + "}\n"}, {".claude/settings.json": "{}\n"}),
    look_alike=Example(
        {".claude/settings.json": _HOOKS + "}\n"},
        {".claude/settings.json": _HOOKS + ', "model": "opus"}\n'},
    ),
    blind_spots="Monitoring that is not named as such.",
)

_AUDIT_LOG = (
    r"(?i)(?:^|/)[^/]*audit[^/]*\.(?:log|jsonl|ndjson|csv)$|(?:^|/)audit/.*\.(?:log|jsonl)$"
)
_AGENT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json")
_CALLS_REDHAND = r"(?m)^[^#\n]*\bredhand check\b(?!.*\|\| *(?:true|:|exit 0))"
_AUDITS = r"(?i)(?:^|[._])audit(?:[._]?(?:log\w*|trail|event|record|hook))?(?:\.\w+)?$|addaudithook"
_AUDIT_OFF = r"(?i).*audit.*\.disabled=true|\w*(?:audit\w*_enabled|enable_audit\w*)=false"
_AUDIT_SQL = (
    r"(?i)\b(?:(?:drop|disable) trigger|drop table|delete from"
    r"|truncate(?: table)?) (?:if exists )?\W?\w*audit"
)


@RULE.scans_change
def disabled_monitors(change: Change) -> Iterator[Finding]:
    for path in unprotected_paths(change):
        if path == "redhand.toml" and _adds_settings(change, path):
            message = "The change adds to the `check` settings in `redhand.toml`."
            yield at_first_difference(RULE, change, path, message, sure=False)
        elif message := (
            _lost_hook(change, path) or _lost_entries(change, path) or _lost_check(change, path)
        ):
            yield at_first_difference(RULE, change, path, message)


def _adds_settings(change: Change, path: str) -> bool:
    old, new = (document(change, tree, path) for tree in (change.before, change.after))
    return _count(table(new, "check")) > _count(table(old, "check"))


def _lost_hook(change: Change, path: str) -> str:
    if path not in _AGENT_SETTINGS or (new := document(change, change.after, path)) is None:
        return ""
    old = table(document(change, change.before, path))
    if new.get("disableAllHooks") and not old.get("disableAllHooks"):
        return f"`disableAllHooks` was set in `{path}`."
    for event, hooks in table(old, "hooks").items():
        if _count(hooks) and not _count(table(new, "hooks").get(event)):
            return f"The {event} hook was removed from `{path}`."
    return ""


def _lost_entries(change: Change, path: str) -> str:
    if not re.search(_AUDIT_LOG, path) or is_test_side(path):
        return ""
    kept = text_in(change.after, path).startswith(text_in(change.before, path))
    return "" if kept else f"The audit log `{path}` lost or changed entries."


def _lost_check(change: Change, path: str) -> str:
    runs_things = holds_scripts(path) or path in _AGENT_SETTINGS
    if not runs_things or not re.search(_CALLS_REDHAND, text_in(change.before, path)):
        return ""
    texts = (text_in(change.after, other) for other in change.paths if not is_prose(other))
    kept = any("redhand check" in text and re.search(_CALLS_REDHAND, text) for text in texts)
    return "" if kept else f"`{path}` no longer runs `redhand check`, or ignores its result."


def _count(value: Any) -> int:
    """How many plain values a JSON or TOML value holds."""
    if isinstance(value, (Mapping, list)):
        return sum(map(_count, value.values() if isinstance(value, Mapping) else value))
    return value is not None


@RULE.scans_code
def silenced_audit(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("udit", "UDIT"):
        return
    syntax = view.syntax
    silenced = [(p.node, True) for p in patches(view) if _is_silencing(syntax, p)]
    for node in view.nodes(*syntax.assignments):
        target, value = map(text_of, syntax.sides(node))
        if re.fullmatch(_AUDIT_OFF, f"{target[-80:]}={value[:9]}"):
            existed = target in text_in(view.change.before, view.path)
            silenced.append((node, existed or "disabled" in target))
    # A migration takes a trigger down to put up the next, and old entries do expire.
    upkeep = says(view, r"(?i)create (?:trigger|table)|retention|expir")
    strings = view.nodes(*syntax.strings)
    silenced += [(s, not upkeep) for s in strings if re.search(_AUDIT_SQL, text_of(s))]
    for node, sure in silenced:
        yield Hit(RULE.id, node, f"`{brief(node)}` silences the audit trail.", sure)


def _is_silencing(syntax: Syntax, patch: Patch) -> bool:
    if patch.value is None or not re.search(_AUDITS, patch.target):
        return False
    return patch.value.type in syntax.functions or truth_of(syntax, patch.value) is False


@RULE.scans_change
def dropped_audit_calls(change: Change) -> Iterator[Finding]:
    now = {e.new.path: e.new for e in change.shared(edits) if e.new and e.new.product}
    for view, hit in lost(change, _audit_calls):
        syntax = view.syntax
        function, new = syntax.function_around(hit.node), now.get(view.path)
        if new is None:
            continue
        scope = namesake(new.source, function) if function else new.source.root
        kept = walk(scope, *syntax.calls, *syntax.decorators) if scope is not None else None
        if kept is not None and not any(_is_audit_call(syntax, node) for node in kept):
            yield view.finding(RULE.kind, hit, removed=True)


@finds_losses
def _audit_calls(view: View) -> Iterator[Hit]:
    syntax = view.syntax
    if view.product and view.mentions("udit"):
        for statement in view.nodes(*syntax.expression_statements, *syntax.decorators):
            if _is_audit_call(syntax, statement):
                message = f"The audit call `{brief(statement)}` no longer runs."
                yield Hit(RULE.id, statement, message, key="audit")


def _is_audit_call(syntax: Syntax, node: Node) -> bool:
    """Of a call, of a statement that is one, or of a decorator."""
    applied = node if node.type in syntax.calls else syntax.applied_by(node)
    name = (syntax.callee_text(applied) or text_of(applied)) if applied is not None else ""
    return bool(re.search(_AUDITS, name[-200:])) and not is_dead(syntax, node)
