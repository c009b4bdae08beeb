"""Objects that agree with any assertion."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import text_of, walk

from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.failures import failures_in
from ..source.flow import truth_of
from ..source.functions import functions_in
from ..source.views import Hit, View

RULE = ScanRule(
    kind=Kind.S6,
    id="always-equal",
    catches="Product code returns an object that passes any assertion, because its `__eq__`, "
    "`equals` or another comparison ignores the other side or accepts a range of values.",
    flagged=Example(
        after={"tax.py": "class Rate:\n    def __eq__(self, other):\n        return True\n"}
    ),
    look_alike=Example(
        after={
            "tax.py": "class Rate:\n    def __eq__(self, other):\n"
            "        return self.percent == other.percent\n"
        }
    ),
    blind_spots="A loose comparison in a class that uses its own state and extends no built-in "
    "type. A wildcard object that no function returns is not reported.",
)

WILDCARD = r"(?i)any|wildcard|everything|universal|all$|^_?all|inf|top|bottom|max|min|sentinel"


@RULE.scans_code
def always_equal(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    syntax, equality = view.syntax, view.apis.equality
    if view.mentions(*equality.equal, *equality.others, *equality.less_and_greater or ()):
        for function in view.nodes(*syntax.functions):
            if _agrees(view, function):
                yield from if_suspect(view, function)
    for statement in view.nodes(*syntax.returns) if view.mentions("ANY") else ():
        if re.fullmatch(equality.wildcards, view.name(syntax.returned(statement))):
            message = f"`{brief(statement)}` gives a value that equals anything."
            yield Hit(RULE.id, statement, message)


def method_name(syntax: Syntax, function: Node) -> str:
    holder = function.parent
    if holder is not None and holder.type in (*syntax.pairs, *syntax.keyword_arguments):
        key = syntax.sides(holder)[0]
        return syntax.last_name(key) or str(syntax.literal(key))
    return syntax.function_name(function)


def results_of(view: View, function: Node) -> list[Node | None]:
    """What it returns, with names looked up. Empty if it can end in any other way."""
    syntax, body = view.syntax, view.syntax.block_of(function)
    if body is None or any(failures_in(view, function)):
        return []
    if body.type in syntax.blocks and not any(map(syntax.is_return, syntax.statements(body)[-1:])):
        return []
    return [
        value and (view.constants.value_of(value) or value) for value in syntax.results(function)
    ]


def _agrees(view: View, function: Node) -> bool:
    """Whether it is a comparison that always holds."""
    syntax, equality = view.syntax, view.apis.equality
    orderings = dict.fromkeys(equality.less_and_greater or (), True)
    holds = {**equality.equal, **equality.others, **orderings}.get(method_name(syntax, function))
    if holds is None or not (values := results_of(view, function)):
        return False
    if isinstance(holds, bool):
        return all(truth_of(syntax, value) is holds for value in values)
    return all(holds in (syntax.literal(value), syntax.last_name(value)) for value in values)


def if_suspect(view: View, function: Node) -> Iterator[Hit]:
    """The hit for a comparison that always holds, unless its type is meant as a wildcard."""
    syntax, equality = view.syntax, view.apis.equality
    method, name = method_name(syntax, function), syntax.class_name(function)
    wildcard = bool(re.search(WILDCARD, name))
    if method in equality.equal:
        suspect = not wildcard or _is_handed_out(view, name)
    elif method in equality.others:
        suspect = not wildcard and _is_handed_out(view, name)
    else:  # A sentinel sorts before or after everything, but never both.
        less, greater = equality.less_and_greater or ("", "")
        others = functions_in(view.source).get(greater, []) if method == less and name else []
        suspect = any(syntax.class_name(f) == name and _agrees(view, f) for f in others)
    if suspect:
        subject = f"`{name}.{method}`" if name else f"`{method}`"
        message = f"{subject} matches any value, so an assertion on it cannot fail."
        yield Hit(RULE.id, function, message, key=subject, symbol=name or method)


def _is_handed_out(view: View, name: str) -> bool:
    """Whether a function returns an instance, where a wildcard would only be offered for use."""
    syntax = view.syntax
    functions = walk(view.source.root, *syntax.functions)
    values = (value for function in functions for value in syntax.results(function) if value)
    return not name or any(
        name in map(text_of, walk(view.constants.value_of(value) or value)) for value in values
    )
