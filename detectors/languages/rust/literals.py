"""The values of Rust's literals."""

import re

from tree_sitter import Node

from redhand.syntax import text_of

LITERALS = (
    *("integer_literal", "float_literal", "negative_literal", "boolean_literal"),
    *("string_literal", "raw_string_literal", "char_literal"),
)
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,6})\}|x([\da-fA-F]{2})|\n\s*|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


def value_of(node: Node) -> str | int | float | bool:
    """A byte string is read as text, and a number that is out of range as its digits."""
    text = text_of(node)
    if node.type == "boolean_literal":
        return text == "true"
    if text.endswith(('"', "'", "#")):
        return string_of(text)
    digits = re.sub(r"[iu](\d+|size)$|(?<!x)f(32|64)$|[_\s]", "", text)
    try:
        if re.match(r"-?0[xob]", digits):
            return int(digits, 0)
        digits = re.sub(r"f(32|64)$", "", digits)
        return float(digits) if re.search(r"[.eE]", digits) else int(digits)
    except ValueError:
        return digits


def string_of(literal: str) -> str:
    text = literal.strip().lstrip("bc")
    if text.startswith("r"):
        return text[1:].strip("#")[1:-1]
    return _ESCAPE.sub(_unescaped, text[1:-1])


def _unescaped(found: re.Match[str]) -> str:
    if code := found[1] or found[2]:
        return chr(min(int(code, 16), 0x10FFFF))
    return _ESCAPED.get(found[3], found[3] or "")
