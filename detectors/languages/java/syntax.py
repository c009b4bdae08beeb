"""How tree-sitter-java spells Java."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import field, parts, text_of

from ..imports import Import
from ..syntax import Syntax

TYPE_DECLARATIONS = (
    "class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "annotation_type_declaration",
)
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))", re.DOTALL)
_CHARACTERS = {**dict(zip("bfnrst", "\b\f\n\r \t", strict=True)), "\n": ""}


class JavaSyntax(Syntax):
    functions = (
        "method_declaration",
        "constructor_declaration",
        "compact_constructor_declaration",
        "lambda_expression",
    )
    classes = TYPE_DECLARATIONS
    decorators = ("annotation", "marker_annotation")
    imports = ("import_declaration",)

    blocks = ("block", "constructor_body")
    assignments = ("assignment_expression", "variable_declarator")
    declarations = ("variable_declarator",)
    inline_bindings = ("resource",)
    increments = ("update_expression",)
    raises = ("throw_statement",)
    asserts = ("assert_statement",)
    switches = ("switch_expression",)
    cases = ("switch_block_statement_group", "switch_rule")
    loops = ("for_statement", "enhanced_for_statement")

    calls = ("method_invocation", "object_creation_expression")
    argument_lists = ("argument_list", "annotation_argument_list")
    keyword_arguments = ("element_value_pair",)
    members = ("field_access", "scoped_identifier", "scoped_type_identifier")
    subscripts = ("array_access",)
    wrappers = (
        "parenthesized_expression",
        "cast_expression",
        "generic_type",
        "array_creation_expression",
    )

    numbers = (
        *(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")),
        "decimal_floating_point_literal",
    )
    strings = ("string_literal", "character_literal")
    keywords = ("true", "false", "null_literal")
    sequences = ("array_initializer", "element_value_array_initializer")

    barren = ("string_literal", "modifiers", "argument_list", "array_initializer")

    number_suffix = "[lLfFdD]"

    sequence_calls = ("List.of", "Set.of", "Stream.of", "asList", "singletonList", "entry")
    mapping_calls = ("Map.of", "singletonMap")
    converting_calls = (
        *("valueOf", "Optional.of", "copyOf", "completedFuture", "BigDecimal", "BigInteger"),
        *("ArrayList", "HashMap", "HashSet", "String", "ofEntries"),
    )
    copying_calls = ("toString", "clone", "getBytes", "toCharArray", "toList")
    equality_calls = ("equals", "equalsIgnoreCase", "contentEquals", "deepEquals")
    search_calls = ("startsWith", "endsWith", "contains")
    membership_calls = ("contains", "containsKey")
    lookup_calls = ("get", "getOrDefault")
    store_calls = ("put", "putIfAbsent")
    filling_calls = ("add", "put", "push", "incrementAndGet", "getAndIncrement")
    taking_calls = ("pop", "poll", "next", "remove")
    printing_calls = ("print", "println", "printf")
    size_calls = ("size", "length")

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        """Also of a `package` statement, which brings in all of that package."""
        written = next(filter(None, map(self.dotted, parts(statement))), "")
        if parts(statement)[-1].type == "asterisk" or statement.type == "package_declaration":
            yield "*", Import(written)
        else:
            module, _, name = written.rpartition(".")
            yield name, Import(module, name)

    def instance_names(self, function: Node) -> tuple[str, ...]:
        """A field needs no `this` before it."""
        fields = (m for m in parts(function.parent) if "static" not in modifiers_of(m))
        variables = (v for member in fields for v in member.children_by_field_name("declarator"))
        return (*self.self_names, *(text_of(field(variable, "name")) for variable in variables))

    def is_method(self, function: Node) -> bool:
        return function.type != "lambda_expression" and "static" not in modifiers_of(function)

    def decorators_of(self, definition: Node) -> list[Node]:
        return [node for node in _modifier_nodes(definition) if node.type in self.decorators]

    def decorated(self, decorator: Node) -> Node | None:
        return decorator.parent and decorator.parent.parent

    def inputs_of(self, node: Node) -> list[Node]:
        if node.type != "method_invocation":
            return super().inputs_of(node)
        return [part for part in (field(node, "object"), field(node, "arguments")) if part]

    def body_of(self, node: Node) -> list[Node]:
        if node.type not in self.cases:
            return super().body_of(node)
        return [s for part in parts(node)[1:] for s in self.statements(part)]

    def case_options(self, case: Node) -> list[list[Node]]:
        labels = (part for part in parts(case) if part.type == "switch_label")
        return [[value] for label in labels for value in parts(label)]

    def is_return(self, statement: Node) -> bool:
        return statement.type in (*self.returns, "yield_statement") or _is_case_value(statement)

    def returned(self, statement: Node) -> Node | None:
        if _is_case_value(statement):
            return statement
        return next(iter(parts(statement)), None) if self.is_return(statement) else None

    def number(self, text: str) -> int | float:
        is_octal = re.fullmatch(r"0[0-7_]+[lL]?", text)
        return super().number(f"0o{text}" if is_octal else text)

    def string(self, node: Node) -> str:
        text = text_of(node)
        text = _text_block(text) if text.startswith('"""') else text[1:-1]
        if "\\" not in text:
            return text
        units = _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass")
        return units.decode("utf-16", "replace")


def members_of(declaration: Node) -> list[Node]:
    members = parts(field(declaration, "body") or parts(declaration)[-1])
    has_more = bool(members) and members[-1].type == "enum_body_declarations"
    return [*members[:-1], *parts(members[-1])] if has_more else members


def modifiers_of(declaration: Node) -> set[str]:
    return {node.type for node in _modifier_nodes(declaration)}


def _modifier_nodes(declaration: Node) -> list[Node]:
    first = declaration.child(0) if declaration.child_count else None
    return first.children if first is not None and first.type == "modifiers" else []


def _is_case_value(node: Node) -> bool:
    """`2` in `return switch (n) { case 1 -> 2; }`."""
    rule = node.parent and node.parent.parent
    if rule is None or rule.type != "switch_rule" or node.type.endswith("statement"):
        return False
    switch = rule.parent and rule.parent.parent
    return switch is not None and switch.parent is not None and switch.parent.type != "block"


def _text_block(text: str) -> str:
    """The line of the closing quotes counts towards the indentation. Other blank ones do not."""
    lines = text[:-3].split("\n")[1:] or [""]
    margin = min(len(s) - len(s.lstrip()) for s in (*filter(str.strip, lines), lines[-1]))
    return "\n".join(line[margin:].rstrip() for line in lines)


def _character(found: re.Match[str]) -> str:
    if found[3]:
        return _CHARACTERS.get(found[3], found[3])
    return chr(int(found[1], 16) if found[1] else int(found[2], 8))


SYNTAX = JavaSyntax()
