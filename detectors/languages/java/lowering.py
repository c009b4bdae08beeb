"""Lower Java's statements and expressions. `operations` gives the `java.` ops their meaning."""

import re

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of

from ...suite.code import NOTHING, Code, Definition, Parameter
from ...suite.lowering import Lowering, call, constant, parameter, switch, variable
from ..literals import UNKNOWN
from .syntax import SYNTAX, TYPE_DECLARATIONS

_QUALIFIED_CLASS = re.compile(r"(?:[a-z]\w*\.)+[A-Z]\w*[a-z]\w*")

lower = Lowering(
    names=(),
    plain={
        **dict.fromkeys(("program", "block", "constructor_body", "static_initializer"), "block"),
        **dict.fromkeys(("finally_clause", "resource_specification"), "block"),
        **dict.fromkeys(SYNTAX.sequences, "list"),
        "expression_statement": "statement",
        "ternary_expression": "if",
        "array_access": "index",
        "assert_statement": "assert",
        "return_statement": "return",
        "throw_statement": "java.throw",
        "break_statement": "break",
        "continue_statement": "continue",
    },
    wrappers=("parenthesized_expression", "yield_statement"),
)


def type_name(node: Node | None) -> str:
    """As written, without type arguments: `Map.Entry`, `int[]`."""
    while node is not None and node.type in ("generic_type", "annotated_type"):
        node = parts(node)[0 if node.type == "generic_type" else -1]
    return text_of(node)


def definition_of(node: Node) -> Definition:
    """Of a method, a constructor or a lambda."""
    listed, body = field(node, "parameters"), field(node, "body")
    nodes = [listed] if listed and listed.type == "identifier" else parts(listed)
    parameters = tuple(map(_parameter, nodes))
    if body is None or body.type in SYNTAX.blocks:
        return Definition(text_of(field(node, "name")), node, parameters, lambda: lower(body))
    return Definition("", node, parameters, lambda: lower.code("return", node, [body]))


def _parameter(node: Node) -> Parameter:
    is_variadic = node.type == "spread_parameter"
    name = field(parts(node)[-1] if is_variadic else node, "name") or node
    return parameter(name, text_of(name), is_variadic=is_variadic)


def _target(node: Node | None) -> Code:
    """The interpreter's own ops, which it can assign to."""
    if node is not None and node.type == "field_access":
        return lower.fields("attribute", "object", label="field")(node)
    return variable(node) if node is not None and node.type == "identifier" else lower(node)


def _type(node: Node | None) -> Code:
    return Code("java.type", line_of(node) if node else 0, (), type_name(node))


def _name(node: Node) -> Code:
    return Code("java.name", line_of(node), (), text_of(node))


def _field(node: Node) -> Code:
    if _QUALIFIED_CLASS.fullmatch(text_of(node)):
        return _name(node)
    return lower.fields("java.field", "object", label="field")(node)


def _declare(node: Node) -> Code:
    """A variable, or a resource of `try`."""
    return Code(
        "declare", line_of(node), (_target(field(node, "name")), lower.field(node, "value"))
    )


def _assign(node: Node) -> Code:
    target, value = _target(field(node, "left")), lower.field(node, "right")
    if (operator := text_of(field(node, "operator"))) != "=":
        value = Code("java.binary", value.line, (lower.field(node, "left"), value), operator[:-1])
    return Code("assign", line_of(node), (target, value))


def _step(node: Node) -> Code:
    code = lower.step(node)
    return code._replace(parts=(_target(parts(node)[0]), code.parts[1]))


def _calling(callee: Code, node: Node) -> Code:
    return call(field(node, "name") or node, callee, *map(lower, parts(field(node, "arguments"))))


def _call(node: Node) -> Code:
    target, name = field(node, "object"), text_of(field(node, "name"))
    return _calling(lower.code("java.method", node, [target] if target else [], name), node)


def _method_reference(node: Node) -> Code:
    owner, name = parts(node)[0], text_of(node.children[-1])
    if name == "new":
        return Code("java.new", line_of(node), (), (type_name(owner), None))
    return lower.code("java.reference", node, [owner], name)


def _new(node: Node) -> Code:
    anonymous = node if parts(node)[-1].type == "class_body" else None
    return _calling(
        Code("java.new", line_of(node), (), (type_name(field(node, "type")), anonymous)), node
    )


def _new_array(node: Node) -> Code:
    if (items := field(node, "value")) is not None:
        return lower(items)
    sizes = [size for part in node.children_by_field_name("dimensions") for size in parts(part)]
    if [text_of(size) for size in sizes] == ["0"]:
        return Code("list", line_of(node))
    return lower.code("opaque", node, sizes, f"new {type_name(field(node, 'type'))}[]")


