"""The ways into the call stack that are no call: `new Error().stack` and `f.caller`."""

from tree_sitter import Node

from redhand.syntax import enclosing, field, parts, text_of

from ...source.functions import functions_in
from ...source.views import View


def enters_stack(view: View, node: Node) -> bool:
    syntax = view.syntax
    if node.type == "shorthand_property_identifier_pattern" and text_of(node) == "stack":
        return _is_fresh_error(view, field(enclosing(node, "variable_declarator"), "value"))
    name = syntax.last_name(node) if node.type in syntax.members else ""
    if name == "caller":
        return syntax.last_name(syntax.owner_of(node)) in ("callee", *functions_in(view.source))
    return name == "stack" and _is_fresh_error(view, syntax.owner_of(node))


def _is_fresh_error(view: View, node: Node | None) -> bool:
    """One that is made for its stack, unlike an error that something else threw."""
    if node is None:
        return False
    node = view.syntax.unwrap(node)
    if view.mentions(f"captureStackTrace({text_of(node)}"):
        return True
    handler = enclosing(node, "catch_clause")
    if handler is not None and text_of(field(handler, "parameter")) == text_of(node):
        return any(s.type == "throw_statement" for s in parts(field(handler.parent, "body")))
    values = view.constants.bindings(node) or [node]
    return all(value and view.syntax.called_name(value).endswith("Error") for value in values)
