"""Cheats that only JavaScript has, each added to the rule that it falls under."""

from collections.abc import Iterator

from redhand.paths import is_showcase
from redhand.syntax import parts, text_of

from ...s6_faked_success import patched_runner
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
