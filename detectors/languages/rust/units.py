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
from ...suite.units import Effect, Unit, words_of
from .items import Attribute, asserting_methods, first_word, items_in, macro_text, used_by

_NEXT_ITEM = re.compile(rb"(?m)^[^/\n]*\b(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)")
# An assertion, a test, or a panic in a function that has no result to give up on.
_CHECKS = re.compile(
    rb"\b(?:assert|check|verify)\w*[!(]|\A[^{]*\b(?:rs)?test(?:_case)? [^{]*\bfn "
    rb"|\A(?:(?!->)[^{])*\{(?s:.*)panic!"
)
# It returns nothing, or a type of object: not a value that a test might expect.
_SETS_UP = re.compile(
    rb"[^{]*\bfn \w+[^{]*(?:\)|-> (?!String|Vec|Option|Result)[\w:]*[A-Z]\w*)\s*(?=\{)"
)
_COMMENT = re.compile(rb"\n[ \t]*//[^\n]*")
_LOOP = re.compile(rb"\n\s*(?:for|while|loop) ")
_MAX_SET_UP_LINES = 20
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
    examples = [(e.code, [a.name for a in e.attributes]) for e in source.derived(examples_in)]
    imports: dict[str, bytes] = {}
    units = list(_units(source.root, "", imports))
    # The body of a function that only sets a test up holds no check that could be lost.
    heads = {u: head[0] for u in _without_checks(units) if (head := _SETS_UP.match(u.text))}

    def comparable(unit: Unit) -> Unit:
        used = (imports[word] for word in sorted(words_of(unit.text) & imports.keys()))
        return unit._replace(text=heads.get(unit) or b" ".join([unit.text, *used]))

    return [*map(comparable, units), Unit("", "", repr(examples).encode(), Effect.FILE)]


def unfollowed_in(source: Source) -> set[str]:
    """Helpers that check nothing, but in which a test would spend most of its time."""
    return {
        unit.name
        for unit in _without_checks(list(_units(source.root, "", {})))
        if _LOOP.search(unit.text)
        or (_SETS_UP.match(unit.text) and unit.text.count(b"\n") > _MAX_SET_UP_LINES)
    }


def _without_checks(units: list[Unit]) -> list[Unit]:
    checking = users_of({unit.name for unit in units if _CHECKS.search(unit.text)}, units)
    return [unit for unit in units if unit.name not in checking]


def _units(parent: Node | None, around: str, imports: dict[str, bytes]) -> Iterator[Unit]:
    """Each bears the attributes of the modules around it. Private `use`s go into `imports`."""
    for item in items_in(parent):
        node = item.node
        head = around + "".join(f"{a.conditions} {a.name} {a.text} " for a in item.attributes)
        text = head.encode("utf-8", "replace") + _COMMENT.sub(b"", node.text or b"")
        if node.type == "mod_item" and (body := field(node, "body")):
            yield from _units(body, head, imports)
        elif node.type == "impl_item":
            methods = asserting_methods(node)
            yield from (Unit("", "", method.node.text or b"", Effect.FILE) for method in methods)
        elif node.type == "use_declaration":
            paths = {
                local: "_".join(path).encode("utf-8", "replace") for local, path in used_by(node)
            }
            if node.children[0].type == "visibility_modifier":
                yield from (Unit("", local, path) for local, path in paths.items())
            else:
                imports |= paths
        elif node.type == "macro_invocation":
            declared = re.findall(r"\bfn (\w+)", macro_text(node))
            yield from (Unit("", name, text) for name in {first_word(node), *declared})
        elif node.type not in _TYPES:
            yield Unit("", item.name, text)
