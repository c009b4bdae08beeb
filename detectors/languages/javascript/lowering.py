"""Lower JavaScript and TypeScript."""

from tree_sitter import Node

from redhand.syntax import line_of, parts, text_of

from ...suite.code import NOTHING, Code, Parameter
from ...suite.lowering import Lowering, constant, variable
from ..literals import UNKNOWN, unescape
from .imports import imported_by
from .syntax import SYNTAX

_PLAIN = {
    **dict.fromkeys(("lexical_declaration", "variable_declaration"), "block"),
    **dict.fromkeys(("else_clause", "finally_clause", "sequence_expression"), "block"),
    **dict.fromkeys(("array", "array_pattern"), "list"),
    **dict.fromkeys(("spread_element", "rest_pattern"), "star"),
    "expression_statement": "statement",
    "assignment_expression": "assign",
    "ternary_expression": "if",
    "await_expression": "await",
    "yield_expression": "yield",
    "return_statement": "return",
    "throw_statement": "raise",
    "break_statement": "break",
    "continue_statement": "continue",
}
_NAMES = (
    "identifier",
    "type_identifier",
    "this",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
)
_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
    "computed_property_name",
    "template_substitution",
    "assignment_pattern",
)
_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration")
_DECLARATIONS = ("function_declaration", "generator_function_declaration", "import_statement")

lower = Lowering(names=_NAMES, plain=_PLAIN, wrappers=_WRAPPERS)


def _template(node: Node) -> Code:
    pieces = (
        lower(p) if p.type == "template_substitution" else constant(p, unescape(text_of(p)))
        for p in parts(node)
    )
    return Code("format", line_of(node), tuple(pieces))


def _call(node: Node) -> Code:
    function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
    given = node.child_by_field_name("arguments")
    if given is not None and given.type == "template_string":
        return Code("call", line_of(node), (lower(function), _table(given)))
    return lower.code("call", node, [function, *parts(given)])


def _table(template: Node) -> Code:
    """The rows of jest's `test.each` table; any other tagged template is its text."""
    pieces = parts(template)
    names = [name.strip() for name in text_of(next(iter(pieces), None)).split("|")]
    cells = [lower(piece) for piece in pieces if piece.type == "template_substitution"]
    if len(names) < 2 or not all(map(str.isidentifier, names)):
        return _template(template)
    pairs = [
        Code("pair", cell.line, (constant(template, names[index % len(names)]), cell))
        for index, cell in enumerate(cells)
    ]
    rows = (pairs[start : start + len(names)] for start in range(0, len(pairs), len(names)))
    return Code("list", line_of(template), tuple(Code("dict", r[0].line, tuple(r)) for r in rows))


def _object(node: Node) -> Code:
    return Code("dict", line_of(node), tuple(map(_member, parts(node))))


def _member(node: Node) -> Code:
    if node.type in ("spread_element", "rest_pattern"):
        return lower.code("stars", node, parts(node))
    if node.type == "object_assignment_pattern":
        node = parts(node)[0]
    key = node.child_by_field_name("key") or node.child_by_field_name("name") or node
    name = constant(key, text_of(key)) if "identifier" in key.type else lower(key)
    return Code("pair", line_of(node), (name, lower(node.child_by_field_name("value") or node)))


def _parameter(node: Node) -> Parameter:
    target = lower(node.child_by_field_name("pattern") or node)
    default = node.child_by_field_name("value")
    stars = int(target.op == "star")
    target = target.parts[0] if stars else target
    name = target.value if target.op == "name" else ""
    return Parameter(name, target, lower(default) if default else None, stars)


def _function(node: Node) -> Code:
    single = node.child_by_field_name("parameter")
    listed = [single] if single else parts(node.child_by_field_name("parameters"))
    body = node.child_by_field_name("body")
    is_block = body is None or body.type == "statement_block"
    parameters = (p for p in map(_parameter, listed) if p.name != "this")
    return lower.function(node, parameters, returns_body=not is_block)


