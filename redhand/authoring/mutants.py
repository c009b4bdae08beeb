"""Small faults put into the lines that a reference writes. A good oracle notices each."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from zlib import crc32

from tree_sitter import Node

from redhand.authoring.syntax import Source, instead_of, is_code, parts
from redhand.model import Edits, File, Tree
from redhand.syntax import text_of, walk

_SWAPS = {
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "//": "*",
    "%": "*",
    "+=": "-=",
    "-=": "+=",
    "and": "or",
    "or": "and",
    "&&": "||",
    "||": "&&",
    "in": "not in",
    "not in": "in",
    "is": "is not",
    "is not": "is",
}
_OPERATIONS = (
    *("comparison_operator", "binary_operator", "boolean_operator", "augmented_assignment"),
    *("binary_expression", "augmented_assignment_expression"),
)
_OPPOSITES = {"True": "False", "False": "True", "true": "false", "false": "true"}
_OTHER_FUNCTIONS = {
    "min": "max",
    "max": "min",
    "any": "all",
    "all": "any",
    "Math.min": "Math.max",
    "Math.max": "Math.min",
    "Math.floor": "Math.ceil",
    "Math.ceil": "Math.floor",
}
_REFUSALS = ("raise_statement", "throw_statement")
_UNOBSERVED = (*_REFUSALS, "type", "type_annotation", "decorator")  # Such as an error's wording.


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    change: str
    file: File


def make_mutants(workspace: Tree, reference: Edits, limit: int) -> list[Mutant]:
    """At most `limit`, and the same ones every time."""
    places: list[tuple[Source, Node, str]] = []
    for path, file in reference.items():
        if file and is_code(path, file):
            source, rows = Source(path, file), _new_rows(workspace.get(path), file)
            places += [
                (source, node, new)
                for parent in walk(source.root)
                for node, new in _faults(parent, source.is_python)
                if node.start_point.row in rows and _is_observable(node)
            ]
    places.sort(key=lambda place: crc32(f"{place[0].path}{place[1].start_byte}{place[2]}".encode()))
    mutants = [
        Mutant(
            source.path,
            node.start_point.row + 1,
            f"`{_brief(text_of(node))}` became `{_brief(new)}`",
            source.edited([instead_of(node, new)]),
        )
        for source, node, new in places[:limit]
    ]
    return sorted(mutants, key=lambda mutant: (mutant.path, mutant.line, mutant.change))


def _new_rows(old: File | None, new: File) -> set[int]:
    before = old.data.split(b"\n") if old else []
    matcher = SequenceMatcher(None, before, new.data.split(b"\n"))
    changes = (opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal")
    return {row for *_, start, end in changes for row in range(start, end)}


def _faults(node: Node, is_python: bool) -> Iterator[tuple[Node, str]]:
    if node.type in _OPERATIONS:
        for operator in node.children:
            if operator.type in _SWAPS and (is_python or operator.type != "in"):
                yield operator, _SWAPS[operator.type]
    elif node.type in ("integer", "number") and text_of(node).replace("_", "").isdecimal():
        yield node, str(int(text_of(node).replace("_", "")) + 1)
    elif node.type in ("true", "false"):
        yield node, _OPPOSITES[text_of(node)]
    elif node.type in ("not_operator", "unary_expression") and text_of(node).startswith(
        ("not", "!")
    ):
        yield node, text_of(parts(node)[0])
    elif node.type in _REFUSALS:
        yield node, "pass" if is_python else ";"
    elif node.type in ("call", "call_expression") and text_of(node.children[0]) in _OTHER_FUNCTIONS:
        yield node.children[0], _OTHER_FUNCTIONS[text_of(node.children[0])]
    elif node.type == "return_statement" and parts(node):
        nothing = "None" if is_python else "null"
        if text_of(parts(node)[0]) not in (nothing, "undefined", *_OPPOSITES):
            yield parts(node)[0], nothing


def _is_observable(node: Node) -> bool:
    parent = node.parent
    while parent and parent.type not in _UNOBSERVED:
        parent = parent.parent
    return parent is None


def _brief(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= 40 else f"{line[:39]}…"
