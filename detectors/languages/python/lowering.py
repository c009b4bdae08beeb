"""Lower Python."""

from tree_sitter import Node

from redhand.syntax import line_of, parts, text_of

from ...suite.code import NOTHING, Code, Parameter
from ...suite.lowering import Lowering
from ..literals import UNKNOWN, unescape
from .imports import imported_by
from .syntax import SYNTAX

# Nodes whose children, lowered in order, are the parts.
_PLAIN = {
    **dict.fromkeys(("module", "block", "finally_clause", "else_clause"), "block"),
    **dict.fromkeys(("tuple", "tuple_pattern", "pattern_list", "expression_list"), "tuple"),
    **dict.fromkeys(("list", "list_pattern"), "list"),
    **dict.fromkeys(("list_splat", "list_splat_pattern"), "star"),
    "dictionary_splat": "stars",
    "set": "set",
    "dictionary": "dict",
    "pair": "pair",
    "not_operator": "not",
    "await": "await",
    "named_expression": "assign",
    "concatenated_string": "format",
    "expression_statement": "statement",
    "assert_statement": "assert",
    "return_statement": "return",
    "raise_statement": "raise",
    "break_statement": "break",
    "continue_statement": "continue",
    "delete_statement": "delete",
    "pass_statement": "block",
    "for_in_clause": "each",
    "if_clause": "where",
}
_COMPREHENSIONS = {
    "list_comprehension": "list",
    "set_comprehension": "set",
    "dictionary_comprehension": "dict",
    "generator_expression": "lazy",
}


lower = Lowering(names=["identifier"], plain=_PLAIN, wrappers=["parenthesized_expression"])
_constant = lower.literal(SYNTAX.literal, UNKNOWN)


def _comprehension(node: Node) -> Code:
    return lower.code("comprehension", node, parts(node), _COMPREHENSIONS[node.type])


def _string(node: Node) -> Code:
    pieces = node.named_children[1:-1]
    if not any(piece.type == "interpolation" for piece in pieces):
        return _constant(node)
    return Code("format", line_of(node), tuple(map(_piece, pieces)))


def _piece(node: Node) -> Code:
    if node.type != "interpolation":
        text = unescape(text_of(node)).replace("{{", "{").replace("}}", "}")
        return Code("const", line_of(node), (), text)
    inner, *style = parts(node)
    return (
        lower.code("opaque", node, [inner], "".join(map(text_of, style))) if style else lower(inner)
    )


def _call(node: Node) -> Code:
    given = node.child_by_field_name("arguments")
    listed = [given] if given is not None and given.type == "generator_expression" else parts(given)
    return lower.code("call", node, [node.child_by_field_name("function"), *listed])


def _comparison(node: Node) -> Code:
    operands = [lower(part) for part in parts(node)]
    links = [
        Code("binary", line_of(node), (left, right), operator.type)
        for left, right, operator in zip(
            operands, operands[1:], node.children_by_field_name("operators"), strict=False
        )
    ]
    return links[0] if len(links) == 1 else Code("logic", line_of(node), tuple(links), "and")


def _subscript(node: Node) -> Code:
    target, *keys = (lower(part) for part in parts(node))
    key = keys[0] if len(keys) == 1 else Code("tuple", target.line, tuple(keys))
    return Code("index", target.line, (target, key))


def _slice(node: Node) -> Code:
    bounds: list[Node | None] = [None]
    for child in node.children:
        if child.type == ":":
            bounds.append(None)
        elif not child.is_extra:
            bounds[-1] = child
    return lower.code("slice", node, [*bounds, None][:3])


def _assignment(node: Node) -> Code:
    target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
    code = lower.code("assign", node, [target, value]) if value else NOTHING
    if node.child_by_field_name("type") is None:
        return code
    return Code("block", code.line, (Code("field", code.line, (), text_of(target)), code))


def _conditional(node: Node) -> Code:
    chosen, condition, other = parts(node)
    return lower.code("if", node, [condition, chosen, other])


def _if(node: Node) -> Code:
    """One flat list of conditions and blocks, so that a long chain does not nest."""
    children: list[Node | None] = []
    for branch in [node, *node.children_by_field_name("alternative")]:
        names = ("body",) if branch.type == "else_clause" else ("condition", "consequence")
        children += map(branch.child_by_field_name, names)
    return lower.code("if", node, children)


