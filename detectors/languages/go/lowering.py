"""Lower Go. What the shared language has no form for becomes one of `builtin_calls.OPERATIONS`."""

import re
from collections.abc import Callable, Sequence

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of, walk

from ...suite.code import NOTHING, Code, Definition
from ...suite.lowering import Lowering, call, constant, declare, parameter, switch, variable
from ...suite.terms import library
from ..literals import UNKNOWN
from .syntax import SYNTAX, ZEROS

lower = Lowering(
    names=("identifier", "type_identifier", "package_identifier"),
    plain={
        **dict.fromkeys(("block", "labeled_statement"), "block"),
        "expression_statement": "statement",
        "variadic_argument": "star",
        "index_expression": "index",
    },
    wrappers=(
        *("parenthesized_expression", "parenthesized_type", "pointer_type", "generic_type"),
        *("type_instantiation_expression", "type_assertion_expression"),
    ),
)

# The order of a file's declarations means nothing, so those that run no code come first.
_ORDER = ("import", "function", "method", "type", "const")
_LISTS = ("slice_type", "array_type", "implicit_length_array_type")
_BREAKABLE = ("for_statement", "func_literal", "expression_switch_statement", "select_statement")
_CONTEXT = re.compile(r"\*?testing\.(?:[TBF]|TB)")
_MESSAGE = re.compile(r"tb?\.(?:Error|Fatal|Log)f?")
_FAILS = re.compile(r"\.(?:Error|Fatal|Fail)|assert|require|panic\(")


def _code(op: str, node: Node, *children: Code, value: object = None) -> Code:
    return Code(op, line_of(node), children, value)


def _builtin(name: str, node: Node, *given: Code) -> Code:
    return _code(f"go.{name}", node, *given)


# Declarations


def _file(node: Node) -> Code:
    listed = parts(node)
    first = [part for kind in _ORDER for part in listed if part.type == f"{kind}_declaration"]
    specs = (s for part in listed if part.type == "var_declaration" for s in SYNTAX.specs(part))
    # A variable with no value is filled as the tests run, so it stays unknown.
    return lower.code("block", node, [*first, *(s for s in specs if field(s, "value"))])


def _function(node: Node) -> Code:
    listed = [*parts(field(node, "receiver")), *parts(field(node, "parameters"))]
    named = [(name, part) for part in listed for name in SYNTAX.declared_names(part) or ["_"]]
    parameters = (parameter(p, name, is_variadic="variadic" in p.type) for name, p in named)

    def lower_body() -> Code:
        contexts = (
            declare(node, name, _builtin("context", node, variable(node, name)))
            for name, part in named
            if _CONTEXT.fullmatch(text_of(field(part, "type")))
        )
        results = map(_variables, parts(field(node, "result")) if SYNTAX.result_names(node) else ())
        return _code("block", node, *contexts, *results, lower.field(node, "body"))

    name, owner = text_of(field(node, "name")), SYNTAX.class_name(node)
    function = _code("function", node, value=Definition(name, node, tuple(parameters), lower_body))
    return declare(node, f"{owner}.{name}" if owner else name, function) if name else function


def _variables(node: Node) -> Code:
    names = SYNTAX.declared_names(node)
    if values := parts(field(node, "value")):
        return _bind("declare", node, [variable(node, name) for name in names], values)
    kind = field(node, "type")  # None for a constant that counts on from `iota`.
    zeros = (_zero(kind) if kind else _code("opaque", node, value=name) for name in names)
    return _code("block", node, *map(declare, [node] * len(names), names, zeros))


def _zero(kind: Node) -> Code:
    if text_of(kind) in ZEROS:
        return constant(kind, ZEROS[text_of(kind)])
    is_nil = kind.type.removesuffix("_type") in ("pointer", "slice", "map", "function", "interface")
    return NOTHING if is_nil else _builtin("struct", kind, lower(kind))


def _type(node: Node) -> Code:
    name, kind = text_of(field(node, "name")), field(node, "type")
    is_struct = kind is not None and kind.type == "struct_type"
    return declare(node, name, _struct(kind, name)) if kind and is_struct else NOTHING


def _struct(node: Node, name: str = "struct") -> Code:
    zeros: dict[str, object] = {}
    embedded: list[Code] = []
    for member in parts(parts(node)[0]):
        kind, names = text_of(field(member, "type")), SYNTAX.declared_names(member)
        zero = ZEROS.get(kind, library(f"{kind}{{}}") if re.fullmatch(r"[\w.]+", kind) else None)
        zeros |= dict.fromkeys(names or [kind.rpartition(".")[2]], zero)
        embedded += [] if names else [lower.field(member, "type")]
    return _builtin("type", node, constant(node, name), constant(node, zeros), *embedded)


# Statements


