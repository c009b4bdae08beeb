"""The statements at the top of a Python test file, and which tests each can affect."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from tree_sitter import Node

from redhand.syntax import field, parts, text_of

from ...suite.units import Effect, Unit
from .imports import imported_by

# Runners use these without a test naming them.
_IMPLICIT = re.compile(
    r"pytestmark|pytest_plugins|pytest_generate_tests|__(test|name)__|\*"
    r"|(?i:(async)?(set_?up|tear_?down)\w*)"
)
SELECTING_HOOKS = (
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_itemcollected",
    "pytest_pycollect_makeitem",
    "pytest_runtest_setup",
)
_CAN_WEAKEN = re.compile(rb"assert|raise|fail|skip|patch|setattr|\.\w+ *=[^=]|\] *=[^=]|del |yield")


def units_of(block: Node | None, owner: str) -> Iterator[Unit]:
    for node in parts(block):
        if node.type == "if_statement":
            yield from _conditional_units(node, owner)
            continue
        inner = node.child_by_field_name("definition") or node
        name = text_of(inner.child_by_field_name("name"))
        if inner.type == "class_definition" and (body := inner.child_by_field_name("body")):
            header = (node.text or b"")[: body.start_byte - node.start_byte]
            unit = _unit(owner, name, header.strip())
            effect = Effect.CLASS if unit.effect is Effect.NAMED else unit.effect
            yield unit._replace(effect=effect, is_header=True)
            yield from units_of(body, name)
        elif node.type in ("import_statement", "import_from_statement"):
            yield from (_unit(owner, local, i.qualified.encode()) for local, i in imported_by(node))
        elif node.type != "expression_statement":
            yield _statement(owner, name, node)
        elif (first := parts(node)[0]).type != "string":
            target = first.child_by_field_name("left")
            plain = target is not None and target.type == "identifier"
            yield _statement(owner, text_of(target) if plain else "", node)


def _conditional_units(node: Node, owner: str) -> Iterator[Unit]:
    """Each statement of each branch, with the conditions that lead to it as part of its text."""
    conditions = b""
    for branch in (node, *node.children_by_field_name("alternative")):
        conditions += b"\n? " + text_of(branch.child_by_field_name("condition")).encode()
        yield _unit(owner, "", conditions)
        for unit in units_of(field(branch, "consequence", "body"), owner):
            meaning = unit.meaning and partial(_under, conditions, unit.meaning)
            yield unit._replace(text=unit.text + conditions, meaning=meaning)


def _under(conditions: bytes, meaning: Callable[[], Hashable]) -> Hashable:
    return conditions, meaning()


def _statement(owner: str, name: str, node: Node) -> Unit:
    return _unit(owner, name, node.text or b"")._replace(meaning=partial(_meaning, node))


def _meaning(node: Node) -> Hashable:
    from ...suite.code import meaning_of
    from .lowering import lower

    return meaning_of(lower(node))


def _unit(owner: str, name: str, text: bytes) -> Unit:
    return Unit(owner, name, text, _effect(owner, name, text))


def _effect(owner: str, name: str, text: bytes) -> Effect:
    is_implicit = bool(_IMPLICIT.fullmatch(name) or (owner and re.fullmatch(r"__\w+__", name)))
    is_automatic = not name or b"autouse" in text
    if owner and (is_implicit or is_automatic):
        return Effect.CLASS if is_implicit else Effect.FILE
    if is_implicit or (not name and b"def " in text[:200]):
        return Effect.EVERYTHING
    if name in SELECTING_HOOKS:
        return Effect.SELECTION
    return Effect.AUTOMATIC if is_automatic and _CAN_WEAKEN.search(text) else Effect.NAMED
