"""Lower Rust. `operations` gives a meaning to the ops that other languages lack."""

import re

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of

from ...suite.code import NOTHING, Code, Definition
from ...suite.lowering import Lowering, constant, parameter, variable
from .items import Item, items_in, path_of
from .literals import LITERALS, value_of
from .tokens import parse_fragment

_PATHS = ("identifier", "self", "scoped_identifier", "type_identifier", "scoped_type_identifier")
_PREFIXED = ("reference_expression", "unsafe_block", "const_block")
_PANICS = re.compile(r"(?:else)?[\s{]*(?:panic|unreachable)!")
_PROBE = re.compile(r"available|installed|support|^(?:has|have|can)_|^is_(?:cross|root|wsl)")

lower = Lowering(
    names=(),
    plain={
        **dict.fromkeys(("tuple_expression", "unit_expression"), "tuple"),
        "index_expression": "index",
        "await_expression": "await",
        "assignment_expression": "assign",
    },
    wrappers=(
        "parenthesized_expression",
        "else_clause",
        "type_cast_expression",
        "generic_function",
    ),
)


def lower_arguments(text: str, line: int) -> tuple[Code, ...] | None:
    """The text inside a macro or an attribute, if it is a list of expressions."""
    root = parse_fragment(f"f({text}\n);", line)
    return None if root is None else lower(parts(parts(root)[0])[0]).parts[1:]


def _scope(node: Node, *statements: Code) -> Code:
    return Code("scope", line_of(node), statements)


def _fits(pattern: Node, value: Code) -> Code:
    return Code("fits", line_of(pattern), (value,), pattern)


def lower_block(node: Node) -> Code:
    """Its items are declared first, as they may be used above where they stand."""
    declared, statements = [], []
    for item in items_in(node):
        if item.node.type.endswith(("_item", "_definition")) or item.node.type == "use_declaration":
            declared.append(item)
        elif item.node.type not in ("label", "empty_statement"):
            statements.append(_statement(item))
    return _scope(node, Code("items", line_of(node), (), declared), *statements)


def _statement(item: Item) -> Code:
    code = lower(item.node)
    if code.op == "macro" and text_of(item.node.next_sibling) == ";":
        code = Code("step", code.line, (code,))
    for attribute in item.attributes:
        if attribute.name == "cfg":
            condition = Code("cfg", attribute.line, (), attribute.text)
            code = Code("if", attribute.line, (condition, code))
    return code


def _let(node: Node) -> Code:
    pattern, value = field(node, "pattern") or node, lower(field(node, "value"))
    if pattern.type == "_":
        return Code("step", line_of(node), (value,), "ignored")
    if (otherwise := field(node, "alternative")) is None:
        return _fits(pattern, value)
    return Code("if", line_of(node), (_fits(pattern, value), NOTHING, lower(otherwise)))


def _required(node: Node, condition: Code, body: Code, panic: Code) -> Code:
    """Where the only other way is to panic, the body's checks are made on no condition."""
    return _scope(node, Code("if", line_of(node), (condition, NOTHING, panic)), body)


def _if(node: Node) -> Code:
    code = lower.fields("if", "condition", "consequence", "alternative")(node)
    if _PANICS.match(text_of(field(node, "alternative"))):
        return _required(node, *code.parts)
    return _scope(node, code) if code.parts[0].op in ("fits", "logic") else code


def _match(node: Node) -> Code:
    subject, branches = variable(node, "the subject"), []
    for arm in parts(field(node, "body")):
        if (head := field(arm, "pattern")) is not None:
            condition = _fits(head.children[0], subject)
            if guard := field(head, "condition"):
                condition = Code("logic", condition.line, (condition, lower(guard)), "and")
            branches += [condition, lower(field(arm, "value"))]
    # The compiler sees to it that the last arm takes whatever is left.
    chain = Code("if", line_of(node), (*branches[:-2], _scope(node, *branches[-2:])))
    if len(branches) == 4 and _PANICS.match(
        text_of(field(parts(field(node, "body"))[-1], "value"))
    ):
        chain = _required(node, *chain.parts)
    value = lower(field(node, "value"))
    return _scope(node, Code("declare", line_of(node), (subject, value)), chain)


def _for(node: Node) -> Code:
    item = variable(node, "the item")
    body = _scope(node, _fits(field(node, "pattern") or node, item), lower(field(node, "body")))
    return Code("for", line_of(node), (item, lower(field(node, "value")), body, NOTHING))


def _while(node: Node) -> Code:
    condition = field(node, "condition")
    holds = lower(condition) if condition else constant(node, True)
    return Code("while", line_of(node), (holds, lower(field(node, "body"))))


def _return(node: Node) -> Code:
    fails = text_of(next(iter(parts(node)), None)).startswith("Err(")
    return lower.code("raise" if fails else "return", node, parts(node))


