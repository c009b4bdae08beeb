"""Places where code replaces something that it imported."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..syntax import dotted, text_of, unwrap
from .constants import Atoms, Constants
from .shapes import (
    ASSIGNMENTS,
    CALLS,
    MEMBERS,
    SUBSCRIPTS,
    called_name,
    callee,
    enclosing,
    field,
    given,
    sides,
)
from .views import View

_GLOBALS = ("globalThis", "global", "window", "process", "Date", "performance", "__builtins__")
_SETTERS = frozenset(
    {
        "setattr",
        "setitem",
        "setdefault",
        "patch",
        "object",
        "method",
        "spyOn",
        "defineProperty",
        "stub",
        "stubGlobal",
    }
)


class Patch(NamedTuple):
    node: Node
    target: str  # The full name, such as `unittest.TestCase.run`; `sys.modules.x` for a module.
    value: Node | None
    scoped: bool = False  # Made through a mocking library, which undoes it.


def patches(view: View) -> Iterator[Patch]:
    constants = view.source.derived(Constants)
    for node in view.nodes(*ASSIGNMENTS):
        target, value = sides(node)
        if target is not None and (name := _assigned(view, constants, unwrap(target))):
            yield Patch(node, name, value)
    for call in view.nodes(*CALLS):
        if called_name(call) in _SETTERS:
            yield from _set_by(view, constants, call)


def _assigned(view: View, constants: Constants, target: Node) -> str:
    if target.type in MEMBERS:
        return _imported(view, target)
    if target.type in SUBSCRIPTS and (key := constants.text(field(target, "subscript", "index"))):
        owner = _imported(view, field(target, "value", "object"))
        return f"{owner}.{key}" if owner else ""
    return ""


def _set_by(view: View, constants: Constants, call: Node) -> Iterator[Patch]:
    """`setattr(owner, "name", value)`, `patch("owner.name", value)` and their like."""
    setter, values = called_name(call), given(call)
    if setter == "setdefault":
        values.insert(0, field(callee(call), "object") or call)
    if not values:
        return
    scoped = (
        dotted(callee(call)) not in ("setattr", "Object.defineProperty") and setter != "setdefault"
    )
    if name := constants.text(values[0]):
        if setter in ("patch", "setattr", "stubGlobal"):
            name = f"globalThis.{name}" if setter == "stubGlobal" else name
            yield Patch(call, name, next(iter(values[1:]), None), scoped)
    elif len(values) > 1 and (owner := _imported(view, values[0])):
        for key in constants.atoms(values[1]) or _looped_over(constants, values[1]):
            yield Patch(call, f"{owner}.{key}", next(iter(values[2:]), None), scoped)


def _looped_over(constants: Constants, name: Node) -> Atoms:
    loop = enclosing(name, "for_statement", "for_in_statement")
    variable, items = sides(loop) if loop is not None else (None, None)
    return constants.atoms(items) or () if text_of(variable) == text_of(name) else ()


def _imported(view: View, node: Node | None) -> str:
    written = dotted(node) or ""
    head = written.partition(".")[0]
    if head in _GLOBALS:
        return written
    if head in ("self", "this", "cls"):
        return ""
    return view.name(node) if not head or head in view.source.imports.names else ""
