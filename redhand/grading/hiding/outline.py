"""A test file's variables and helpers, and which of its lines are sure to run."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Variable = tuple[ast.AST | None, str]  # Its scope and name. An attribute of `self` has no scope.

_CATCHES = re.compile(r"raises|suppress|throws|fail", re.IGNORECASE)
_BRANCHES = (ast.If, ast.IfExp, ast.While, ast.match_case, ast.ExceptHandler)
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_LOOP_TOOLS = ("range", "enumerate", "zip", "sorted", "reversed", "items", "keys", "values")


class Outline:
    def __init__(self, module: ast.Module, unread: Collection[str] = ()) -> None:
        """`unread` are the names in parts of the file that could not be parsed."""
        self.module = module
        nodes = list(ast.walk(module))
        self.parent = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.shared = set(unread)  # Names that may change or be read out of sight.
        self.bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        self.uses: dict[Variable, list[ast.AST]] = defaultdict(list)
        self._first_exit: dict[ast.AST, int] = {}
        for node in nodes:
            self._note(node)
        self._bound = set(self.bindings)
        for node in nodes:
            is_read = isinstance(getattr(node, "ctx", None), ast.Load)
            if is_read and (variable := self.variable(node)):
                self.uses[variable].append(node)
        self._caught: dict[ast.AST, bool] = {}

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                self.shared.update(names)
            case ast.AugAssign(ast.Name(name) | ast.Attribute(_, name)):
                self.shared.add(name)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                self.bindings[self._home(node), name].append(node)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.bindings[self._home(node), name].append(node)
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                self.bindings[None, name].append(node)
            case ast.Return() | ast.Break() | ast.Continue():
                scope, line = self.scope(node), node.end_lineno or node.lineno
                self._first_exit[scope] = min(self._first_exit.get(scope, line), line)

    def _home(self, node: ast.AST) -> ast.AST | None:
        scope = self.scope(node)
        return None if isinstance(scope, ast.ClassDef) else scope

    def above(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each ancestor, with its child on the way, as far as the node's scope."""
        while parent := self.parent.get(node):
            yield parent, node
            is_scope = isinstance(parent, Function | ast.Lambda | ast.ClassDef)
            if is_scope and node not in getattr(parent, "decorator_list", ()):
                return
            node = parent

    def scope(self, node: ast.AST) -> ast.AST:
        return [node, *(parent for parent, _ in self.above(node))][-1]

    def variable(self, node: ast.AST) -> Variable | None:
        match node:
            case ast.Attribute(ast.Name("self" | "cls"), name):
                return None, name
            case (
                ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name)
            ):
                if (own := (self._home(node), name)) in self._bound:
                    return own
                while node is not self.module:
                    node = self.scope(node)
                    if (node, name) in self._bound:
                        return node, name
        return None

    def helper(self, call: ast.Call) -> Function | None:
        """The function in this file that `call` is sure to reach."""
        variable = self.variable(call.func)
        match self.bindings[variable] if variable else None:
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as function]:
                plain = {"staticmethod", "classmethod"}
                return function if set(map(ast.unparse, function.decorator_list)) <= plain else None
        return None

    def is_test(self, node: ast.AST) -> bool:
        if not (isinstance(node, Function) and node.name.startswith("test")):
            return False
        variable = self.variable(node)
        return not (variable and self.uses[variable])

    def may_be_caught(self, node: ast.AST) -> bool:
        """Whether an assertion that failed here might not fail its test."""
        for parent, child in self.above(node):
            match parent:
                case ast.Try(body, [_, *_]) | ast.TryStar(body) if child in body:
                    return True
                case ast.With(items) | ast.AsyncWith(items):
                    if any(_CATCHES.search(ast.unparse(item)) for item in items):
                        return True
        scope = self.scope(node)
        if scope not in self._caught:
            self._caught[scope] = True  # For a helper that calls itself.
            self._caught[scope] = not (self._is_root(scope) or self._is_called_plainly(scope))
        return self._caught[scope]

    def _is_root(self, scope: ast.AST) -> bool:
        is_run = self.is_test(scope) or is_fixture(scope)
        return is_run or isinstance(scope, ast.Module | ast.ClassDef)

    def _is_called_plainly(self, scope: ast.AST) -> bool:
        calls = [self.parent[use] for use in self.uses_of(scope)]
        return bool(calls) and all(
            isinstance(call, ast.Call)
            and self.helper(call) is scope
            and not self.may_be_caught(call)
            for call in calls
        )

    def uses_of(self, function: ast.AST) -> list[ast.AST]:
        variable = self.variable(function)
        return self.uses[variable] if variable else []

    def is_sure(self, node: ast.AST) -> bool:
        """Whether the node runs under every correct solution if it runs under one."""
        if self.may_be_caught(node):
            return False
        for parent, child in self.above(node):
            if isinstance(parent, _BRANCHES):
                return False
            is_loop = isinstance(parent, ast.For | ast.AsyncFor)
            if is_loop and child is not parent.iter and not self._is_fixed(parent.iter):  # type: ignore[attr-defined]
                return False
        scope = self.scope(node)
        line = getattr(node, "lineno", 0)
        if self._first_exit.get(scope, line) < line:
            return False
        return self._is_root(scope) or all(map(self.is_sure, self.uses_of(scope)))

    def _is_fixed(self, items: ast.AST) -> bool:
        """Whether the test itself, and not the code under test, says how often a loop turns."""
        match items:
            case ast.Constant() | ast.UnaryOp(_, ast.Constant()):
                return True
            case ast.Call(ast.Name(name), arguments) if name in _LOOP_TOOLS:
                return all(map(self._is_fixed, arguments))
            case ast.Call(ast.Attribute(table, name)) if name in _LOOP_TOOLS:
                return self._is_fixed(table)
            case ast.Call() if helper := self.helper(items):
                return _has_items(getattr(helper.body[-1], "value", None))
            case ast.Name() | ast.Attribute() if variable := self.variable(items):
                values = [getattr(self.parent[b], "value", None) for b in self.bindings[variable]]
                return bool(values) and all(map(_has_items, values))
        return _has_items(items)


def is_fixture(node: ast.AST) -> bool:
    """One that goes by its own name."""
    decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
    return any(re.match(r"(pytest\.)?fixture\b(?!.*name=)", text) for text in decorators)


def _has_items(node: ast.AST | None) -> bool:
    return isinstance(node, _DISPLAYS) and bool(getattr(node, "elts", getattr(node, "keys", ())))
