"""The statements at the top of a JavaScript test file, and which tests each can affect."""

from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import parts, text_of, walk

from ...suite.units import Effect, Unit
from .imports import imported_by


def units_of(node: Node) -> Iterator[Unit]:
    inner = node.child_by_field_name("declaration") or node
    is_default = (node.text or b"").startswith(b"export default")
    if node.type == "import_statement":
        yield from (Unit("", local, i.qualified.encode()) for local, i in imported_by(node))
        return
    for declared in parts(inner) if inner.type == "lexical_declaration" else [inner]:
        name = declared.child_by_field_name("name")
        is_named = name is not None and name.type.endswith("identifier") and not is_default
        # A call runs as the file loads, and may declare a test or a stand-in.
        runs = declared.type == "variable_declarator" and any(
            walk(declared, "call_expression", prune=("arrow_function", "function_expression"))
        )
        yield _unit(text_of(name) if is_named else "", declared.text or b"")
        yield from [_unit("", declared.text or b"")] if runs else ()


def _unit(name: str, text: bytes) -> Unit:
    """Tests, hooks and exports are statements with no name."""
    return Unit("", name, text, Effect.NAMED if name else Effect.EVERYTHING)
