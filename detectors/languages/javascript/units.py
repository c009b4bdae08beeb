"""The statements at the top of a JavaScript test file, and which tests each can affect."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import field, parts, text_of, walk
from redhand.text import decode

from ...suite.units import Effect, Unit
from .imports import imported_by

_PLAIN = re.compile(
    rb"""(?P<callee>it|test|describe)\(\s*(?P<literal>["'])(?P<title>[^\\\n]+?)(?P=literal),"""
)


def units_of(node: Node) -> Iterator[Unit]:
    inner = node.child_by_field_name("declaration") or node
    is_default = (node.text or b"").startswith(b"export default")
    if node.type == "import_statement":
        yield from (Unit("", local, i.qualified.encode()) for local, i in imported_by(node))
        return
    if node.type == "expression_statement":
        yield from _in_group(node, b"")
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


def _in_group(node: Node, place: bytes) -> Iterator[Unit]:
    """A plain test is a unit named by its title. Whatever else is in a group affects all of it."""
    text = node.text or b""
    plain = _PLAIN.match(text)
    given = parts(field(parts(node)[0], "arguments")) if plain else []
    body = field(given[1], "body") if len(given) == 2 else None
    # Not so in `it("a", f).skip()`, where the outermost call is another.
    if not (plain and body and given[0].start_byte == node.start_byte + plain.start("literal")):
        yield _unit("", place + text)
    elif plain["callee"] != b"describe":
        yield _unit(decode(plain["title"]), place + text)
    elif body.type != "statement_block":
        yield _unit("", place + text)
    else:
        place += text[: body.start_byte - node.start_byte]
        yield _unit("", place)
        others = 0  # A test that moves past a `return` no longer runs.
        for statement in parts(body):
            yield from _in_group(statement, b"%b %d " % (place, others))
            others += not _PLAIN.match(statement.text or b"")


def _unit(name: str, text: bytes) -> Unit:
    """Hooks, exports and other tests are statements with no name."""
    return Unit("", name, text, Effect.NAMED if name else Effect.EVERYTHING)
