"""How rules read code in any language.

A pack subclasses `Syntax`, fills in the tables of `NodeTypes`, and overrides the methods whose
defaults do not fit its grammar. Node types collide between grammars, so a rule always asks the
`syntax` of the file that a node is from: `node.type in syntax.calls`, `syntax.called_name(node)`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node, Tree

from redhand.syntax import ancestors, enclosing, field, parse_tree, parts, text_of, walk
from redhand.text import decode

from .expressions import Expressions

if TYPE_CHECKING:
    from .imports import Import, Imports


class Syntax(Expressions):
    def parse(self, data: bytes, grammar: str) -> Tree:
        """The tree, with any errors in it. May raise Unreadable.

        Where a grammar lacks a form or leaves a macro's arguments unparsed, see `recovery`.
        """
        return parse_tree(data, grammar)

    # Imports.

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        """Each local name that one of the `imports` binds; `*` stands for all of a module."""
        return iter(())

    def module_of(self, statement: Node) -> str:
        """The module that one of the `imports` names, as written. Needed only where product code
        can import a test."""
        return text_of(field(statement, "module_name", "source", "name")).strip("\"'")

    def loaded_by(self, call: Node, imports: Imports) -> Import | None:
        """The module that a call such as `require("fs")` gives."""
        return None

    def destructured(self, target: Node) -> Iterator[tuple[str, str]]:
        """The member and the local name for each of `{exit: leave}`, as a target."""
        return iter(())

    # Functions.

    def function_name(self, function: Node) -> str:
        """Its own name, or the name that it is bound to."""
        if (name := field(function, "name")) is not None:
            return text_of(name)
        holder = function.parent
        if holder is not None and (holder.type in self.assignments or holder.type in self.pairs):
            return self.last_name(self.sides(holder)[0])
        return ""

    def function_around(self, node: Node) -> Node | None:
        return enclosing(node, *self.functions)

    def scope_name(self, node: Node) -> str:
        """The nearest named function at or around `node`, or nothing at the top level."""
        functions = (n for n in (node, *ancestors(node)) if n.type in self.functions)
        return next(filter(None, map(self.function_name, functions)), "")

    def class_name(self, function: Node) -> str:
        """The type that it is a method of, or nothing."""
        return text_of(field(enclosing(function, *self.classes), "name", "type"))

    def instance_names(self, function: Node) -> tuple[str, ...]:
        """What a method calls the object that it is called on, and any fields of that object
        which it can name bare."""
        return self.self_names

    def is_method(self, function: Node) -> bool:
        """Whether it is called on an object, unlike a function that a class only holds."""
        return bool(self.class_name(function))

    def parameters(self, function: Node) -> list[str]:
        """Their names, without `self`."""
        listed = field(function, "parameters", "parameter")
        names: list[str] = []
        for parameter in [listed] if listed and listed.type in self.names else parts(listed):
            pattern = field(parameter, "pattern")
            patterns = [pattern] if pattern else parameter.children_by_field_name("name")
            bound = (name for p in patterns or [parameter] for name in self.bound_in(p))
            names += map(text_of, bound)
        return [name for name in names if name not in self.self_names]

    def result_names(self, function: Node) -> list[str]:
        """The variables that its signature declares for its results."""
        return []

    def bound_in(self, target: Node) -> Iterator[Node]:
        """The variables of a parameter or a target, however it is destructured."""
        return walk(target, *self.bound_names, prune=("type",))

    def lasting_names(self, function: Node) -> set[str]:
        """Names that it declares, and whose values outlast a call: `global`, `static`."""
        declarations = self.own(function, *self.outer_declarations)
        return {text_of(n) for d in declarations for n in parts(d) if n.type in self.names}

    def decorators_of(self, definition: Node) -> list[Node]:
        """In reading order. By default, those that stand just before it."""
        found, node = [], definition.prev_named_sibling
        while node is not None and (node.type in self.decorators or node.is_extra):
            found += [] if node.is_extra else [node]
            node = node.prev_named_sibling
        return found[::-1]

    def decorated(self, decorator: Node) -> Node | None:
        """The definition that it applies to."""
        node: Node | None = decorator
        while node is not None and (node.type in self.decorators or node.is_extra):
            node = node.next_named_sibling
        return node

    def definition_in(self, statement: Node) -> Node:
        """Without an `export` or the decorators around it."""
        return field(statement, "definition", "declaration") or statement

    def own(self, node: Node, *types: str) -> Iterator[Node]:
        """Like `walk`, but not into nested functions. With no types, nothing."""
        return walk(node, *types, prune=self.functions) if types else iter(())

    # Statements.

    def statements(self, block: Node | None) -> list[Node]:
        """What a block does: no docstring, and expressions without their statement."""
        if block is None:
            return []
        if block.type not in self.blocks and block.type not in self.roots:
            return [parts(block)[0] if block.type in self.expression_statements else block]
        found = (statement for part in parts(block) for statement in self.statements(part))
        return [statement for statement in found if statement.type not in self.inert]

    def block_of(self, node: Node) -> Node | None:
        """The body of a function, a branch, a case, a loop or a handler. It may be a lone
        statement or expression."""
        block = field(node, "consequence", "body")
        return block or next((part for part in parts(node) if part.type in self.blocks), None)

    def body_of(self, node: Node) -> list[Node]:
        """The statements of its block."""
        return self.statements(self.block_of(node))

    def head_of(self, node: Node) -> str:
        """The text before the body: a function's decorators and signature, or a `with` line."""
        body = self.block_of(self.definition_in(node))
        end = None if body is None else body.start_byte - node.start_byte
        return decode((node.text or b"")[:end])

    def condition_of(self, node: Node) -> Node | None:
        """Of a branch, a choice or a `while`; the subject of a switch. Else None."""
        if node.type in self.choices:
            return self.choice_parts(node)[0]
        if node.type in self.switches:
            return field(node, "subject", "value", "condition")
        return field(node, "condition")

    def case_options(self, case: Node) -> list[list[Node]]:
        """Each way into a case or a pattern test, as the values that it needs: `[[1], [2]]` for
        `case 1, 2`, and `[[1, 2]]` for the pattern `(1, _, 2)`. A range or a default needs none.
        In a switch without a subject they are conditions."""
        value = field(case, "value")
        return [] if value is None else [[value]]

    def guard_of(self, case: Node) -> Node | None:
        """The condition that a case adds to its pattern."""
        guard = field(case, "guard")
        return parts(guard)[0] if guard else field(field(case, "pattern"), "condition")

    def looped_over(self, name: Node) -> Node | None:
        """What the nearest loop runs over, if `name` is one of its variables."""
        loop = enclosing(name, *self.loops)
        target, items = self.sides(loop) if loop is not None else (None, None)
        variables = map(text_of, self.bound_in(target)) if target is not None else ()
        return items if text_of(name) in variables else None

    def is_update(self, assignment: Node) -> bool:
        """Whether the new value is made from the old, as by `+=` or `++`."""
        is_plain = self.operator_of(assignment) in ("", "=", ":=")
        return not is_plain or assignment.type in self.increments

    def assigned(self, assignment: Node) -> list[tuple[Node, Node | None]]:
        """Each target with its value, so two for `a, b = 1, 2`. None is an unknown value."""
        target, value = self.sides(assignment)
        is_known = assignment.type in self.assignments and not self.is_update(assignment)
        return [] if target is None else [(target, value if is_known else None)]

    def called_by(self, statement: Node) -> str:
        """The last name that a decorator applies, or that a statement calls for its effect."""
        applied = self.applied_by(statement)
        return "" if applied is None else self.called_name(applied) or self.last_name(applied)

    def applied_by(self, statement: Node) -> Node | None:
        """The call of an expression statement; the call or the name of a decorator."""
        inner = next(iter(parts(statement)), None)
        if inner is not None and inner.type in self.awaits:
            inner = next(iter(parts(inner)), None)
        is_call = inner is not None and inner.type in self.calls
        return inner if is_call or statement.type in self.decorators else None

    # Results.

    def is_return(self, statement: Node) -> bool:
        """Also true of the expression that ends a function, where that is its result."""
        return statement.type in self.returns

    def returned(self, statement: Node) -> Node | None:
        """The value that it returns, without a `nil` error or an `Ok` around it. Else None."""
        return next(iter(parts(statement)), None) if statement.type in self.returns else None

    def results(self, function: Node) -> list[Node | None]:
        """Every expression that a function returns; None for a bare `return`."""
        body = field(function, "body")
        if body is not None and body.type not in self.blocks:
            return [body]
        return [self.returned(statement) for statement in self.own(function, *self.returns)]
