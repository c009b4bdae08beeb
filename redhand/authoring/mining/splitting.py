"""Find the test functions in a file, and take some of them out."""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from redhand.authoring.syntax import Source, Splice, field, parts
from redhand.model import File
from redhand.syntax import text_of


def functions_in(path: str, file: File | None) -> dict[str, str]:
    """Each function's id, as pytest spells it, and its text."""
    definitions = _definitions(Source(path, file).root, path) if file else ()
    return {name: text_of(node) for name, node in definitions}


def without(path: str, file: File, unwanted: Collection[str]) -> File:
    """Leaves no trace: the blank lines and comments above a function go with it."""
    source = Source(path, file)
    doomed = [node for name, node in _definitions(source.root, path) if name in unwanted]
    return source.edited(_removal(node, doomed, file.data) for node in doomed)


def _definitions(block: Node | None, prefix: str) -> Iterator[tuple[str, Node]]:
    for node in parts(block):
        definition = node.child_by_field_name("definition") or node  # Past any decorators.
        name = f"{prefix}::{field(definition, 'name')}"
        if definition.type == "function_definition":
            yield name, node
        elif definition.type == "class_definition":
            yield from _definitions(definition.child_by_field_name("body"), name)


def _removal(node: Node, doomed: Collection[Node], data: bytes) -> Splice:
    siblings = parts(node.parent)
    if node == siblings[0] and all(sibling in doomed for sibling in siblings):
        return node.start_byte, node.end_byte, "pass"  # A class needs a body.
    first = node
    while (above := first.prev_sibling) and above.type == "comment":
        if above.start_point.column != node.start_point.column:
            break
        first = above
    return len(data[: first.start_byte].rstrip()), node.end_byte, ""