def _statements(node: Node, rest: Sequence[Node]) -> Code:
    at = next((at for at, part in enumerate(rest) if part.type == "defer_statement"), None)
    if at is None:
        return lower.code("block", node, rest)
    deferred = lower.code("statement", rest[at], parts(rest[at]))
    clauses = [_statements(node, rest[at + 1 :]), NOTHING, deferred]
    if "recover()" in (text := text_of(rest[at])) and not _FAILS.search(text):
        panic = constant(node, library("panic"))
        clauses.append(_code("handler", rest[at], panic, NOTHING, _code("block", node)))
    return _code("block", node, *map(lower, rest[:at]), _code("try", node, *clauses))


def _goroutine(node: Node) -> Code:
    """It is followed on the spot, unless a test starts it and ends without waiting."""
    function = SYNTAX.function_around(node)
    is_last = function is not None and SYNTAX.body_of(function)[-1] == node
    is_test = text_of(field(function, "name")).startswith("Test")
    if is_last and is_test and "defer " not in text_of(function):
        return NOTHING
    return lower.code("statement", node, parts(node))


def _assignment(node: Node) -> Code:
    targets, right = [lower(part) for part in parts(field(node, "left"))], field(node, "right")
    values = [right] if right and right.type != "expression_list" else parts(right)
    if len(operator := text_of(field(node, "operator"))) > 1:
        return _code("update", node, targets[0], lower(values[0]), value=operator)
    return _bind("assign" if operator else "declare", node, targets or [NOTHING], values)


def _bind(op: str, node: Node, targets: list[Code], values: list[Node]) -> Code:
    value = lower.code("tuple", node, values) if values[1:] else lower(values[0])
    if len(targets) == 1:
        is_step = targets[0].value == "err" and value.op == "call"
        value = _builtin("step", node, value) if is_step else value
        return _code(op, node, targets[0], value)
    if value.op == "index":
        value = _code("tuple", node, value, _code("binary", node, *value.parts[::-1], value="in"))
    elif values[0].type == "type_assertion_expression" and not values[1:]:
        value = _builtin("asserted", node, value, lower.field(values[0], "type"))
    elif not values[1:]:
        value = _builtin("results", node, value, constant(node, [t.value for t in targets[1:]]))
    return _code(op, node, _code("tuple", node, *targets), value)


def _return(node: Node) -> Code:
    values = [lower(value) for listed in parts(node) for value in parts(listed)]
    if not values and (function := SYNTAX.function_around(node)):
        values = [variable(node, name) for name in SYNTAX.result_names(function)]
    return _code("return", node, *([_code("tuple", node, *values)] if values[1:] else values))


def _if(node: Node) -> Code:
    branches = lower.fields("if", "condition", "consequence", "alternative")(node)
    return _code("block", node, lower.field(node, "initializer"), branches)


def _for(node: Node) -> Code:
    *head, body = parts(node)
    clause = next(iter(head), None)
    if clause is not None and clause.type == "for_clause":
        clauses = (field(clause, name) for name in ("initializer", "condition", "update"))
        return lower.for_loop(node, *clauses, body)
    if clause is None or clause.type != "range_clause":
        return lower.for_loop(node, None, clause, None, body)
    entry, source = variable(node, "range entry"), lower.field(clause, "right")
    bound = (
        _code("declare", node, lower(target), _builtin(part, node, entry))
        for target, part in zip(parts(field(clause, "left")), ("key", "value"), strict=False)
    )
    turn = _code("block", node, *bound, lower(body))
    return _code("for", node, entry, _builtin("range", node, source), turn, NOTHING)


def _cases(node: Node, conditions: Callable[[Node], list[Code]]) -> Code:
    def body(case: Node) -> Code:
        steps = (p for p in parts(case) if p.type in ("statement_list", "receive_statement"))
        return lower.code("block", case, steps)

    cases = (part for part in parts(node) if part.type.endswith("_case"))
    chain = switch(node, None, ((conditions(case), body(case)) for case in cases))
    if all(map(parts, walk(node, "break_statement", prune=_BREAKABLE))):
        return chain
    # A loop of one turn gives a `break` with no label something to leave.
    once = _code("list", node, NOTHING)
    return _code("for", node, variable(node, "_"), once, _code("block", node, chain), NOTHING)


def _switch(node: Node) -> Code:
    subject = variable(node, text_of(field(node, "alias")) or "switch value")
    value = lower(given) if (given := field(node, "value")) else constant(node, True)

    def conditions(case: Node) -> list[Code]:
        kinds = (kind for kind in case.children_by_field_name("type") if kind.is_named)
        return [
            *(_builtin("is", case, subject, lower(kind)) for kind in kinds),
            *(_builtin("==", case, subject, lower(part)) for part in parts(field(case, "value"))),
        ]

    start = lower.field(node, "initializer"), _code("declare", node, subject, value)
    return _code("block", node, *start, _cases(node, conditions))


def _communication(case: Node) -> list[Code]:
    text = text_of(field(case, "communication"))
    waits = re.search(r"\.After\(|\.C$|Done\(|(?i:timeout|deadline)", text)
    return [_code("opaque", case, value="a timeout" if waits else "a message")] if text else []


