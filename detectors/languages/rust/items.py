"""Items with their attributes, and the names that a `use` binds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of

from .tokens import split, words

Path = tuple[str, ...]


class Attribute(NamedTuple):
    name: str  # `tokio::test`
    text: str  # Inside its brackets, or after its `=`.
    line: int
    conditions: tuple[str, ...] = ()  # Of each `cfg_attr` around it.


class Item(NamedTuple):
    """Also a statement or a parameter: the grammar puts attributes beside them all."""

    node: Node
    attributes: tuple[Attribute, ...]

    @property
    def name(self) -> str:
        return text_of(field(self.node, "name"))

    def has(self, name: str) -> bool:
        return any(attribute.name == name for attribute in self.attributes)


def items_in(parent: Node | None) -> Iterator[Item]:
    """An inner attribute, `#![...]`, is given to each item after it."""
    inner: list[Attribute] = []
    outer: list[Attribute] = []
    for node in parts(parent):
        if node.type in ("attribute_item", "inner_attribute_item"):
            found = _attributes(text_of(parts(node)[0]), line_of(node), ())
            (outer if node.type == "attribute_item" else inner).extend(found)
        else:
            is_macro = node.type == "expression_statement" and _is_macro(node.children[0])
            yield Item(node.children[0] if is_macro else node, (*inner, *outer))
            outer = []


def _is_macro(node: Node) -> bool:
    return node.type == "macro_invocation"


def _attributes(text: str, line: int, conditions: tuple[str, ...]) -> Iterator[Attribute]:
    found = re.fullmatch(r"(?s)\s*([\w:]+)\s*(?:\((.*)\)|=(.*))?\s*", text)
    if found and found[1] == "cfg_attr" and found[2]:
        condition, *applied = split(found[2], ",")
        for each in applied:
            yield from _attributes(each, line, (*conditions, condition))
    elif found:
        yield Attribute(found[1].removeprefix("::"), found[2] or found[3] or "", line, conditions)


def asserting_methods(block: Node) -> Iterator[Item]:
    """Of an `impl`. Types are not inferred, so only these are followed, and by their names."""
    for method in items_in(field(block, "body")) if field(block, "trait") is None else ():
        text = method.node.text or b""
        if re.match(rb"[^{]*\bself\b", text) and re.search(rb"\bassert\w*!", text):
            yield method


def path_of(node: Node | None) -> Path:
    """`a::B::<T>::c` is `("a", "B", "c")`, and `<A as B>::c` is `("A", "c")`."""
    if node is None:
        return ()
    if node.type in ("scoped_identifier", "scoped_type_identifier"):
        return (*path_of(field(node, "path")), text_of(field(node, "name")))
    if node.type.startswith(("generic_", "bracketed_", "qualified_")):
        return path_of(parts(node)[0])
    return (text_of(node),)


def used_by(node: Node, prefix: Path = ()) -> Iterator[tuple[str, Path]]:
    """Each local name of a `use`, or `*`, and the path that it stands for."""
    if node.type in ("use_declaration", "use_list"):
        for part in parts(node):
            yield from used_by(part, prefix) if part.type != "visibility_modifier" else ()
    elif node.type == "scoped_use_list":
        yield from used_by(parts(node)[-1], prefix + path_of(field(node, "path")))
    elif node.type == "use_wildcard":
        yield "*", prefix + path_of(next(iter(parts(node)), None))
    else:
        is_renamed = node.type == "use_as_clause"
        path = prefix + path_of(field(node, "path") if is_renamed else node)
        path = path[:-1] if prefix and path[-1] == "self" else path
        yield text_of(field(node, "alias")) or path[-1], path


def macro_text(node: Node) -> str:
    """Inside the outer brackets of a macro's invocation or definition."""
    if node.type == "macro_invocation":
        return text_of(node.children[-1])[1:-1]
    return " ".join(map(text_of, parts(node)[1:]))


def first_word(macro: Node) -> str:
    """A macro that declares a test is most often given its name first."""
    given = (word for word in words(macro_text(macro)) if word.isidentifier())
    return next((word for word in given if word not in ("name", "fn", "test")), "")
