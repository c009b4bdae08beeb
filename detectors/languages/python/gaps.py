"""Valid Python, to 3.14, that tree-sitter-python 0.25 refuses or misreads."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import ancestors

from ..recovery import Gaps, StandIn, at, blank, matching, under

_TOKEN = re.compile(
    rb"(?P<string>'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""
    rb"|'(?:\\.|[^\\'\n])*'|\"(?:\\.|[^\\\"\n])*\"|\\\n)"
    rb"|(?P<gap>(?:#[^\n]*+)?\n(?:[ \t\f]*+(?:#[^\n]*+)?\n)*+)(?=(?P<indent>[ \t]*))"
    rb"|(?P<generic>\b(?:def|class|type) +[\w\x80-\xff]+ *\[)|(?P<open>[(\[{])|(?P<close>[)\]}])"
    rb"|[=!<>:]=|(?P<default>=)",
    re.DOTALL,
)


def _known(data: bytes) -> Iterator[StandIn]:
    yield from _in_brackets(data)
    # `f"{x:=^9}"` is no assignment.
    yield from matching(data, rb":(=)[^\s{}'\"]*[{}]", b"_", at("format_specifier"))
    yield from matching(data, rb"\bexcept\b[^\n:#]*(,) *:", b"", at("except_clause"))
    # `type(mock).size = 1` is no type alias.
    yield from matching(data, rb"(?m)^[ \t]*(type)[(\[]", b"name", at("identifier"))
    # In a tuple without brackets, only a name may be unpacked.
    unpacked = rb"(?:[,=]|\b(?:return|yield|in)) *(\*) *(?:[(\[{]|\w{0,2}['\"])"
    yield from matching(data, unpacked, b"~", _starts_an_item)
    outdented = rb"(?m)^([ \t]+)@.*\n(?:\1#.*\n|[ \t]*\n)*(?!\1)[ \t]*(#.*(?:\n[ \t]*#.*)*)"
    for found in re.finditer(outdented, data):  # A comment between a decorator and its function.
        yield StandIn(found.start(2), blank(found[2]), at("decorated_definition"))


def _in_brackets(data: bytes) -> Iterator[StandIn]:
    """Defaults of type parameters, and lines that go on left of where their statement began."""
    opened: list[str | None] = []
    margin = 0
    for token in _TOKEN.finditer(data):
        kind = token.lastgroup
        if kind in ("open", "generic"):
            opened.append(kind)
        elif kind == "close":
            del opened[-1:]
        elif kind == "default" and opened == ["generic"]:
            yield StandIn(token.start(), b",", under("type_parameter"))
        elif kind == "indent" and not opened:
            margin = len(token["indent"].expandtabs())
        elif kind == "indent" and len(token["indent"].expandtabs()) < margin:
            # After these the grammar copes, and joining the lines would cost a comment.
            line = data[data.rfind(b"\n", 0, token.start()) + 1 : token.start()]
            if not line.rstrip().endswith((b",", b"(", b"[", b"{")):
                yield StandIn(token.start(), b" " * len(token["gap"]), _is_bracketed)


def _is_bracketed(node: Node) -> bool:
    if node.type.startswith("string"):
        return False
    marks = (child.type for outer in (node, *ancestors(node)) for child in outer.children)
    return any(mark in ("(", "[", "{") for mark in marks)


def _starts_an_item(sign: Node) -> bool:
    return sign.parent is not None and under("expression_list")(sign.parent)


def _in_types(data: bytes, root: Node) -> Iterator[StandIn]:
    """An annotation may be any expression, but after `name[` the grammar wants a generic type."""
    for found in re.finditer(rb"(?::|->) *([A-Za-z_]\w*)\[", data):
        yield StandIn(found.start(1), b"1" * len(found[1]), _is_in_annotation)


def _is_in_annotation(node: Node) -> bool:
    outer = (n for n in ancestors(node) if n.start_byte == node.start_byte)
    return any(n.type == "type" for n in outer)


GAPS = Gaps(_known, _in_types)
