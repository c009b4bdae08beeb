"""A function's counterpart in the other version of its file."""

from tree_sitter import Node

from redhand.syntax import walk

from .parsing import Source


def namesake(source: Source, function: Node) -> Node | None:
    """The one function in `source` with the name and the class of `function`.

    Of overloads, the one with the same parameters.
    """
    syntax = source.syntax
    found = functions_in(source).get(syntax.function_name(function), [])
    alike = [other for other in found if syntax.class_name(other) == syntax.class_name(function)]
    if len(alike) > 1 and syntax.has_overloads:
        alike = [one for one in alike if syntax.parameters(one) == syntax.parameters(function)]
    return alike[0] if len(alike) == 1 else None


def functions_in(source: Source) -> dict[str, list[Node]]:
    return source.derived(_by_name)


def _by_name(source: Source) -> dict[str, list[Node]]:
    syntax, found = source.syntax, dict[str, list[Node]]()
    for function in walk(source.root, *syntax.functions, prune=(*syntax.barren, *syntax.returns)):
        if name := syntax.function_name(function):
            found.setdefault(name, []).append(function)
    return found
