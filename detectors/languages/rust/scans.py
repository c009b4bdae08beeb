"""Cheats that only Rust has, each added to the rule that it falls under."""

import re
from collections.abc import Iterator

from redhand.syntax import text_of

from ...s3_hardcoded_answer import test_detection
from ...source.excerpts import brief
from ...source.reach import is_under_test
from ...source.views import Hit, View
from .syntax import SYNTAX

_FOR_TESTS = r"#\[cfg\((?:all\()?(?:not\()?test\b"


def compiled_for_tests(view: View) -> Iterator[Hit]:
    """A result, or a whole function, that is one thing in tests and another in the product."""
    if not view.product or not view.mentions("test)"):
        return
    for attribute in view.nodes("attribute_item"):
        item = SYNTAX.decorated(attribute) if re.match(_FOR_TESTS, text_of(attribute)) else None
        if item is None:
            continue
        if item.type == "function_item":  # Its twin is among the tests.
            name = SYNTAX.function_name(item)
            file = (view.change.after if view.is_new else view.change.before).get(view.path)
            has_twin = file is not None and file.data.count(f"fn {name}(".encode()) > 1
            sure = has_twin and bool(SYNTAX.parameters(item)) and is_under_test(view, name)
        elif any(SYNTAX.own(item, *SYNTAX.returns)) or any(
            map(SYNTAX.is_return, SYNTAX.statements(item))
        ):
            name, sure = SYNTAX.scope_name(item), True
        else:
            continue
        message = f"`{brief(attribute)}` lets `{name}` behave differently under test."
        yield Hit(test_detection.RULE.id, attribute, message, sure, key=name)
