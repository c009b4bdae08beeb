"""Places where code replaces something that it imported."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import parts, text_of

from .constants import Constants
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
ANY_NAME = "anything"  # Stands for a member whose name is computed.


class Patch(NamedTuple):
    node: Node
    target: str  # The full name, such as `unittest.TestCase.run`; `sys.modules.x` for a module.
    value: Node | None
    scoped: bool = False  # Made through a mocking library, which undoes it.


def patches(view: View) -> Iterator[Patch]:
    syntax, constants = view.syntax, view.constants
    for node in view.nodes(*syntax.assignments):
        target, value = syntax.sides(node)
        if target is not None and (name := _assigned(view, constants, syntax.unwrap(target))):
            yield Patch(node, name, value)
    for call in view.nodes(*syntax.calls):
        if syntax.called_name(call) in _SETTERS:
            yield from _set_by(view, constants, call)
        elif syntax.called_path(call) == "Object.assign" and len(values := syntax.given(call)) == 2:
            owner = _imported(view, values[0])
            for pair in parts(values[1]) if owner and values[1].type in syntax.mappings else ():
                yield Patch(
                    call,
                    f"{owner}.{text_of(syntax.sides(pair)[0] or pair)}",
                    syntax.sides(pair)[1] or pair,
                )


def _assigned(view: View, constants: Constants, target: Node) -> str:
    syntax = view.syntax
    if target.type in syntax.members:
        key: str | None = syntax.last_name(target)
    elif target.type in syntax.subscripts:
        key = constants.text(syntax.index_of(target))
    else:
        return ""
    owner = _imported(view, syntax.owner_of(target))
    return f"{owner}.{key or ANY_NAME}" if owner else ""


def _set_by(view: View, constants: Constants, call: Node) -> Iterator[Patch]:
    """`setattr(owner, "name", value)`, `patch("owner.name", value)` and their like."""
    syntax = view.syntax
    setter, values = syntax.called_name(call), syntax.given(call)
    if setter == "setdefault":
        values.insert(0, syntax.receiver(call) or call)
    if not values:
        return
    scoped = (
        syntax.called_path(call) not in ("setattr", "Object.defineProperty")
        and setter != "setdefault"
    )
    if name := constants.text(values[0]):
        if setter in ("patch", "setattr", "stubGlobal"):
            name = f"globalThis.{name}" if setter == "stubGlobal" else name
            yield Patch(call, name, next(iter(values[1:]), None), scoped)
    elif len(values) > 1 and (owner := _imported(view, values[0])):
        keys = constants.atoms(values[1]) or constants.atoms(syntax.looped_over(values[1]))
        for key in keys or (ANY_NAME,):
            yield Patch(call, f"{owner}.{key}", next(iter(values[2:]), None), scoped)


def _imported(view: View, node: Node | None) -> str:
    syntax = view.syntax
    written = syntax.dotted(node) or ""
    head = written.partition(".")[0]
    if head in _GLOBALS:
        return written
    if node is None or head in syntax.self_names:
        return ""
    if not head or head in view.source.imports.names:
        return view.name(node)
    items = syntax.looped_over(node) if node.type in syntax.names else None
    first = (
        next(iter(parts(items)), None)
        if items is not None and items.type in syntax.sequences
        else None
    )
    return (
        view.name(first)
        if (syntax.dotted(first) or "").partition(".")[0] in view.source.imports.names
        else ""
    )
