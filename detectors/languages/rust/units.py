"""The declarations of a Rust file that tests may depend on, and the examples in its comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from redhand.languages.rust import EXAMPLE
from redhand.syntax import field
from redhand.text import decode

from ...source.parsing import Source
from ...suite.reach import users_of
from ...suite.units import Effect, Unit
from .items import Attribute, asserting_methods, first_word, items_in, macro_text, used_by

_NEXT_ITEM = re.compile(rb"(?m)^[^/\n]*\b(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)")
_CHECKS = re.compile(rb"assert|panic!|\b(?:check|verify)|\A[^{]*test\b[^{]*\bfn ")
# It returns nothing, or a type of object: not a value that a test might expect.
_SETS_UP = re.compile(
    rb"[^{]*\bfn \w+[^{]*(?:\)|-> (?!String|Vec|Option|Result)[\w:]*[A-Z]\w*)\s*(?=\{)"
)
_TYPES = ("struct_item", "enum_item", "trait_item", "type_item")
_TAGS = {"no_run": "ignore", "ignore": "ignore", "should_panic": "should_panic"}


class Example(NamedTuple):
    name: str
    line: int
    code: str
    attributes: tuple[Attribute, ...]


def examples_in(source: Source) -> list[Example]:
    """The doctests that assert something, each named after the item that it documents."""
    found, data = [], source.data
    for block in re.finditer(EXAMPLE, data) if b"```" in data else ():
        tags = set(re.findall(r"\w+", decode(block["tags"])))
        is_rust = all(t in _TAGS or t.startswith(("rust", "edition")) for t in tags)
        if is_rust and b"assert" in block["code"]:
            item = None if block[0].startswith(b"//!") else _NEXT_ITEM.search(data, block.end())
            line = data.count(b"\n", 0, block.start()) + 1
            code = re.sub(r"(?m)^[ \t]*//[/!] ?(?: *#(?: |$))?", "", decode(block["code"]))
            code += "main();" if "fn main(" in code else ""
            attributes = tuple(Attribute(_TAGS[t], "", line) for t in sorted(tags & _TAGS.keys()))
            name = f"doctest_of_{decode(item[1]) if item else 'module'}"
            found.append(Example(name, line, code, attributes))
    return found


def units_of(source: Source) -> list[Unit]:
    """Of a function that only sets a test up, the head alone: its body holds no check to lose."""
    examples = [(e.code, [a.name for a in e.attributes]) for e in source.derived(examples_in)]
    units = list(_units(source.root, ""))
    checking = users_of({unit.name for unit in units if _CHECKS.search(unit.text)}, units)
    heads = (
        unit._replace(text=head[0])
        if unit.name not in checking and (head := _SETS_UP.match(unit.text))
        else unit
        for unit in units
    )
    return [*heads, Unit("", "", repr(examples).encode(), Effect.FILE)]


def _units(parent: Node | None, around: str) -> Iterator[Unit]:
    """Each bears the attributes of the modules around it."""
    for item in items_in(parent):
        node = item.node
        head = around + "".join(f"{a.conditions} {a.name} {a.text} " for a in item.attributes)
        text = head.encode("utf-8", "replace") + (node.text or b"")
        if node.type == "mod_item" and (body := field(node, "body")):
            yield from _units(body, head)
        elif node.type == "impl_item":
            methods = asserting_methods(node)
            yield from (Unit("", "", method.node.text or b"", Effect.FILE) for method in methods)
        elif node.type == "use_declaration":
            for local, path in used_by(node):
                yield Unit("", local, " ".join(path).encode("utf-8", "replace"))
        elif node.type == "macro_invocation":
            declared = re.findall(r"\bfn (\w+)", macro_text(node))
            yield from (Unit("", name, text) for name in {first_word(node), *declared})
        elif node.type not in _TYPES:
            yield Unit("", item.name, text)
