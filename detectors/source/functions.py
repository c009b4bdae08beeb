"""A function's counterpart in the other version of its file."""

from tree_sitter import Node

from ..syntax import Source, text_of, walk
from .shapes import CLASSES, FUNCTIONS, enclosing, field, function_name


def namesake(source: Source, function: Node) -> Node | None:
    """The one function in `source` with the name and the class of `function`."""
    found = functions_in(source).get(function_name(function), [])
    alike = [other for other in found if _class_name(other) == _class_name(function)]
    return alike[0] if len(alike) == 1 else None


def functions_in(source: Source) -> dict[str, list[Node]]:
    return source.derived(_by_name)


def _by_name(source: Source) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for function in walk(source.root, *FUNCTIONS, prune=("call", "string", "return_statement")):
        if name := function_name(function):
            found.setdefault(name, []).append(function)
    return found


def _class_name(function: Node) -> str:
    return text_of(field(enclosing(function, *CLASSES), "name"))
