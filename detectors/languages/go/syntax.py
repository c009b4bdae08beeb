"""How tree-sitter-go spells Go."""

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node, Tree

from redhand.syntax import enclosing, field, parts, text_of, walk
from redhand.syntax.parsing import load_grammar

from ..imports import Import
from ..syntax import Syntax
from .imports import package_name

INTEGERS = ("byte", "rune", *(f"{u}int{bits}" for u in ("", "u") for bits in ("", 8, 16, 32, 64)))
ZEROS: dict[str, object] = {
    **dict.fromkeys((*INTEGERS, "float32", "float64"), 0),
    **dict.fromkeys(("error", "any"), None),
    "bool": False,
    "string": "",
}


class GoSyntax(Syntax):
    functions = ("function_declaration", "method_declaration", "func_literal")
    imports = ("import_declaration",)

    blocks = ("block", "statement_list")
    declarations = ("short_var_declaration", "var_spec", "const_spec")
    assignments = ("assignment_statement", *declarations)
    increments = ("inc_statement", "dec_statement")
    handlers = ()
    switches = ("expression_switch_statement",)
    cases = ("expression_case",)

    members = ("selector_expression", "qualified_type")
    subscripts = ("index_expression",)
    wrappers = (
        *("parenthesized_expression", "literal_element", "composite_literal"),
        *("type_conversion_expression", "type_assertion_expression"),
    )
    spreads = ("variadic_argument",)

    numbers = ("int_literal", "float_literal")
    strings = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
    keywords = ("true", "false", "nil")
    sequences = ("literal_value", "expression_list")
    mappings = ("literal_value",)
    pairs = ("keyed_element",)

    barren = ("literal_value", "type_declaration")

    self_names = ()
    lone_cr_ends_line = False

    converting_calls = (*INTEGERS, "float32", "float64", "string", "Clone")
    decoding_calls = ("StdEncoding.DecodeString", "hex.DecodeString")
    equality_calls = ("DeepEqual", "Equal", "EqualFold")
    search_calls = ("strings.Contains", "bytes.Contains", "HasPrefix", "HasSuffix")
    membership_calls = ("slices.Contains",)
    lookup_calls = ()
    filling_calls = ("Add", "Store", "atomic.AddInt32", "atomic.AddInt64", "atomic.AddUint64")
    printing_calls = ("Print", "Printf", "Println")

    def parse(self, data: bytes, grammar: str) -> Tree:
        tree = super().parse(data, grammar)
        if not tree.root_node.has_error:
            return tree
        from .gaps import GAPS  # Few files need them.

        return GAPS.repaired(tree, load_grammar(grammar), data + b"\n")

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        for spec in walk(statement, "import_spec"):
            module = text_of(field(spec, "path"))[1:-1]
            local = text_of(field(spec, "name")) or package_name(module)
            yield "*" if local == "." else local, Import(module)

    def specs(self, declaration: Node) -> list[Node]:
        """Each variable, constant or type of a declaration, be they grouped or not."""
        inner = parts(declaration)
        return parts(inner[0]) if inner and inner[0].type == "var_spec_list" else inner

    def declared_names(self, node: Node) -> list[str]:
        """Those of a spec, a parameter or a field: two for `a, b int`."""
        return [text_of(name) for name in node.children_by_field_name("name") if name.is_named]

    def class_name(self, function: Node) -> str:
        receiver = field(function, "receiver")
        return text_of(next(walk(receiver, "type_identifier"), None)) if receiver else ""

    def instance_names(self, function: Node) -> tuple[str, ...]:
        return tuple(n for p in parts(field(function, "receiver")) for n in self.declared_names(p))

    def parameters(self, function: Node) -> list[str]:
        listed = parts(field(function, "parameters"))
        return [name for part in listed for name in self.declared_names(part) or ["_"]]

    def result_names(self, function: Node) -> list[str]:
        listed = parts(field(function, "result"))
        named = (part for part in listed if part.type == "parameter_declaration")
        return [name for part in named for name in self.declared_names(part)]

    def function_name(self, function: Node) -> str:
        """One in a struct is known with its variable, as `syncCmd.Run`: many share a field."""
        if function.type != "func_literal" or (holder := function.parent) is None:
            return text_of(field(function, "name"))
        holder = holder.parent or holder  # Past the list of values, or the element of a literal.
        if holder.type in self.pairs and (outer := enclosing(holder, *self.assignments)):
            return ".".join(self.last_name(self.sides(node)[0]) for node in (outer, holder))
        return self.last_name(self.sides(holder)[0]) if holder.type in self.assignments else ""

    def statements(self, block: Node | None) -> list[Node]:
        if block is not None and block.type in ("var_declaration", "const_declaration"):
            return self.specs(block)
        return super().statements(block)

    def is_construction(self, call: Node) -> bool:
        """A capital only exports a name, and `New` may well open a connection."""
        return self.called_path(call) in ("time.Date", "big.NewInt", "decimal.NewFromFloat")

    def case_options(self, case: Node) -> list[list[Node]]:
        return [[value] for value in parts(field(case, "value"))]

    def unwrap(self, node: Node) -> Node:
        node = super().unwrap(node)
        is_pointer = node.type == "unary_expression" and self.operator_of(node) in "&*"
        is_lone = node.type == "expression_list" and node.named_child_count == 1
        return self.unwrap(parts(node)[0]) if is_pointer or is_lone else node

    def sides(self, node: Node) -> tuple[Node | None, Node | None]:
        if node.type in self.loops and parts(node)[0].type == "range_clause":
            node = parts(node)[0]
        target, value = super().sides(node)
        return _lone(target), _lone(value)

    def assigned(self, assignment: Node) -> list[tuple[Node, Node | None]]:
        if assignment.type not in self.assignments or self.is_update(assignment):
            return super().assigned(assignment)
        named = [name for name in assignment.children_by_field_name("name") if name.is_named]
        targets = named or parts(field(assignment, "left"))
        values = parts(field(assignment, "right", "value"))
        # In `value, err := f()` the first result stands for the call.
        return list(zip(targets, [*values, *[None] * len(targets)], strict=False))

    def returned(self, statement: Node) -> Node | None:
        listed = super().returned(statement)
        values = parts(listed)
        is_flag = len(values) == 2 and values[1].type in ("nil", "true")
        return values[0] if len(values) == 1 or is_flag else listed

    def label_of(self, key: Node | None) -> str | None:
        """A field's name. In a map the same word would be a variable."""
        key = _lone(key)
        if key is None or key.type != "identifier":
            return None
        literal = key.parent and key.parent.parent and key.parent.parent.parent
        kind = field(literal and literal.parent, "type")
        return None if kind is not None and kind.type == "map_type" else text_of(key)

    def evaluate(self, node: Node) -> Any:
        if node.type == "int_literal" and re.fullmatch(r"0\d+", text := text_of(node)):
            return int(text, 8)
        return super().evaluate(node)

    def string(self, node: Node) -> str | bytes:
        return text_of(node)[1:-1] if node.type == "raw_string_literal" else super().string(node)


def _lone(node: Node | None) -> Node | None:
    """The one value in a list of values, or in an element of a literal."""
    is_holder = node is not None and node.type in ("expression_list", "literal_element")
    return parts(node)[0] if is_holder and len(parts(node)) == 1 else node


SYNTAX = GoSyntax()
