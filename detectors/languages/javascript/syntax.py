"""How tree-sitter-typescript spells JavaScript and TypeScript."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from tree_sitter import Node, Tree

from redhand.syntax import field, parts, text_of
from redhand.syntax.parsing import load_grammar

from ..imports import Import, Imports
from ..syntax import Syntax
from .imports import imported_by

# The grammar takes these type arguments for comparisons, with no error to show for it.
_MISREAD = rb"<(?:\s*(?:typeof )?import\(|(?<=\w<)[^`<]*>`)"


class JavaScriptSyntax(Syntax):
    functions = (
        "function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
    )
    classes = ("class_declaration", "class")
    decorators = ("decorator",)
    imports = ("import_statement",)

    blocks = ("statement_block",)
    inert = ("string", "empty_statement")
    assignments = (
        "assignment_expression",
        "augmented_assignment_expression",
        "variable_declarator",
    )
    declarations = ("variable_declarator",)
    increments = ("update_expression",)
    yields = ("yield_expression",)
    raises = ("throw_statement",)
    switches = ("switch_statement",)
    cases = ("switch_case",)
    loops = ("for_statement", "for_in_statement")

    names = ("identifier", "shorthand_property_identifier")
    bound_names = ("identifier", "shorthand_property_identifier_pattern")
    calls = ("call_expression", "new_expression")
    members = ("member_expression",)
    subscripts = ("subscript_expression",)
    wrappers = (
        "parenthesized_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
    )
    spreads = ("spread_element",)

    numbers = ("number",)
    strings = ("string", "template_string")
    patterns = ("regex",)
    keywords = ("true", "false", "null", "undefined")
    sequences = ("array",)
    mappings = ("object",)
    pairs = ("pair",)
    labels = ("property_identifier",)

    chains = ("union_type",)
    barren = ("string", "decorator")

    keyword_values = MappingProxyType({**Syntax.keyword_values, "undefined": None})
    number_suffix = "n"

    converting_calls = (
        *("parse", "stringify", "freeze", "resolve", "structuredClone", "from", "fromEntries"),
    )
    copying_calls = ("slice", "toString", "decode", "encode")
    decoding_calls = ("atob",)
    equality_calls = ("isDeepStrictEqual", "isEqual", "deepEqual")
    search_calls = ("startsWith", "endsWith", "includes")
    membership_calls = ("includes", "has")
    store_calls = ("set",)
    filling_calls = ("add", "push", "set")
    taking_calls = ("pop", "shift", "next")
    printing_calls = ("log",)
    size_calls = ("length",)

    def parse(self, data: bytes, grammar: str) -> Tree:
        tree = super().parse(data, grammar)
        if not (tree.root_node.has_error or re.search(_MISREAD, data)):
            return tree
        from .gaps import GAPS  # Few files need them.

        return GAPS.repaired(tree, load_grammar(grammar), data)

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        return imported_by(statement)

    def loaded_by(self, call: Node, imports: Imports) -> Import | None:
        callee = self.callee(call)
        is_keyword = callee is not None and callee.type == "import"
        if not is_keyword and imports.resolve(self.called_path(call)) != "require":
            return None
        module = self.literal(self.first_given(call))
        return Import(module.removeprefix("node:")) if isinstance(module, str) else None

    def destructured(self, target: Node) -> Iterator[tuple[str, str]]:
        for part in parts(target) if target.type == "object_pattern" else ():
            yield text_of(field(part, "key") or part), text_of(field(part, "value") or part)

    def function_name(self, function: Node) -> str:
        if name := super().function_name(function):
            return name
        holder = function.parent
        is_field = holder is not None and holder.type == "public_field_definition"
        return self.last_name(field(holder, "name")) if is_field else ""

    def body_of(self, node: Node) -> list[Node]:
        if node.type in self.cases:
            return [
                s for part in node.children_by_field_name("body") for s in self.statements(part)
            ]
        return super().body_of(node)

    def string(self, node: Node) -> str | bytes:
        if any(piece.type == "template_substitution" for piece in node.named_children):
            raise ValueError(node.type)
        return super().string(node)


SYNTAX = JavaScriptSyntax()