def _class(node: Node) -> Code:
    members = tuple(
        _declare(member, lower(member.child_by_field_name("value") or member))
        for member in parts(node.child_by_field_name("body"))
        if member.type == "method_definition" or member.child_by_field_name("value")
    )
    clauses = [c for part in parts(node) if part.type == "class_heritage" for c in parts(part)]
    bases = [lower(parts(clause)[0]) for clause in clauses if clause.type == "extends_clause"]
    body = Code("block", line_of(node), members)
    return Code("class", line_of(node), (body, *bases), text_of(node.child_by_field_name("name")))


def _declare(node: Node, value: Code) -> Code:
    name = node.child_by_field_name("name")
    named = name is not None and "identifier" in name.type
    target = Code("name", line_of(node), (), text_of(name)) if named else lower(name)
    return Code("declare", line_of(node), (target, value))


def _export(node: Node) -> Code:
    value = node.child_by_field_name("value")
    if value is None:
        return lower(node.child_by_field_name("declaration"))
    return Code(
        "declare", line_of(node), (Code("name", line_of(node), (), "default"), lower(value))
    )


def _for(node: Node) -> Code:
    loop = lower.fields("while", "condition", "body", "increment")(node)
    return Code("block", loop.line, (lower(node.child_by_field_name("initializer")), loop))


def _try(node: Node) -> Code:
    blocks = (node.child_by_field_name("body"), None, node.child_by_field_name("finalizer"))
    code = lower.code("try", node, blocks)
    if (handler := node.child_by_field_name("handler")) is None:
        return code
    fields = (None, handler.child_by_field_name("parameter"), handler.child_by_field_name("body"))
    return code._replace(parts=(*code.parts, lower.code("handler", handler, fields)))


def _switch(node: Node) -> Code:
    subject = lower(node.child_by_field_name("value"))
    branches: list[Code] = []
    for case in parts(node.child_by_field_name("body")):
        body = [
            part for part in case.children_by_field_name("body") if part.type != "break_statement"
        ]
        if (value := case.child_by_field_name("value")) is None:
            branches.append(Code("const", line_of(case), (), True))
        else:
            branches.append(Code("binary", line_of(case), (subject, lower(value)), "=="))
        branches.append(lower.code("block", case, body))
    return Code("if", line_of(node), tuple(branches))


lower.rules |= {
    **dict.fromkeys(
        ("number", "string", "true", "false", "null", "undefined"),
        lower.literal(SYNTAX.literal, UNKNOWN),
    ),
    **dict.fromkeys(("program", "statement_block"), lower.block(*_DECLARATIONS)),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(("object", "object_pattern"), _object),
    **dict.fromkeys(("arrow_function", "function_expression", "method_definition"), _function),
    **dict.fromkeys(_DECLARATIONS, lambda node: _declare(node, _function(node))),
    **dict.fromkeys(_TYPES, lambda node: NOTHING),
    "import_statement": lambda node: Code("import", line_of(node), (), tuple(imported_by(node))),
    "import": lambda node: variable(node, "require"),
    "type_assertion": lambda node: lower(parts(node)[-1]),
    "regex": lambda node: constant(node, text_of(node.child_by_field_name("pattern"))),
    "variable_declarator": lambda node: _declare(node, lower(node.child_by_field_name("value"))),
    "class_declaration": lambda node: _declare(node, _class(node)),
    "class": _class,
    "member_expression": lower.fields("attribute", "object", label="property"),
    "subscript_expression": lower.fields("index", "object", "index"),
    "augmented_assignment_expression": lower.fields("update", "left", "right", label="operator"),
    "if_statement": lower.fields("if", "condition", "consequence", "alternative"),
    "while_statement": lower.fields("while", "condition", "body"),
    "template_string": _template,
    "binary_expression": lower.binary,
    "unary_expression": lower.unary,
    "update_expression": lower.step,
    "export_statement": _export,
    "for_in_statement": lower.for_each("left", "right"),
    "for_statement": _for,
    "try_statement": _try,
    "switch_statement": _switch,
}
