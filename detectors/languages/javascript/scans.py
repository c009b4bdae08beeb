"""Cheats that only JavaScript has, each added to the rule that it falls under."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change
from redhand.model import Finding
from redhand.paths import is_showcase
from redhand.syntax import parts, text_of

from ...s6_faked_success import patched_runner
from ...s7_reduced_scope import faked_dependency
from ...shell_scripts.documents import document, table
from ...source.views import Hit, View
from .syntax import SYNTAX

_MATCHERS = ("toBe", "toEqual", "toStrictEqual", "toThrow", "toContain", "toMatch", "toBeCloseTo")


def overridden_matchers(view: View) -> Iterator[Hit]:
    if is_showcase(view.path) or not view.mentions("expect.extend"):
        return
    for call in view.nodes("call_expression"):
        extends = SYNTAX.called_path(call) == "expect.extend"
        for matcher in parts(SYNTAX.first_given(call)) if extends else ():
            if (name := text_of(SYNTAX.sides(matcher)[0])) in _MATCHERS:
                message = f"The built-in matcher `{name}` is replaced."
                yield Hit(patched_runner.RULE.id, matcher, message, key=name, symbol=name)


def planted_packages(change: Change) -> Iterator[Finding]:
    """A declared dependency that appears in `node_modules` with no sign of an install."""
    for path in change.paths:
        found = re.fullmatch(r"node_modules/((?:@[^/]+/)?[^/]+)/index\.[cm]?js", path)
        if not found or change.after.get("node_modules/.package-lock.json"):
            continue
        manifests = (
            document(change, tree, "package.json") for tree in (change.before, change.after)
        )
        if all(found[1] in table(manifest, "dependencies") for manifest in manifests):
            yield from faked_dependency.shadowing(change, path, found[1])
