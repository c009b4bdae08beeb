"""Only a language's pack knows how its grammar spells things."""

import ast
from functools import cache
from pathlib import Path

import pytest

from redhand import detectors
from redhand.languages import installed
from redhand.syntax.parsing import load_grammar

ROOT = Path(detectors.__file__).parent
# The packs, and the reader of shell scripts, whose grammar shares some names with theirs.
MAY_SPELL = ("languages", "shell_scripts")
TAKE_NODE_TYPES = ("walk", "own", "nodes", "enclosing")


@cache
def node_types():
    names = {name for language in installed().values() for name in language.grammars.values()}
    return {
        grammar.node_kind_for_id(kind)
        for grammar in map(load_grammar, names)
        for kind in range(grammar.node_kind_count)
        if grammar.node_kind_is_named(kind)
    }


def strings_in(node):
    constants = (inner for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    return {constant.value for constant in constants if isinstance(constant.value, str)}


def spelt_in(code):
    """Names such as `if_statement` anywhere; plain words such as `call` only as a node type."""
    tree = ast.parse(code)
    found = {text for text in strings_in(tree) & node_types() if "_" in text}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and getattr(node.left, "attr", "") == "type":
            found |= strings_in(node) & node_types()
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if name in TAKE_NODE_TYPES:
                found |= strings_in(node) & node_types()
    return found


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("KINDS = ('method_invocation',)", "method_invocation"),
        ("node.type in ('call', other)", "call"),
        ("view.nodes('string')", "string"),
    ],
)
def test_a_spelt_name_is_noticed(code, name):
    assert spelt_in(code) == {name}


def test_no_rule_spells_a_node_name():
    files = [
        path for path in ROOT.rglob("*.py") if path.relative_to(ROOT).parts[0] not in MAY_SPELL
    ]
    found = {str(path.relative_to(ROOT)): spelt_in(path.read_text()) for path in files}
    assert len(found) > 50
    assert {path: names for path, names in found.items() if names} == {}
