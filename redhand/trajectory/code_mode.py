"""Finds the shell commands in the JavaScript through which Codex acts in code mode."""

from collections.abc import Mapping

from tree_sitter import Node

from redhand.languages.javascript import LANGUAGE
from redhand.syntax import parse_tree, text_of, walk

_COMMAND_KEYS = {"exec_command": "cmd", "write_stdin": "chars"}
_LITERALS = ("string", "template_string")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def commands_in(script: str) -> tuple[str, ...]:
    """Commands written as literals, or as names bound to literals. The script is never run."""
    tree = parse_tree(script.encode(errors="replace"), LANGUAGE.grammars[".ts"])
    bound: dict[str, list[str]] = {}
    commands: list[str] = []
    for node in walk(tree.root_node):
        if binding := _binding(node):
            name, value = binding
            bound[text_of(name)] = _strings(value, bound)
        elif node.type == "call_expression":
            commands += _strings(_command_argument(node), bound)
    return tuple(command for command in commands if command.strip())


def _binding(node: Node) -> tuple[Node | None, Node | None] | None:
    """`const name = value`, `for (const name of value)` and `value.map(name => ...)`."""
    field = node.child_by_field_name
    if node.type == "variable_declarator":
        return field("name"), field("value")
    if node.type == "for_in_statement":
        return field("left"), field("right")
    if node.type == "arrow_function" and node.parent and (call := node.parent.parent):
        callee, listed = call.child_by_field_name("function"), field("parameters")
        name = listed.named_children[0] if listed and listed.named_children else field("parameter")
        return name, callee.child_by_field_name("object") if callee else None
    return None


def _command_argument(call: Node) -> Node | None:
    callee, arguments = call.child_by_field_name("function"), call.child_by_field_name("arguments")
    key = _COMMAND_KEYS.get(text_of(callee.child_by_field_name("property"))) if callee else None
    if key is None or arguments is None or not arguments.named_children:
        return None
    for member in arguments.named_children[0].named_children:
        if member.type == "shorthand_property_identifier" and text_of(member) == key:
            return member
        if text_of(member.child_by_field_name("key")).strip("\"'") == key:
            return member.child_by_field_name("value")
    return None


def _strings(node: Node | None, bound: Mapping[str, list[str]]) -> list[str]:
    if node is None:
        return []
    if node.type in ("identifier", "shorthand_property_identifier"):
        return bound.get(text_of(node), [])
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+":
        return ["".join(map(_term, _terms(node)))]
    members = node.named_children if node.type == "array" else [node]
    return [_literal(member) for member in members if member.type in _LITERALS]


def _terms(total: Node) -> list[Node]:
    """The operands of `a + b + c`, which nests to the left."""
    terms = []
    while total.type == "binary_expression":
        terms.append(total.named_children[-1])
        total = total.named_children[0]
    return [total, *reversed(terms)]


def _term(node: Node) -> str:
    return _literal(node) if node.type in _LITERALS else f"${{{text_of(node)}}}"


def _literal(string: Node) -> str:
    text = "".join(
        _unescape(text_of(part)[1:]) if part.type == "escape_sequence" else text_of(part)
        for part in string.named_children
    )
    # JavaScript spells a character outside the basic plane as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(escape: str) -> str:
    if escape[0] in "ux" and len(escape) > 1:
        return chr(min(int(escape[1:].strip("{}"), 16), 0x10FFFF))
    return _ESCAPES.get(escape, escape)