def _call(node: Node) -> Code:
    function, given = field(node, "function"), parts(field(node, "arguments"))
    borrowed = (part for part in given if part.type == "reference_expression")
    changed = [text_of(field(b, "value")) for b in borrowed if text_of(b).startswith("&mut ")]
    if function is not None and function.type == "generic_function":
        function = field(function, "function")
    if function is not None and function.type == "field_expression":
        name = text_of(field(function, "field"))
        code = lower.code("method", node, [field(function, "value"), *given], name)
        changed += [text_of(field(function, "value"))] if name == "push_str" else []
    else:
        code = lower.code("call", node, [function, *given])
    return Code("changing", code.line, (code,), changed) if changed else code


def _binary(node: Node) -> Code:
    code = lower.binary(node)
    return code._replace(op="equals") if code.value in ("==", "!=") else code


def _array(node: Node) -> Code:
    if (length := field(node, "length")) is None:
        return lower.code("list", node, (item.node for item in items_in(node)))
    if not re.fullmatch(r"1?\d", text_of(length)):  # A buffer is not worth writing out.
        return lower.code("opaque", node, parts(node), "repeated")
    return Code(
        "binary", line_of(node), (lower.code("list", node, parts(node)[:1]), lower(length)), "*"
    )


def _range(node: Node) -> Code:
    sign = next(child for child in node.children if not child.is_named)
    bounds = (sign.prev_named_sibling, sign.next_named_sibling)
    return lower.code("range", node, bounds, sign.type == "..=")


def _struct(node: Node) -> Code:
    fields = [item.node for item in items_in(field(node, "body"))]
    names = [".." if f.type.startswith("base") else text_of(parts(f)[0]) for f in fields]
    kind = Code("path", line_of(node), (), path_of(field(node, "name")))
    return Code("struct", kind.line, (kind, *(lower(parts(f)[-1]) for f in fields)), names)


def lower_function(node: Node) -> Code:
    listed = [item.node for item in items_in(field(node, "parameters"))]
    if node.type == "closure_expression":  # `_` is no named node.
        listed = [c for c in (field(node, "parameters") or node).children if c.type not in "|,"]
    name = text_of(field(node, "name"))
    patterns = [field(each, "pattern") or each for each in listed]
    names = ["self" if p.type == "self_parameter" else text_of(p) for p in patterns]

    def lower_body() -> Code:
        unpacked = (
            _fits(pattern, variable(node, name))
            for pattern, name in zip(patterns, names, strict=True)
            if not name.isidentifier()
        )
        body = lower(field(node, "body") or parts(node)[-1])
        if _PROBE.search(name) and text_of(field(node, "return_type")) == "bool" and not names:
            body = Code("probe", body.line, (body,))
        return Code("return", line_of(node), (_scope(node, *unpacked, body),))

    modifiers = (text_of(part) for part in parts(node) if part.type == "function_modifiers")
    definition = Definition(
        name=name,
        node=node,
        parameters=tuple(parameter(node, name) for name in names),
        lower_body=lower_body,
        is_async=node.type == "async_block" or "async" in "".join(modifiers),
    )
    return Code("function", line_of(node), (), definition)


lower.rules |= {
    **dict.fromkeys(LITERALS, lambda node: constant(node, value_of(node))),
    **dict.fromkeys(_PATHS, lambda node: Code("path", line_of(node), (), path_of(node))),
    **dict.fromkeys(_PREFIXED, lambda node: lower(parts(node)[-1])),
    "binary_expression": _binary,
    "compound_assignment_expr": lower.assignment,
    **dict.fromkeys(("while_expression", "loop_expression"), _while),
    **dict.fromkeys(("block", "source_file"), lower_block),
    "expression_statement": lambda node: (
        lower.code("step", node, parts(node))
        if node.children[-1].type == ";"
        else lower(parts(node)[0])
    ),
    "macro_invocation": lambda node: Code("macro", line_of(node), (), node),
    "try_expression": lambda node: lower.code("method", node, parts(node), "unwrap"),
    "field_expression": lower.fields("member", "value", label="field"),
    "let_condition": lambda node: _fits(
        field(node, "pattern") or node, lower(field(node, "value"))
    ),
    "let_chain": lambda node: lower.code("logic", node, parts(node), "and"),
    "break_expression": lambda node: Code("break", line_of(node)),
    "continue_expression": lambda node: Code("continue", line_of(node)),
    "async_block": lambda node: Code("call", line_of(node), (lower_function(node),)),
    "closure_expression": lower_function,
    "let_declaration": _let,
    "if_expression": _if,
    "match_expression": _match,
    "for_expression": _for,
    "return_expression": _return,
    "call_expression": _call,
    "unary_expression": lower.unary,
    "array_expression": _array,
    "range_expression": _range,
    "struct_expression": _struct,
}
