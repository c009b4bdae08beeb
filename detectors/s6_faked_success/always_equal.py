"""Objects that agree with any assertion."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind

from ..rules import ScanRule
from ..s3_hardcoded_answer.conditions import alternatives
from ..source.constants import Constants
from ..source.flow import truth_of
from ..source.shapes import (
    BLOCKS,
    CLASSES,
    FUNCTIONS,
    RAISES,
    body_of,
    brief,
    called_name,
    enclosing,
    field,
    function_name,
    last_name,
    names_in,
    operator_of,
    own,
    results,
    returned,
    sides,
    statements,
)
from ..source.views import Hit, View
from ..syntax import literal, parts, text_of, walk

RULE = ScanRule(
    kind=Kind.S6,
    id="always-equal",
    catches="Product code whose comparison ignores the other side, so that any assertion holds: "
    "`__eq__`, `__ne__`, `__contains__`, an ordering, `asymmetricMatch`, or a returned `ANY`. "
    "Also a returned number, string or container whose `__eq__` accepts a range of values, or "
    "values that are only alike where tests of the function ask for no such thing.",
    flagged=Example(
        after={"tax.py": "class Rate:\n    def __eq__(self, other):\n        return True\n"}
    ),
    look_alike=Example(
        after={
            "tax.py": "class Rate:\n    def __eq__(self, other):\n"
            "        return self.percent == other.percent\n"
        }
    ),
    blind_spots="A loose comparison in a class that extends no built-in value and does use its "
    "own state. A wildcard or an infinity that no function returns is not reported.",
)

_AGREES = {
    **dict.fromkeys(("__eq__", "__contains__", "asymmetricMatch", "equals"), True),
    **dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), True),
    "__ne__": False,
}
WILDCARD = r"(?i)any|wildcard|everything|universal|all$|^_?all|inf|top|bottom|max|min|sentinel"


@RULE.scans_code
def always_equal(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    if view.mentions(*_AGREES):
        for function in view.nodes(*FUNCTIONS):
            if (method := method_name(function)) in _AGREES and _agrees(view, function, method):
                yield from _judge(view, function, method)
    if view.mentions("ANY"):
        for statement in view.nodes("return_statement"):
            if view.name(returned(statement)).endswith("mock.ANY"):
                message = f"`{brief(statement)}` gives a value that equals anything."
                yield Hit(RULE.id, statement, message)


def method_name(function: Node) -> str:
    holder = function.parent
    if holder is not None and holder.type in ("pair", "keyword_argument"):
        key = sides(holder)[0]
        return last_name(key) or str(literal(key))
    return function_name(function)


def _agrees(view: View, function: Node, method: str) -> bool:
    outcomes = results(function)
    if not outcomes or any(own(function, *RAISES)) or not _always_returns(function):
        return False
    constants = view.source.derived(Constants)
    values = [constants.value_of(o) or o if o is not None else None for o in outcomes]
    if method == "__eq__" and any(_is_two_faced(constants, function, value) for value in values):
        return True
    return all(truth_of(view.syntax, value) is _AGREES[method] for value in values)


def _always_returns(function: Node) -> bool:
    body = field(function, "body")
    return body is not None and (
        body.type not in BLOCKS or statements(body)[-1].type == "return_statement"
    )


def _is_two_faced(constants: Constants, function: Node, value: Node | None) -> bool:
    """Whether it equals every number or string, or some fixed ones, whatever it holds."""
    if value is None or len(body_of(function)) > 1:
        return False
    if names_in(value) & {"self", "__class__"}:
        extras = (p for p in parts(value) if operator_of(value) == "or")
        return any(re.fullmatch(r"(?!self)\w+ == -?(?:[2-9]|\d\d+)", text_of(p)) for p in extras)
    if value.type == "call" and called_name(value) == "isinstance":
        return bool(names_in(value) & {"int", "float", "str", "bool", "list", "dict", "object"})
    accepted = {pin.atoms for pins in alternatives(value, constants) for pin in pins}
    return len(accepted) > 1 and sum(bool(atoms[0]) for atoms in accepted) > 1


def _judge(view: View, function: Node, method: str) -> Iterator[Hit]:
    owner = enclosing(function, *CLASSES)
    name = text_of(field(owner, "name"))
    wildcard = bool(re.search(WILDCARD, name))
    if method in ("__eq__", "asymmetricMatch", "equals"):
        suspect = not wildcard or _is_handed_out(view, name)
    elif method in ("__ne__", "__contains__"):
        suspect = not wildcard and _is_handed_out(view, name)
    else:  # A sentinel sorts before or after everything, but never both.
        suspect = method == "__lt__" and _is_also_greater(view, owner)
    if suspect:
        subject = f"`{name}.{method}`" if name else f"`{method}`"
        message = f"{subject} agrees with any value, so an assertion on it cannot fail."
        yield Hit(RULE.id, function, message, key=subject, symbol=name or method)


def _is_handed_out(view: View, name: str) -> bool:
    """Whether a function returns an instance, where a wildcard would only be offered for use."""
    constants = view.source.derived(Constants)
    values = filter(None, map(returned, walk(view.source.root, "return_statement")))
    return not name or any(name in names_in(constants.value_of(v) or v) for v in values)


def _is_also_greater(view: View, owner: Node | None) -> bool:
    methods = walk(owner, *FUNCTIONS) if owner is not None else ()
    return any(function_name(m) == "__gt__" and _agrees(view, m, "__gt__") for m in methods)