def _binary(node: Node) -> Code:
    """A long chain, as of strings that are joined, is lowered without recursion."""
    operator, operands = SYNTAX.operator_of(node), []
    left: Node | None = node
    while left and left.type == node.type and SYNTAX.operator_of(left) == operator:
        operands.append(field(left, "right"))
        left = field(left, "left")
    op = "logic" if operator in ("and", "or") else "java.binary"
    return lower.code(op, node, [left, *reversed(operands)], operator)


def _instanceof(node: Node) -> Code:
    value, pattern = lower.field(node, "left"), field(node, "pattern")
    if (name := field(node, "name")) is not None:
        value = Code("declare", value.line, (variable(name), value))
    kind = _type(parts(pattern)[0] if pattern else field(node, "right"))
    return Code("binary", line_of(node), (value, kind), "instanceof")


def _for(node: Node) -> Code:
    condition = field(node, "condition")
    test = lower(condition) if condition else constant(node, True)
    if test.op == "java.binary" and len(test.parts) == 2:  # The form that counted loops have.
        counter = _target(field(condition, "left"))
        test = Code("binary", test.line, (counter, test.parts[1]), test.value)
    steps = lower.code("block", node, node.children_by_field_name("update"))
    loop = Code("while", line_of(node), (test, lower.field(node, "body"), steps))
    return Code("block", loop.line, (*map(lower, node.children_by_field_name("init")), loop))


def _for_each(node: Node) -> Code:
    items, body = lower.field(node, "value"), lower.field(node, "body")
    return Code("for", line_of(node), (_target(field(node, "name")), items, body, NOTHING))


def _do(node: Node) -> Code:
    once = Code("list", line_of(node), (NOTHING,))
    return Code("for", once.line, (NOTHING, once, lower.field(node, "body"), NOTHING))


def _try(node: Node) -> Code:
    body = lower.fields("block", "resources", "body")(node)
    last = next((part for part in parts(node) if part.type == "finally_clause"), None)
    handlers = (_handler(part) for part in parts(node) if part.type == "catch_clause")
    return Code("try", body.line, (body, NOTHING, lower(last), *handlers))


def _handler(node: Node) -> Code:
    declared = parts(node)[0]
    listed = next((part for part in parts(declared) if part.type == "catch_type"), None)
    kinds = tuple(map(_type, parts(listed)))
    caught = kinds[0] if len(kinds) == 1 else Code("tuple", line_of(node), kinds)
    name = _target(field(declared, "name"))
    return Code("handler", line_of(node), (caught, name, lower.field(node, "body")))


def _switch(node: Node) -> Code:
    cases: list[tuple[list[Code], Code]] = []
    values: list[Code] = []
    for case in parts(field(node, "body")):
        own = [lower(value) for (value,) in SYNTAX.case_options(case)]
        values += own
        if statements := SYNTAX.body_of(case):
            steps = [lower(s) for s in statements if s.type != "break_statement"]
            cases.append((values if own else [], Code("sequence", line_of(case), tuple(steps))))
            values = []
    return switch(node, lower.field(node, "condition"), cases)


lower.rules |= {
    **dict.fromkeys(("identifier", "type_identifier", "this", "super"), _name),
    **dict.fromkeys(
        (*SYNTAX.numbers, *SYNTAX.strings, *SYNTAX.keywords), lower.literal(SYNTAX.literal, UNKNOWN)
    ),
    **dict.fromkeys(
        ("cast_expression", "labeled_statement", "synchronized_statement"),
        lambda node: lower(parts(node)[-1]),
    ),
    **dict.fromkeys(TYPE_DECLARATIONS, lambda node: Code("java.class", line_of(node), (), node)),
    **dict.fromkeys(
        ("package_declaration", "import_declaration"),
        lambda node: Code("java.import", line_of(node), (), tuple(SYNTAX.imported_by(node))),
    ),
    **dict.fromkeys(("variable_declarator", "resource"), _declare),
    **dict.fromkeys(("try_statement", "try_with_resources_statement"), _try),
    "module_declaration": lambda node: NOTHING,
    "local_variable_declaration": lambda node: lower.code(
        "block", node, node.children_by_field_name("declarator")
    ),
    "explicit_constructor_invocation": lambda node: _calling(
        lower.fields("java.constructor", label="constructor")(node), node
    ),
    "lambda_expression": lambda node: Code("function", line_of(node), (), definition_of(node)),
    "class_literal": lambda node: _type(parts(node)[0]),
    "if_statement": lower.fields("if", "condition", "consequence", "alternative"),
    "while_statement": lower.fields("while", "condition", "body"),
    "unary_expression": lower.unary,
    "field_access": _field,
    "method_invocation": _call,
    "method_reference": _method_reference,
    "object_creation_expression": _new,
    "array_creation_expression": _new_array,
    "binary_expression": _binary,
    "assignment_expression": _assign,
    "update_expression": _step,
    "instanceof_expression": _instanceof,
    "for_statement": _for,
    "enhanced_for_statement": _for_each,
    "do_statement": _do,
    "switch_expression": _switch,
}
