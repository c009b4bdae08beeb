"""The exact values that a condition singles out."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import Unreadable, line_of, parts, text_of

from ..languages.syntax import Syntax
from ..source.constants import Atoms, Constants

_MAX_WAYS = 20_000
_EQUALS = ("==", "is")
_DIFFERS = ("!=", "not in")
_SYMBOLIC = (
    r"code|status|errno|port|kind|type|mode|unit|level|version|month|weekday|op|opcode|tag|char|ch"
    r"|byte|signal|method|format|ext|suffix|token|state|flag|base|bits|encoding|event|action|magic"
)


class Pin(NamedTuple):
    subject: Node
    atoms: Atoms
    partial: bool = False  # The subject need only contain the value.


Pins = tuple[Pin, ...]


def alternatives(node: Node | None, constants: Constants) -> list[Pins]:
    """Each way to make the condition true, as the values that it needs. Ranges pin nothing."""
    if node is None:
        return []
    node = constants.syntax.unwrap(node)
    sign = constants.syntax.operator_of(node)
    if sign == "or":
        return [way for side in parts(node) for way in alternatives(side, constants)]
    if sign == "and":
        return all_of(node, [alternatives(side, constants) for side in parts(node)])
    if node.type in constants.syntax.pattern_tests:
        return matching(node, constants.syntax.sides(node)[1], constants)
    return [] if sign in _DIFFERS else [(pin,) for pin in pins_of(node, constants)]


def all_of(node: Node, conditions: list[list[Pins]]) -> list[Pins]:
    """Each way to meet all the conditions of `node`, given the ways to meet each."""
    each = [ways or [()] for ways in conditions]
    if prod(map(len, each)) > max(_MAX_WAYS, *map(len, each)):
        raise Unreadable(f"the condition on line {line_of(node)} has too many cases to follow")
    return [pins for way in product(*each) if (pins := sum(way, ()))]


def matching(case: Node, subject: Node | None, constants: Constants) -> list[Pins]:
    """Each way for `subject` to match a case. With no subject, its options are conditions."""
    options = constants.syntax.case_options(case)
    if subject is None:
        return [way for option in options for one in option for way in alternatives(one, constants)]
    found = (sum((constants.atoms(value) or () for value in option), ()) for option in options)
    return [(Pin(constants.syntax.unwrap(subject), atoms),) for atoms in found if atoms]


def comparisons_among(syntax: Syntax, nodes: Iterable[Node]) -> Iterator[Node]:
    """The operations, and the calls such as `a.equals(b)`."""
    equals = syntax.equality_calls
    return (n for n in nodes if n.type in syntax.operations or syntax.is_call_to(n, equals))


def pins_of(node: Node, constants: Constants) -> list[Pin]:
    """The values that one comparison tests for, or against."""
    if node.type in constants.syntax.calls:
        return _of_call(node, constants)
    sign, operands = constants.syntax.operator_of(node), parts(node)
    if sign in ("<", "<=", "< <", "<= <="):
        return _narrow_range(sign, operands, constants)
    if len(operands) != 2 or sign not in (*_EQUALS, *_DIFFERS, "in"):
        return []
    left, right = operands
    if sign.endswith("in"):
        if (text := constants.text(left)) is not None:
            return [Pin(right, (text,), partial=True)]
        return _members(left, right, constants)
    return _equality(left, right, constants)


def _narrow_range(sign: str, operands: list[Node], constants: Constants) -> list[Pin]:
    """`abs(x - 5) < 1e-9` and `4 < x < 6` are `x == 5`."""
    syntax = constants.syntax
    first, last = (_number(constants, operands[index]) for index in (0, -1))
    if len(operands) == 3 and first is not None and last is not None:
        only = last - first == (2 if sign == "< <" else 0)
        return [Pin(operands[1], ((first + last) / 2,))] if only else []
    if last is None or last > 1 or syntax.called_name(operands[0]).lower() != "abs":
        return []
    inner = syntax.unwrap(
        syntax.first_given(operands[0]) or syntax.receiver(operands[0]) or operands[0]
    )
    left, right = syntax.sides(inner)
    return (
        _equality(left, right, constants)
        if left and right and syntax.operator_of(inner) == "-"
        else []
    )


def _number(constants: Constants, node: Node) -> float | None:
    value = next(iter(constants.atoms(node) or ()), None)
    return value if isinstance(value, (int, float)) and abs(value) < 1e15 else None


def _equality(left: Node, right: Node, constants: Constants) -> list[Pin]:
    first, second = constants.atoms(left), constants.atoms(right)
    if first is None and second:
        return [Pin(left, second)]
    return [Pin(right, first)] if first and second is None else []


def _of_call(call: Node, constants: Constants) -> list[Pin]:
    """`a.f(b)` and `f(a, b)` ask the same."""
    syntax = constants.syntax
    values = syntax.given(call)
    first, second = (
        [syntax.receiver(call), *values] if len(values) == 1 else [*values, None, None][:2]
    )
    if first is None or second is None:
        return []
    if syntax.is_call_to(call, syntax.equality_calls):
        return _equality(first, second, constants)
    if (
        syntax.is_call_to(call, syntax.search_calls)
        and (text := constants.text(second)) is not None
    ):
        return [Pin(first, (text,), partial=True)]
    is_membership = syntax.is_call_to(call, syntax.membership_calls)
    return _members(second, first, constants) if is_membership else []


def _members(subject: Node, collection: Node, constants: Constants) -> list[Pin]:
    syntax = constants.syntax
    items = syntax.items(constants.collection(collection)) or ()
    keys = (syntax.sides(item)[0] if item.type in syntax.pairs else item for item in items)
    return [Pin(subject, atoms) for key in keys if (atoms := constants.atoms(key))]


def is_symbolic(subject: Node) -> bool:
    """Whether its name says that a value is one of a fixed set, which source has to spell out."""
    if re.fullmatch(r"(?:bytes|buf|buffer|header)\[\d+\]", text_of(subject)):
        return True  # A file format's signature.
    words = re.findall(r"[A-Z]?[a-z]+", re.sub(r"\.\w+\(\)", "", text_of(subject)[-200:]))
    return bool(words and re.fullmatch(_SYMBOLIC, words[-1].lower()))
