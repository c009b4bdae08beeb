"""How tree-sitter-python spells things."""

import re
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

from tree_sitter import Node, Tree

from redhand.syntax import Unreadable, field, parts, text_of, walk
from redhand.syntax.parsing import load_grammar
from redhand.text import decode

from ..imports import Import, Imports
from ..literals import unescape
from ..syntax import Syntax
from .imports import imported_by

# In these, plain ASCII inside a comment can spell a line break.
_ESCAPING_CODEC = (
    rb"(?i)(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*"
    rb"(u(?:tf)?[-_]?7|[\w-]*(?:escape|utf[-_]?7)|hz[\w-]*|punycode|idna)(?![\w-])"
)
# The grammar takes this for a type alias, with no error to show for it.
_MISREAD = rb"type(?<![^\s]type)\([\w.]+\)\.\w+ ="
_COLLECTIONS = {"tuple": tuple, "expression_list": tuple, "set": set}


class PythonSyntax(Syntax):
    roots = ("module",)
    functions = ("function_definition", "lambda")
    classes = ("class_definition",)
    decorators = ("decorator",)
    imports = ("import_statement", "import_from_statement")

    inert = ("string",)
    placeholders = ("pass_statement", "ellipsis")
    assignments = declarations = ("assignment", "augmented_assignment")
    inline_bindings = ("named_expression", "as_pattern")
    outer_declarations = ("global_statement", "nonlocal_statement")
    yields = ("yield",)
    raises = ("raise_statement",)
    asserts = ("assert_statement",)
    handlers = ("except_clause",)
    branches = ("if_statement", "elif_clause")
    switches = ("match_statement",)
    cases = ("case_clause",)

    calls = ("call",)
    keyword_arguments = ("keyword_argument",)
    members = ("attribute",)
    subscripts = ("subscript",)
    operations = ("comparison_operator", "boolean_operator", "binary_operator")
    unary_operations = ("unary_operator", "not_operator")
    choices = ("conditional_expression",)
    spreads = ("list_splat",)
    awaits = ("await",)
    comprehensions = ("generator_expression", "list_comprehension")

    numbers = ("integer", "float")
    strings = ("string",)
    joined_strings = ("concatenated_string",)
    keywords = ("true", "false", "none")
    sequences = ("list", "tuple", "set", "expression_list")
    mappings = ("dictionary",)
    pairs = ("pair",)

    chains = ("union_type",)
    barren = (
        *("call", "list", "dictionary", "tuple", "string", "assert_statement", "parameters"),
        "decorator",
    )

    keyword_values = MappingProxyType({"True": True, "False": False, "None": None})
    self_names = ("self", "cls")

    mapping_calls = ("dict",)
    converting_calls = (
        *("list", "tuple", "set", "frozenset", "str", "int", "float", "bytes", "date"),
        *("time", "datetime", "timedelta", "fromisoformat", "array", "approx", "loads", "dumps"),
        *("parse", "deepcopy", "repr"),
    )
    copying_calls = ("copy", "decode", "encode", "strip")
    decoding_calls = ("b64decode", "fromhex", "unhexlify")
    equality_calls = ("isclose", "array_equal")
    search_calls = ("startswith", "endswith")
    member_calls = ("getattr",)
    filling_calls = ("append", "add", "extend", "update", "insert", "set")
    taking_calls = ("pop", "next")
    printing_calls = ("print",)
    size_calls = ("len", "sum")

    def parse(self, data: bytes, grammar: str) -> Tree:
        if cookie := re.match(_ESCAPING_CODEC, data):
            raise Unreadable(f"declares the encoding {decode(cookie[1])}, which can hide code")
        tree = super().parse(data, grammar)
        if not (tree.root_node.has_error or re.search(_MISREAD, data)):
            return tree
        from .gaps import GAPS  # Few files need them.

        return GAPS.repaired(tree, load_grammar(grammar), data)

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        return imported_by(statement)

    def loaded_by(self, call: Node, imports: Imports) -> Import | None:
        if imports.resolve(self.called_path(call)) not in ("__import__", "importlib.import_module"):
            return None
        module = self.literal(self.first_given(call))
        return Import(module) if isinstance(module, str) else None

    def lasting_names(self, function: Node) -> set[str]:
        mutable_defaults = re.findall(r"(\w+) *= *[\[{]", text_of(field(function, "parameters")))
        return super().lasting_names(function).union(mutable_defaults)

    def sides(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type == "as_pattern":
            return field(node, "alias"), parts(node)[0]
        return field(node, "left", "name", "key"), field(node, "right", "value")

    def assigned(self, assignment: Node) -> list[tuple[Node, Node | None]]:
        found = super().assigned(assignment)
        for target, value in found:
            if target.type == "pattern_list" and value and value.type in self.sequences:
                return list(zip(parts(target), parts(value), strict=False))
        return found

    def operator_of(self, node: Node) -> str:
        if node.type == "comparison_operator":
            return " ".join(text_of(word) for word in node.children_by_field_name("operators"))
        return super().operator_of(node)

    def choice_parts(self, choice: Node) -> tuple[Node, Node, Node]:
        if_true, condition, if_false = parts(choice)
        return condition, if_true, if_false

    def case_options(self, case: Node) -> list[list[Node]]:
        patterns = [part for part in parts(case) if part.type == "case_pattern"]
        unions = [p for pattern in patterns for p in parts(pattern) if p.type == "union_pattern"]
        options = [[option] for option in parts(unions[0])] if unions else [patterns]
        scalars = (*self.strings, *self.numbers)
        return [[n for p in one for n in walk(p, *scalars, prune=scalars)] for one in options]

    def evaluate(self, node: Node) -> Any:
        if node.type in self.joined_strings:
            first, *others = (self.evaluate(part) for part in parts(node))
            return first + first[:0].join(others)
        value = super().evaluate(node)
        return _COLLECTIONS[node.type](value) if node.type in _COLLECTIONS else value

    def string(self, node: Node) -> str | bytes:
        pieces = node.named_children
        if any(piece.type == "interpolation" for piece in pieces):
            raise ValueError(node.type)
        opening = text_of(pieces[0]).lower()
        body = text_of(node)[len(opening) : -len(opening.lstrip("rbfut"))]
        if "f" in opening:
            body = body.replace("{{", "{").replace("}}", "}")
        body = body if "r" in opening else unescape(body)
        return body.encode("latin-1") if "b" in opening else body


SYNTAX = PythonSyntax()