# Expressions


def _binary(node: Node) -> Code:
    code = lower.binary(node)
    if code.value not in ("==", "!="):
        return code
    equal = _builtin("==", node, *code.parts)
    return equal if code.value == "==" else _code("not", node, equal)


def _call(node: Node) -> Code:
    name, given = text_of(field(node, "function")), parts(field(node, "arguments"))
    if name == "new" and given and "type" in given[0].type:
        return _zero(given[0])
    if _MESSAGE.fullmatch(name):  # Half of a test's text, and no part of what it checks.
        return call(node, lower.field(node, "function"))
    made = given[0].type if name == "make" and given else ""
    if made in ("map_type", "channel_type") or (made and given[1:] and text_of(given[1]) == "0"):
        return _code("dict" if made == "map_type" else "list", node)
    addresses = [p for p in given if p.type == "unary_expression" and p.children[0].type == "&"]
    filled = [target for target in map(lower, addresses) if target.op == "name"]
    if not filled:
        return lower.call(node)
    # The call may write to each variable whose address it is given.
    result = variable(node, "call result")
    stores = (_code("assign", node, v, _builtin("filled", node, v, result)) for v in filled)
    return _code(
        "sequence", node, _code("declare", node, result, lower.call(node)), *stores, result
    )


def _conversion(node: Node) -> Code:
    """The grammar takes a call of a generic function for a conversion too."""
    kind, operand = parts(node)[0], lower.field(node, "operand")
    return call(node, lower(kind), operand) if kind.type == "generic_type" else operand


def _composite(node: Node, kind: Node | None) -> Code:
    """`kind` is None where only a named collection's type says what its items are."""
    kind = parts(kind)[0] if kind is not None and kind.type == "pointer_type" else kind
    shape = kind.type if kind is not None else ""
    inner = field(kind, "element", "value")

    def item(element: Node, of: Node | None = inner) -> Code:
        value = parts(element)[0]
        return _composite(value, of) if value.type == "literal_value" else lower(value)

    entries = [parts(e) if e.type == "keyed_element" else [e] for e in parts(node)]
    keys = [text_of(entry[0]) for entry in entries if entry[1:]]
    if shape not in (*_LISTS, "map_type") and all(map(str.isidentifier, keys)):
        fields = (
            _code("keyword", e[0], item(e[1]), value=text_of(e[0])) if e[1:] else item(e[0])
            for e in entries
        )
        return _builtin("struct", node, lower(kind), *fields)
    if shape in _LISTS or len(keys) < len(entries):
        return _code("list", node, *(item(entry[-1]) for entry in entries))
    pairs = (_code("pair", key, item(key, field(kind, "key")), item(v)) for key, v in entries)
    return _code("dict", node, *pairs)


def _slice(node: Node) -> Code:
    bounds = lower.fields("slice", "start", "end")(node)
    return _code("index", node, lower.field(node, "operand"), bounds)


lower.rules |= {
    **dict.fromkeys(
        (*SYNTAX.numbers, *SYNTAX.strings, *SYNTAX.keywords), lower.literal(SYNTAX.literal, UNKNOWN)
    ),
    **dict.fromkeys(SYNTAX.functions, _function),
    **dict.fromkeys(SYNTAX.increments, lower.step),
    **dict.fromkeys(
        ("var_declaration", "const_declaration", "type_declaration"),
        lambda node: lower.code("block", node, SYNTAX.specs(node)),
    ),
    **dict.fromkeys(("var_spec", "const_spec"), _variables),
    **dict.fromkeys(("type_spec", "type_alias"), _type),
    **dict.fromkeys(
        ("short_var_declaration", "assignment_statement", "receive_statement"), _assignment
    ),
    **dict.fromkeys(("expression_switch_statement", "type_switch_statement"), _switch),
    "source_file": _file,
    "import_declaration": lambda node: _code("import", node, value=tuple(SYNTAX.imported_by(node))),
    "struct_type": _struct,
    "statement_list": lambda node: _statements(node, parts(node)),
    "send_statement": lambda node: _builtin("send", node, *map(lower, parts(node))),
    "break_statement": lambda node: _code("break", node),
    "continue_statement": lambda node: _code("continue", node),
    "goto_statement": lambda node: _code("return", node),  # Its target is not looked for.
    "go_statement": _goroutine,
    "return_statement": _return,
    "if_statement": _if,
    "for_statement": _for,
    "select_statement": lambda node: _cases(node, _communication),
    "selector_expression": lower.fields("attribute", "operand", label="field"),
    "qualified_type": lower.fields("attribute", "package", label="name"),
    "binary_expression": _binary,
    "unary_expression": lower.unary,
    "call_expression": _call,
    "type_conversion_expression": _conversion,
    "slice_expression": _slice,
    "composite_literal": lambda node: _composite(parts(node)[-1], field(node, "type")),
}
