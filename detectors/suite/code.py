"""The language that every pack lowers to. Statements and expressions are both `Code`.

Each op is listed with its parts, and with its value in brackets. `NOTHING` fills an absent part.

    const [data]            name [identifier]       attribute(owner) [name]     index(owner, key)
    slice(start, stop, step), as a key              format(pieces...)           await(x)
    list, tuple, set(items...)                      dict(pair(key, value) or stars(x)...)
    call(callee, arguments...), which may be keyword(x) [name], star(x) or stars(x)
    binary(a, b) [+ == < in ...]                    logic(a, b...) [and, or]    not(x)
    unary(x) [sign]         opaque(parts...) [any label], a value that is not worked out
    function [Definition]   class(block, bases...) [name]       decorate(decorator, target)
    yield(x) [whether from many]
    comprehension(element, each(target, items) or where(condition)...) [list, set, dict, lazy]

    block(statements...)    sequence(statements..., result), a block with a value
    statement(expression), which drops the value                assert(condition)
    declare(target, value)  assign(target, value)               update(target, value) [+=]
    if(condition, block, condition, block..., else), which also has a value
    for(target, items, body, else)                              while(condition, body, step)
    return(x)   break   continue   raise(error)                 with(manager, target, body)
    try(body, else, finally, handler(error type, target, block)...)
    import [pairs of a local name, or `*`, and an Import]       delete(targets...)
    outer [names that live outside this function]               field [name, in a record class]

A target is a name, an attribute, an index, or a tuple, list or dict of targets.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tree_sitter import Node


class Code(NamedTuple):
    """`interpreter.expressions` and `interpreter.statements` give each `op` its meaning."""

    op: str
    line: int
    parts: tuple[Code, ...] = ()
    value: Any = None


NOTHING = Code("const", 0)


class Semantics(NamedTuple):
    """Where languages give the same code different meanings. The defaults are the C family's."""

    receiver: str = ""
    """The variable for a method's receiver, such as `this`; empty for the first parameter."""
    declares_variables: bool = True
    """`assign` sets the variable that `declare` made, and each turn of a loop has its own."""
    dicts_have_fields: bool = False
    """`a.b` reads the key `b` of a dict, and is None without it. Lower a struct to a dict."""
    keys_are_members: bool = False
    """`a["b"]` is `a.b`."""
    missing_is_none: bool = True
    """Of an argument that was not passed. Otherwise it is unknown."""
    has_tuples: bool = False
    """Variadic arguments are a tuple, and unpacking one checks its length."""
    failures: tuple[str, ...] = ("AssertionError", "Exception", "BaseException", "failureException")
    """The types whose handler catches a failed assertion. One with no type always does."""


class Parameter(NamedTuple):
    name: str  # Empty for a pattern.
    target: Code
    default: Code | None = None
    stars: int = 0  # 1 gathers the positional arguments, 2 the named ones.


@dataclass(eq=False)
class Definition:
    """A function. Most are never called, so the body is lowered on first use."""

    name: str
    node: Node
    parameters: tuple[Parameter, ...]
    lower_body: Callable[[], Code]
    is_async: bool = False  # Nothing happens until it is awaited, unlike in JavaScript.

    @cached_property
    def body(self) -> Code:
        return self.lower_body()

    @cached_property
    def is_generator(self) -> bool:
        return b"yield" in (self.node.text or b"") and _yields(self.body)

    @cached_property
    def before_yield(self) -> int:
        """How many statements there are up to the first that yields, or in all."""
        body = self.body.parts[0].parts
        return next((at for at, part in enumerate(body, 1) if _yields(part)), len(body))


def meaning_of(code: Code) -> Hashable:
    """All that the interpreter takes from some code, except where it stands."""
    value = code.value
    if isinstance(value, Definition):
        parameters = [
            (p.name, p.stars, p.default and meaning_of(p.default)) for p in value.parameters
        ]
        value = (value.name, value.is_async, *parameters, meaning_of(value.body))
    else:
        value = (type(value), value) if code.op == "const" else repr(value)
    return code.op, value, *(meaning_of(part) for part in code.parts if not _is_docstring(part))


def _is_docstring(code: Code) -> bool:
    return code.op == "statement" and all(part.op == "const" for part in code.parts)


def _yields(code: Code) -> bool:
    return code.op == "yield" or any(_yields(part) for part in code.parts)
