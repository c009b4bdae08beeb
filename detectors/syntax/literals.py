"""The value of a literal, as a Python object whatever the language."""

from typing import Any

from tree_sitter import Node

from redhand.syntax import parts, text_of

from ..languages.literals import UNKNOWN as UNKNOWN
from ..languages.literals import unescape as unescape
from .nodes import unwrap

_WORDS = {"true": True, "false": False, "none": None, "null": None, "undefined": None}
_COLLECTIONS = {"list": list, "array": list, "tuple": tuple, "expression_list": tuple, "set": set}


def literal(node: Node | None) -> Any:
    """A number, string, bytes, bool, None, or a list, tuple, set or dict of them; else UNKNOWN."""
    if node is None:
        return UNKNOWN
    try:
        return _value(node)
    except (ValueError, TypeError, KeyError, OverflowError):
        return UNKNOWN


def _value(node: Node) -> Any:
    node = unwrap(node)
    kind = node.type
    if kind in ("integer", "float", "number"):
        return _number(text_of(node))
    if kind in ("string", "template_string"):
        return _string(node)
    if kind == "concatenated_string":
        first, *others = (_string(part) for part in parts(node))
        return first + first[:0].join(others)
    if kind in ("unary_operator", "unary_expression"):
        sign = {"-": -1, "+": 1}[text_of(node.child_by_field_name("operator"))]
        return sign * +_value(parts(node)[0])
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind]([_value(part) for part in parts(node)])
    if kind in ("dictionary", "object"):
        return dict([_pair(part) for part in parts(node)])
    return _WORDS[kind]


def _number(text: str) -> int | float:
    try:
        return int(text.removesuffix("n"), 0)
    except ValueError:
        return float(text)


def _pair(node: Node) -> tuple[Any, Any]:
    key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
    if key is None or value is None:
        raise ValueError(node.type)
    return text_of(key) if key.type == "property_identifier" else _value(key), _value(value)


def _string(node: Node) -> Any:
    pieces = node.named_children
    if any(piece.type in ("interpolation", "template_substitution") for piece in pieces):
        raise ValueError(node.type)
    text = text_of(node)
    if not pieces or pieces[0].type != "string_start":
        return unescape(text[1:-1])
    opening = text_of(pieces[0]).lower()
    body = text[len(opening) : -len(opening.lstrip("rbfut"))]
    if "f" in opening:
        body = body.replace("{{", "{").replace("}}", "}")
    body = body if "r" in opening else unescape(body)
    return body.encode("latin-1") if "b" in opening else body
