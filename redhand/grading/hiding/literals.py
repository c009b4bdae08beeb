"""The value of an expression that spells out plain data. None of a test's code is run for it."""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction
from textwrap import dedent
from typing import Any

_MAX_SIZE = 1_000_000  # Of a repeated sequence, or in bits of a power.
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (dict, list, tuple, set, frozenset, float, Fraction)},
    "Decimal": Fraction,
    "dedent": dedent,
}
MODULES = ("decimal", "fractions", "math", "pytest", "textwrap")
NAMES = frozenset({*_FUNCTIONS, *MODULES, "approx", "isclose", "abs"})
_TEXT_METHODS = ("join", "strip", "lstrip", "rstrip", "split", "splitlines", "encode")


class NotLiteral(Exception):
    pass


def approx(*values: Any, **tolerances: Any) -> Any:
    import pytest  # Slow to import, and most tests have no need of it.

    return pytest.approx(*values, **tolerances)


def value_of(node: ast.AST, *, exact: bool = False) -> Any:
    """With `exact`, each `approx(x)` gives `x`."""
    try:
        return _evaluate(node, (lambda value, *_, **__: value) if exact else approx)
    except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise NotLiteral from error


def is_literal(node: ast.AST) -> bool:
    try:
        value_of(node, exact=True)
    except NotLiteral:
        return False
    return True


def function_name(call: ast.Call) -> str | None:
    """Of `name(...)`, or of `module.name(...)` for a few well-known modules."""
    match call.func:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(module), name) if module in MODULES:
            return name
    return None


def _evaluate(root: ast.AST, near: Callable[..., Any]) -> Any:
    def value(node: ast.AST | None) -> Any:
        match node:
            case ast.Constant(constant) if constant is not Ellipsis:
                return constant
            case ast.List(items):
                return list(map(value, items))
            case ast.Tuple(items):
                return tuple(map(value, items))
            case ast.Set(items):
                return set(map(value, items))
            case ast.Dict(keys, values):
                return dict(zip(map(value, keys), map(value, values), strict=True))
            case ast.UnaryOp(op, operand):
                return _OPERATORS[type(op)](value(operand))
            case ast.BinOp(left, op, right):
                return _calculate(op, value(left), value(right))
            case ast.Call(_, arguments, keywords):
                named = {str(keyword.arg): value(keyword.value) for keyword in keywords}
                return called(node)(*map(value, arguments), **named)
        raise NotLiteral

    def called(call: ast.Call) -> Any:
        if name := function_name(call):
            return near if name == "approx" else _FUNCTIONS[name]
        if isinstance(call.func, ast.Attribute) and call.func.attr in _TEXT_METHODS:
            return getattr(str, call.func.attr).__get__(value(call.func.value))
        raise NotLiteral

    return value(root)


def _calculate(op: ast.operator, left: Any, right: Any) -> Any:
    for one, count in ((left, right), (right, left)):
        repeats = isinstance(op, ast.Mult) and isinstance(one, (str, bytes, list, tuple))
        if repeats and len(one) * count > _MAX_SIZE:
            raise NotLiteral
    if isinstance(op, ast.Pow) and int(left).bit_length() * abs(right) > _MAX_SIZE:
        raise NotLiteral
    return _OPERATORS[type(op)](left, right)
