"""The part of a language's `Syntax` that reads names, calls, operators and literals."""

import re
from typing import Any

from tree_sitter import Node

from redhand.syntax import field, parts, text_of

from .literals import UNKNOWN, unescape
from .node_types import Names, NodeTypes

_OPERATORS = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!="}


class Expressions(NodeTypes):
    def unwrap(self, node: Node) -> Node:
        """The expression inside parentheses, casts and the other `wrappers`."""
        while node.type in self.wrappers and (inner := parts(node)):
            node = field(node, "value", "operand", "body") or inner[0]
        return node

    def owner_of(self, node: Node | None) -> Node | None:
        """`a` in `a.b` and in `a[b]`; None for any other node."""
        if node is None or not (node.type in self.members or node.type in self.subscripts):
            return None
        return node.named_child(0) if node.named_child_count > 1 else None

    def index_of(self, subscript: Node) -> Node | None:
        """`b` in `a[b]`."""
        return field(subscript, "subscript", "index") or parts(subscript)[-1]

    def container_of(self, node: Node) -> Node:
        """`a` in `a[b][c]`; any other node itself."""
        while node.type in self.subscripts:
            node = parts(node)[0]
        return node

    def last_name(self, node: Node | None) -> str:
        """`c` for `a().b.c`, and for `c`. Empty for what ends in no name."""
        if node is None:
            return ""
        node = self.unwrap(node)
        if node.type in self.members:
            return text_of(node.named_child(node.named_child_count - 1))
        return text_of(node) if node.type.endswith("identifier") else ""

    def dotted(self, node: Node | None) -> str | None:
        """`a.b.c`, also for `a::b::c`; None for anything but a chain of names."""
        names: list[str] = []
        while node is not None:
            node = self.unwrap(node)
            if node.type in self.members:
                names.append(self.last_name(node))
                node = self.owner_of(node)
            elif node.type.endswith("identifier") or self._is_self(node):
                return ".".join([text_of(node), *reversed(names)])
            else:
                break
        return None

    def _is_self(self, node: Node) -> bool:
        return not node.child_count and text_of(node) in self.self_names

    def names_in(self, node: Node) -> set[str]:
        """The variables that an expression reads; `b` in `a.b` is none."""
        names, pending = set(), [node]
        while pending:
            current = pending.pop()
            if current.type in self.names:
                names.add(text_of(current))
            else:
                pending += self.inputs_of(current)
        return names

    def inputs_of(self, node: Node) -> list[Node]:
        """The children that are evaluated: not the name of a member or of a keyword argument."""
        if node.type in self.members:
            return node.named_children[:-1]
        if node.type in self.keyword_arguments:
            return node.named_children[1:]
        return node.named_children

    def callee(self, call: Node) -> Node | None:
        """The node that ends in the called name. Java's holds no receiver, so rules ask
        `called_name`, `receiver`, `called_path` or `View.called`."""
        if call.type not in self.calls:
            return None
        return field(call, "function", "constructor", "macro", "name", "type")

    def called_name(self, call: Node) -> str:
        """`c` for `a.b.c()`. Empty if it is computed, or if the node is no call."""
        return self.last_name(self.callee(call))

    def receiver(self, call: Node) -> Node | None:
        """`a.b` for `a.b.c()`."""
        callee = self.callee(call)
        if callee is None:
            return None
        callee = self.unwrap(callee)
        return self.owner_of(callee) if callee.type in self.members else field(call, "object")

    def called_path(self, call: Node) -> str:
        """`a.b.c` for `a.b.c()`, as written. Empty for anything but a chain of names."""
        if (receiver := self.receiver(call)) is None:
            return self.dotted(self.callee(call)) or ""
        owner = self.dotted(receiver)
        return f"{owner}.{self.called_name(call)}" if owner else ""

    def callee_text(self, call: Node) -> str:
        """All that stands before the arguments: `a().b` for `a().b(c)`."""
        callee = self.callee(call)
        end = callee.end_byte - call.start_byte if callee is not None else 0
        return (call.text or b"")[:end].decode(errors="replace")

    def is_call_to(self, node: Node, listed: Names) -> bool:
        """Whether it calls one of `listed`, each a last name or `Owner.name`."""
        if not listed or not (name := self.called_name(node)):
            return False
        return name in listed or f"{self.last_name(self.receiver(node))}.{name}" in listed

    def is_construction(self, call: Node) -> bool:
        """Whether it makes an object of its arguments, by the look of its name: `Point(1, 2)`."""
        return self.called_name(call)[:1].isupper()

    def arguments(self, call: Node) -> tuple[list[Node], dict[str, Node]]:
        """The positional and the keyword arguments."""
        listed = field(call, "arguments")
        if listed is not None and listed.type not in self.argument_lists:
            return [listed], {}  # A lone generator, or a tagged template.
        positional: list[Node] = []
        keywords: dict[str, Node] = {}
        for argument in parts(listed):
            if argument.type not in self.keyword_arguments:
                positional.append(argument)
            elif (value := field(argument, "value")) is not None:
                keywords[text_of(field(argument, "name", "key"))] = value
        return positional, keywords

    def given(self, call: Node) -> list[Node]:
        """Every argument's value, positional ones first."""
        positional, keywords = self.arguments(call)
        return [*positional, *keywords.values()]

    def first_given(self, call: Node) -> Node | None:
        return next(iter(self.given(call)), None)

    def sides(self, node: Node) -> tuple[Node | None, Node | None]:
        """The target and the value of an assignment, a keyword argument, a pair or a loop; the
        operands of a binary operation. An increment has only a target."""
        if node.type in self.increments:
            return parts(node)[0], None
        return field(node, "left", "name", "key", "pattern", "field"), field(node, "right", "value")

    def operator_of(self, node: Node) -> str:
        """As Python spells it: `and`, `or`, `not`, `==`. Empty if the node has none.

        `parts` gives the operands.
        """
        sign = field(node, "operator")
        if sign is None and node.type in self.unary_operations:
            sign = node.child(0)
        return _OPERATORS.get(text := text_of(sign), text)

    def choice_parts(self, choice: Node) -> tuple[Node, Node, Node]:
        """The condition, and the values for true and for false."""
        condition, if_true, if_false = parts(choice)
        return condition, if_true, if_false

    def items(self, node: Node) -> list[Node] | None:
        """What a sequence or a mapping lists, be it a literal or a call. None for other nodes."""
        node = self.unwrap(node)
        if node.type in self.sequences or node.type in self.mappings:
            return parts(node)
        is_built = self.is_call_to(node, (*self.sequence_calls, *self.mapping_calls))
        return self.arguments(node)[0] if is_built else None

    def label_of(self, key: Node | None) -> str | None:
        """The text of a key that is a bare name, and no variable."""
        return text_of(key) if key is not None and key.type in self.labels else None

    def literal(self, node: Node | None) -> Any:
        """A number, string, bytes, bool or None, or a list or dict of them; else UNKNOWN."""
        if node is None:
            return UNKNOWN
        try:
            return self.evaluate(self.unwrap(node))
        except (ValueError, TypeError, KeyError, OverflowError):
            return UNKNOWN

    def evaluate(self, node: Node) -> Any:
        """`literal`, for an unwrapped node. Raises ValueError or KeyError for what is none."""
        kind = node.type
        if kind in self.numbers:
            return self.number(text_of(node))
        if kind in self.strings:
            return self.string(node)
        if kind in self.keywords:
            return self.keyword_values[text_of(node)]
        if kind in self.unary_operations:
            sign = {"-": -1, "+": 1}[self.operator_of(node)]
            return sign * +self.evaluate(self.unwrap(parts(node)[0]))
        items = [self.unwrap(item) for item in parts(node)]
        if kind in self.sequences and not (items and items[0].type in self.pairs):
            return [self.evaluate(item) for item in items]
        if kind in self.mappings:
            return dict([self._pair(item) for item in items])
        raise ValueError(kind)

    def _pair(self, node: Node) -> tuple[Any, Any]:
        key, value = self.sides(node)
        if node.type not in self.pairs or key is None or value is None:
            raise ValueError(node.type)
        name = self.label_of(key) or self.evaluate(self.unwrap(key))
        return name, self.evaluate(self.unwrap(value))

    def number(self, text: str) -> int | float:
        try:
            return int(text, 0)
        except ValueError:
            text = re.sub(f"_?(?:{self.number_suffix})$", "", text)
        try:
            return int(text, 0)
        except ValueError:
            return float(text)

    def string(self, node: Node) -> str | bytes:
        """Raises ValueError for one with an expression in it."""
        return unescape(text_of(node)[1:-1])
