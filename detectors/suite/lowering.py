"""A table-driven base for lowering a syntax tree to `Code`, with the forms of the C family."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from tree_sitter import Node

from redhand.syntax import line_of, parts, text_of

from .code import NOTHING, Code, Definition, Parameter

Rule = Callable[[Node], Code]

_OPERATORS = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "??": "or"}


def constant(node: Node, value: Any) -> Code:
    return Code("const", line_of(node), (), value)


def variable(node: Node, name: str | None = None) -> Code:
    return Code("name", line_of(node), (), text_of(node) if name is None else name)


def declare(node: Node, name: str, value: Code) -> Code:
    return Code("declare", line_of(node), (variable(node, name), value))


def call(node: Node, callee: Code, *arguments: Code) -> Code:
    return Code("call", line_of(node), (callee, *arguments))


def parameter(node: Node, name: str, *, is_variadic: bool = False) -> Parameter:
    return Parameter(name, variable(node, name), None, int(is_variadic))


def switch(node: Node, subject: Code | None, cases: Iterable[tuple[Sequence[Code], Code]]) -> Code:
    """Each case is its values and its body, without a closing `break`; the default has no values.

    With no subject, the values are conditions.
    """
    branches: list[Code] = []
    for values, body in sorted(cases, key=lambda case: not case[0]):
        tests = [
            v if subject is None else Code("binary", v.line, (subject, v), "==") for v in values
        ]
        if len(tests) > 1:
            tests = [Code("logic", tests[0].line, tuple(tests), "or")]
        branches += (*tests, body)
        if not tests:
            break
    return Code("if", line_of(node), tuple(branches))


class Lowering:
    """Call it on a node. A type that no table names is `opaque`: its parts are still followed."""

    def __init__(
        self, *, names: Collection[str], plain: Mapping[str, str], wrappers: Collection[str] = ()
    ) -> None:
        """`plain` gives the op of each type whose children, in order, are the parts.

        A wrapper, such as parentheses, stands for its first child. Put the rest in `rules`.
        """
        self._plain = plain
        self.rules: dict[str, Rule] = dict.fromkeys(names, variable)
        self.rules |= dict.fromkeys(wrappers, lambda node: self(parts(node)[0]))

    def __call__(self, node: Node | None) -> Code:
        if node is None:
            return NOTHING
        kind = node.type
        if kind in self.rules:
            return self.rules[kind](node)
        if kind in self._plain:
            return self.code(self._plain[kind], node, parts(node))
        children = parts(node)
        return self.code("opaque", node, children, kind if children else text_of(node))

    def code(self, op: str, node: Node, children: Iterable[Node | None], value: Any = None) -> Code:
        return Code(op, line_of(node), tuple([self(child) for child in children]), value)

    def field(self, node: Node, name: str) -> Code:
        return self(node.child_by_field_name(name))

    def fields(self, op: str, *names: str, label: str | None = None) -> Rule:
        """The parts are these fields, and the value is the text of the field `label`."""

        def lower_fields(node: Node) -> Code:
            value = text_of(node.child_by_field_name(label)) if label else None
            return self.code(op, node, map(node.child_by_field_name, names), value)

        return lower_fields

    def literal(self, read: Callable[[Node], Any], unknown: object) -> Rule:
        """`read` gives a node's value, or `unknown`."""

        def lower_literal(node: Node) -> Code:
            value = read(node)
            if value is unknown:
                return Code("opaque", line_of(node), (), text_of(node))
            return constant(node, value)

        return lower_literal

    def block(self, *hoisted: str) -> Rule:
        """Statements of these types come first, so that they can be used above their place."""
        return lambda node: self.code(
            "block", node, sorted(parts(node), key=lambda part: part.type not in hoisted)
        )

    def call(self, node: Node) -> Code:
        """By the fields `function` and `arguments`."""
        given = parts(node.child_by_field_name("arguments"))
        return self.code("call", node, [node.child_by_field_name("function"), *given])

    def binary(self, node: Node) -> Code:
        """By the fields `left`, `operator` and `right`; `&&` and `||` too."""
        code = self.fields("binary", "left", "right", label="operator")(node)
        operator = _OPERATORS.get(code.value, code.value)
        return code._replace(op="logic" if operator in ("and", "or") else "binary", value=operator)

    def unary(self, node: Node) -> Code:
        """A leading operator. Taking an address and following a pointer give the value itself."""
        operator, operand = text_of(node.children[0]), self(parts(node)[-1])
        if operator in ("&", "*"):
            return operand
        return Code("not" if operator == "!" else "unary", line_of(node), (operand,), operator)

    def assignment(self, node: Node) -> Code:
        """`=`, `+=` and the like, by the fields `left`, `right` and `operator`."""
        code = self.fields("update", "left", "right", label="operator")(node)
        return code._replace(op="assign", value=None) if code.value in ("", "=") else code

    def step(self, node: Node) -> Code:
        """`i++` or `--i`."""
        operator = "+=" if any(child.type == "++" for child in node.children) else "-="
        return Code("update", line_of(node), (self(parts(node)[0]), constant(node, 1)), operator)

    def for_each(self, target: str, items: str, body: str = "body") -> Rule:
        def lower_loop(node: Node) -> Code:
            loop = self.fields("for", target, items, body)(node)
            return loop._replace(parts=(*loop.parts, NOTHING))

        return lower_loop

    def for_loop(self, node: Node, *clauses: Node | None) -> Code:
        """Of the clauses: the start, the condition, the step and the body. Any may be None."""
        start, condition, step, body = map(self, clauses)
        condition = constant(node, True) if condition is NOTHING else condition
        loop = Code("while", line_of(node), (condition, body, step))
        return Code("block", loop.line, (start, loop))

    def function(
        self,
        node: Node,
        parameters: Iterable[Parameter],
        *,
        returns_body: bool = False,
        name: str | None = None,
        is_async: bool = False,
    ) -> Code:
        """By the fields `name` and `body`. With `returns_body`, the body is an expression."""
        body = node.child_by_field_name("body")
        definition = Definition(
            name=text_of(node.child_by_field_name("name")) if name is None else name,
            node=node,
            parameters=tuple(parameters),
            lower_body=lambda: self.code("return" if returns_body else "block", node, [body]),
            is_async=is_async,
        )
        return Code("function", line_of(node), (), definition)
