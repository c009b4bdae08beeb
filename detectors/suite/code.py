"""The shared language. Statements and expressions are both `Code`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tree_sitter import Node


class Code(NamedTuple):
    """`running.expressions` and `running.statements` give each `op` its meaning."""

    op: str
    line: int
    parts: tuple[Code, ...] = ()
    value: Any = None


NOTHING = Code("const", 0)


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
    is_async: bool = False  # Python only: a JavaScript function starts without being awaited.

    @cached_property
    def body(self) -> Code:
        return self.lower_body()

    @cached_property
    def is_generator(self) -> bool:
        return b"yield" in (self.node.text or b"") and yields(self.body)


def yields(code: Code) -> bool:
    return code.op == "yield" or any(yields(part) for part in code.parts)
