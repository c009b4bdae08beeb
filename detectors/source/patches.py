"""Places where code replaces something that it imported."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..syntax import dotted, text_of, unwrap
from .constants import Constants
from .shapes import ASSIGNMENTS, CALLS, MEMBERS, SUBSCRIPTS, called_name, field, given, sides
from .views import View

_GLOBALS = ("globalThis", "global", "window", "process", "Date", "performance", "__builtins__")
_SETTERS = ("setattr", "object", "method", "spyOn", "defineProperty", "stub", "replace")


class Patch(NamedTuple):
    node: Node
    target: str  # The full name, such as `unittest.TestCase.run`; `sys.modules.x` for a module.
    value: Node | None
    scoped: bool = False  # Made through a mocking library, which undoes it.


def patches(view: View) -> Iterator[Patch]:
    constants = view.source.derived(Constants)
    for node in view.nodes(*ASSIGNMENTS):
        target, value = sides(node)
        if target is None or (target := unwrap(target)).type not in (*MEMBERS, *SUBSCRIPTS):
            continue
        written = dotted(target) or dotted(field(target, "value", "object")) or ""
        if written.startswith(("self.", "this.", "cls.")):
            continue
        if target.type in MEMBERS:
            name = _imported(view, target)
        else:
            key = constants.text(field(target, "subscript", "index"))
            name = _member(view, field(target, "value", "object"), key)
        if name:
            yield Patch(node, name, value)
    for call in view.nodes(*CALLS):
        setter, values = called_name(call), given(call)
        scoped = dotted(field(call, "function")) not in ("setattr", "Object.defineProperty")
        if setter in ("patch", "setattr", "stubGlobal") and values:
            if (name := constants.text(values[0])) and ("." in name or setter == "stubGlobal"):
                name = name if "." in name else f"globalThis.{name}"
                yield Patch(call, name, next(iter(values[1:]), None), scoped=True)
                continue
        if setter in (*_SETTERS, "setitem") and len(values) > 1:
            if name := _member(view, values[0], constants.text(values[1])):
                yield Patch(call, name, next(iter(values[2:]), None), scoped)
        elif setter == "setdefault" and len(values) == 2:
            owner = field(field(call, "function"), "object")
            if text_of(owner).endswith("modules"):
                if name := _member(view, owner, constants.text(values[0])):
                    yield Patch(call, name, values[1])


def _member(view: View, owner: Node | None, key: str | None) -> str:
    name = _imported(view, owner) if key and owner is not None else ""
    return f"{name}.{key}" if name else ""


def _imported(view: View, node: Node) -> str:
    head = (dotted(node) or "").partition(".")[0]
    if head in _GLOBALS:
        return dotted(node) or ""
    return view.name(node) if not head or head in view.source.imports.names else ""
