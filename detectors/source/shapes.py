"""Functions, calls and assignments, read the same way in Python and JavaScript."""

from collections.abc import Iterator

from tree_sitter import Node

from redhand.text import decode

from ..syntax import ancestors, arguments, dotted, parts, text_of, unwrap, walk
from .excerpts import brief as brief
from .excerpts import canonical as canonical
from .excerpts import shorten as shorten

FUNCTIONS = (
    "function_definition",
    "lambda",
    "function_declaration",
    "function_expression",
    "arrow_function",
    "method_definition",
)
CLASSES = ("class_definition", "class_declaration", "class")
CALLS = ("call", "call_expression", "new_expression")
MEMBERS = ("attribute", "member_expression")
SUBSCRIPTS = ("subscript", "subscript_expression")
ASSIGNMENTS = (
    "assignment",
    "augmented_assignment",
    "assignment_expression",
    "augmented_assignment_expression",
    "variable_declarator",
)
STRINGS = ("string", "template_string")
SEQUENCES = ("list", "tuple", "set", "array", "expression_list")
MAPPINGS = ("dictionary", "object")
BLOCKS = ("block", "statement_block")
RAISES = ("raise_statement", "throw_statement")
HANDLERS = ("except_clause", "catch_clause")
BRANCHES = ("if_statement", "elif_clause")
CHOICES = ("conditional_expression", "ternary_expression")
NAMES = ("identifier", "shorthand_property_identifier")


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has; the grammars name them differently."""
    found = (node.child_by_field_name(name) for name in names) if node is not None else ()
    return next((child for child in found if child is not None), None)


def callee(call: Node) -> Node | None:
    return field(call, "function", "constructor")


def last_name(node: Node | None) -> str:
    """`c` for `a().b.c`, and for `c`."""
    if node is None:
        return ""
    node = unwrap(node)
    if node.type in MEMBERS:
        return text_of(field(node, "attribute", "property"))
    return text_of(node) if node.type.endswith("identifier") else ""


def called_name(call: Node) -> str:
    return last_name(callee(call))


def called_by(statement: Node) -> str:
    """The name that a decorator applies, or that a statement calls for its effect."""
    return last_name(callee_of(statement))


def callee_of(statement: Node) -> Node | None:
    inner = next(iter(parts(statement)), None)
    if inner is not None and inner.type.startswith("await"):
        inner = next(iter(parts(inner)), None)
    if inner is not None and inner.type in CALLS:
        return callee(inner)
    return inner if statement.type == "decorator" else None


def given(call: Node) -> list[Node]:
    """Every argument's value, positional ones first."""
    positional, keywords = arguments(call)
    return [*positional, *keywords.values()]


def sides(node: Node) -> tuple[Node | None, Node | None]:
    """The target and the value of an assignment, a keyword argument or a pair."""
    return field(node, "left", "name", "key"), field(node, "right", "value")


def operator_of(node: Node) -> str:
    if node.type == "comparison_operator":
        return " ".join(text_of(word) for word in node.children_by_field_name("operators"))
    return text_of(field(node, "operator"))


def choice_parts(node: Node) -> tuple[Node, Node, Node]:
    """The condition, and the values for true and for false, of a conditional expression."""
    first, second, third = parts(node)
    return (second, first, third) if node.type == CHOICES[0] else (first, second, third)


def function_name(function: Node) -> str:
    """Its own name, or the name that it is bound to."""
    if (name := field(function, "name")) is not None:
        return text_of(name)
    holder = function.parent
    if holder is not None and holder.type in (*ASSIGNMENTS, "pair", "public_field_definition"):
        return last_name(sides(holder)[0])
    return ""


def enclosing(node: Node, *types: str) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in types), None)


def scope_name(node: Node) -> str:
    """The nearest named function at or around `node`, or nothing at the top level."""
    functions = (n for n in (node, *ancestors(node)) if n.type in FUNCTIONS)
    return next(filter(None, map(function_name, functions)), "")


def parameters(function: Node) -> list[str]:
    """Their names, without `self`."""
    listed = field(function, "parameters")
    names = []
    for parameter in parts(listed) if listed else filter(None, [field(function, "parameter")]):
        pattern = field(parameter, "pattern", "name") or parameter
        bound = walk(pattern, "identifier", "shorthand_property_identifier_pattern", prune=["type"])
        names += [text_of(name) for name in bound]
    return [name for name in names if name not in ("self", "cls")]


def statements(block: Node | None) -> list[Node]:
    """What a block does: no docstring, and expressions without their statement."""
    if block is None:
        return []
    if block.type not in (*BLOCKS, "module", "program"):
        return [parts(block)[0] if block.type == "expression_statement" else block]
    bare = (parts(s)[0] if s.type == "expression_statement" else s for s in parts(block))
    return [s for s in bare if s.type not in ("string", "empty_statement")]


def body_of(node: Node) -> list[Node]:
    """The statements of a function, a branch or a handler."""
    block = field(node, "consequence", "body")
    return statements(block or next((p for p in parts(node) if p.type in BLOCKS), None))


def head_of(node: Node) -> str:
    """The text before the body: a function's decorators and signature, or a `with` line."""
    inner = field(node, "definition") or node
    body = field(inner, "body") or next((p for p in parts(inner) if p.type in BLOCKS), None)
    end = None if body is None else body.start_byte - node.start_byte
    return decode((node.text or b"")[:end])


def own(node: Node, *types: str) -> Iterator[Node]:
    """Like `walk`, but not into nested functions."""
    return walk(node, *types, prune=FUNCTIONS)


def returned(statement: Node) -> Node | None:
    return next(iter(parts(statement)), None) if statement.type == "return_statement" else None


def results(function: Node) -> list[Node | None]:
    """Every expression that a function returns; None for a bare `return`."""
    body = field(function, "body")
    if body is not None and body.type not in BLOCKS:
        return [body]
    return [returned(statement) for statement in own(function, "return_statement")]


def names_in(node: Node) -> set[str]:
    """The variables that an expression reads; `b` in `a.b` is none."""
    names, pending = set(), [node]
    while pending:
        current = pending.pop()
        if current.type in NAMES:
            names.add(text_of(current))
        elif current.type in (*MEMBERS, "keyword_argument"):
            pending += filter(None, [field(current, "object", "value")])
        else:
            pending += current.named_children
    return names


def subject_of(node: Node | None) -> str | None:
    """`a.b` for `a.b`, `a.b[0]` and `a.b(0)`."""
    if node is not None and node.type in (*SUBSCRIPTS, *CALLS):
        node = field(node, "value", "object", "function", "constructor")
    return dotted(node)