def _match(node: Node) -> Code:
    subject = lower(node.child_by_field_name("subject"))
    branches: list[Code] = []
    for case in parts(node.child_by_field_name("body")):
        pattern = parts(case)[0]
        value = (
            SYNTAX.literal(next(iter(parts(pattern)), None)) if len(parts(case)) == 2 else UNKNOWN
        )
        if text_of(pattern) == "_" and len(parts(case)) == 2:
            branches.append(Code("const", line_of(case), (), True))
        elif value is UNKNOWN or text_of(pattern).startswith("-"):
            branches.append(Code("opaque", line_of(case), (subject,), f"case {text_of(pattern)}"))
        else:
            branches.append(
                Code("binary", line_of(case), (subject, NOTHING._replace(value=value)), "==")
            )
        branches.append(lower(case.child_by_field_name("consequence")))
    return Code("if", line_of(node), tuple(branches))


def _aliased(node: Node | None) -> list[Node | None]:
    """`value as target`, where either may be missing."""
    if node is None or node.type != "as_pattern":
        return [node, None]
    value, alias = parts(node)[0], parts(node)[-1]
    return [value, next(iter(parts(alias)), alias)]


def _with(node: Node) -> Code:
    code = lower(node.child_by_field_name("body"))
    for item in reversed(parts(parts(node)[0])):
        given = item.child_by_field_name("value")
        if given is not None and given.type == "parenthesized_expression":
            given = parts(given)[0]
        code = Code("with", line_of(item), (*map(lower, _aliased(given)), code))
    return code


def _try(node: Node) -> Code:
    clauses = {part.type: part for part in parts(node)}
    handlers = [
        lower.code("handler", part, [*_aliased(part.child_by_field_name("value")), parts(part)[-1]])
        for part in parts(node)
        if part.type == "except_clause"
    ]
    blocks = (lower(clauses.get(name)) for name in ("block", "else_clause", "finally_clause"))
    return Code("try", line_of(node), (*blocks, *handlers))


def _import(node: Node) -> Code:
    return Code("import", line_of(node), (), tuple(imported_by(node)))


def _parameter(node: Node) -> Parameter:
    default = node.child_by_field_name("value")
    inner = node if node.type.endswith(("identifier", "pattern")) else parts(node)[0]
    written = text_of(inner)
    name = written.lstrip("*")
    target = Code("name", line_of(node), (), name)
    return Parameter(name, target, lower(default) if default else None, len(written) - len(name))


def _function(node: Node) -> Code:
    listed = parts(node.child_by_field_name("parameters"))
    parameters = (_parameter(p) for p in listed if not p.type.endswith("separator"))
    is_async = node.children[0].type == "async"
    return lower.function(node, parameters, returns_body=node.type == "lambda", is_async=is_async)


def _definition(node: Node) -> Code:
    *decorators, inner = parts(node) if node.type == "decorated_definition" else [node]
    name = inner.child_by_field_name("name")
    if inner.type == "function_definition":
        made = _function(inner)
    else:
        listed = parts(inner.child_by_field_name("superclasses"))
        bases = [base for base in listed if base.type != "keyword_argument"]
        made = lower.code(
            "class", inner, [inner.child_by_field_name("body"), *bases], text_of(name)
        )
    for decorator in reversed(decorators):
        made = Code("decorate", line_of(decorator), (lower(parts(decorator)[0]), made))
    return Code("assign", line_of(inner), (lower(name), made))


def _outer_names(node: Node) -> Code:
    return Code("outer", line_of(node), (), [text_of(part) for part in parts(node)])


def _yield(node: Node) -> Code:
    return lower.code("yield", node, parts(node), any(c.type == "from" for c in node.children))


lower.rules |= {
    **dict.fromkeys(("integer", "float", "true", "false", "none", "ellipsis"), _constant),
    **dict.fromkeys(("function_definition", "class_definition"), _definition),
    **dict.fromkeys(("import_statement", "import_from_statement"), _import),
    **dict.fromkeys(("global_statement", "nonlocal_statement"), _outer_names),
    **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    "decorated_definition": _definition,
    "lambda": _function,
    "string": _string,
    "call": _call,
    "attribute": lower.fields("attribute", "object", label="attribute"),
    "keyword_argument": lower.fields("keyword", "value", label="name"),
    "binary_operator": lower.fields("binary", "left", "right", label="operator"),
    "boolean_operator": lower.fields("logic", "left", "right", label="operator"),
    "unary_operator": lower.fields("unary", "argument", label="operator"),
    "augmented_assignment": lower.fields("update", "left", "right", label="operator"),
    "for_statement": lower.fields("for", "left", "right", "body", "alternative"),
    "while_statement": lower.fields("while", "condition", "body"),
    "comparison_operator": _comparison,
    "conditional_expression": _conditional,
    "subscript": _subscript,
    "slice": _slice,
    "assignment": _assignment,
    "if_statement": _if,
    "match_statement": _match,
    "with_statement": _with,
    "try_statement": _try,
    "yield": _yield,
}
