"""Follow a literal through a test file, to see whether it is only ever an expected value."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from redhand.grading.hiding.literals import NotLiteral, function_name, is_literal, value_of
from redhand.grading.hiding.outline import Function, Outline, Variable, is_fixture

Path = tuple[Any, ...]  # The subscripts that lead from a value to the literal inside it.
Reached = dict[ast.AST, bool]  # The operands of assertions, and whether each is sure to get it.


class _Escapes(Exception):
    """The literal has another use, or one that cannot be followed."""


class Flow:
    def __init__(self, outline: Outline, operands: Mapping[ast.AST, ast.AST]) -> None:
        """`operands` maps each side of a comparing assertion to the other side."""
        self._outline, self._operands = outline, operands
        self._following: set[tuple[Variable, Path]] = set()

    def expected_values(self, root: ast.AST) -> Iterator[tuple[ast.AST, Reached]]:
        """The largest literals that reach assertions and nothing else."""
        for node in ast.iter_child_nodes(root):
            try:
                reached = self._follow(node, ()) if is_literal(node) else {}
            except _Escapes:
                reached = {}
            if reached:
                yield node, reached
            elif not isinstance(node, ast.JoinedStr):
                yield from self.expected_values(node)

    def _follow(self, node: ast.AST, path: Path) -> Reached:
        reached = self._step(node, path)
        if reached and self._outline.may_be_caught(node):
            raise _Escapes
        return reached if not reached or self._outline.is_sure(node) else _unsure(reached)

    def _step(self, node: ast.AST, path: Path) -> Reached:
        if other := self._operands.get(node):
            if path or is_literal(other):
                raise _Escapes
            return {node: True}
        parent = self._outline.parent[node]
        match parent:
            case ast.List(items) | ast.Tuple(items):
                return self._follow(parent, (_position(node, items), *path))
            case ast.Dict(keys, values) if node in values:
                return self._follow(parent, (_key(keys[values.index(node)]), *path))
            case ast.Assign(targets) if node is parent.value:
                return _merge(self._bind(target, path) for target in targets)
            case ast.AnnAssign(target) if node is parent.value:
                return self._bind(target, path)
            case ast.For(target) if node is parent.iter and path:
                return {} if isinstance(path[0], str) else self._bind(target, path[1:])
            case ast.comprehension(target) if node is parent.iter and path:
                reached = {} if isinstance(path[0], str) else self._bind(target, path[1:])
                return _unsure(reached) if parent.ifs else reached
            case ast.ListComp() | ast.GeneratorExp():
                return self._follow(parent, (0, *path))
            case ast.Return() if not self._outline.may_be_caught(node):
                return self._return(self._outline.scope(node), path)
            case ast.Subscript(table, index, ast.Load()) if node is table and path:
                if isinstance(index, ast.Constant):
                    return self._follow(parent, path[1:]) if index.value == path[0] else {}
                if not isinstance(index, ast.Slice):
                    return _unsure(self._follow(parent, path[1:]))
            case ast.Attribute(_, "items") if path:
                return self._follow(self._outline.parent[parent], (0, 1, *path[1:]))
            case ast.Call() if node is not parent.func:
                return self._pass(parent, node, _position(node, parent.args), path)
            case ast.keyword(str(name)):
                call = self._outline.parent[parent]
                if isinstance(call, ast.Call):
                    return self._pass(call, node, name, path)
        if self._is_only_shown(node):
            return {}
        raise _Escapes

    def _pass(self, call: ast.Call, node: ast.AST, place: int | str, path: Path) -> Reached:
        name = function_name(call)
        if name == "param" and isinstance(place, int):
            return self._follow(call, (place, *path))
        if name in ("list", "tuple") and path and isinstance(path[0], int):
            return self._follow(call, path)
        if name == "enumerate" and place == 0 and path:
            return self._follow(call, (0, 1, *path[1:]))
        if name == "zip" and isinstance(place, int) and path:
            return self._follow(call, (0, place, *path[1:]))
        if getattr(call.func, "attr", name) == "parametrize" and place in (1, "argvalues") and path:
            return self._parametrize(call, path[1:])
        if helper := self._outline.helper(call):
            names = [one.arg for one in (*helper.args.posonlyargs, *helper.args.args)]
            if isinstance(call.func, ast.Attribute) and names[:1] in (["self"], ["cls"]):
                del names[0]
            names = [place] if isinstance(place, str) else names[place : place + 1]
            if names:
                return self._parameter(helper, names[0], path)
        if self._is_only_shown(node):
            return {}
        raise _Escapes

    def _return(self, function: ast.AST, path: Path) -> Reached:
        """To each call of a helper, or to each parameter that names a fixture."""
        outline = self._outline
        if isinstance(function, Function) and is_fixture(function):
            named = (node for node in outline.parent if isinstance(node, ast.arg))
            return _merge(self._bind(node, path) for node in named if node.arg == function.name)
        return _merge(self._follow(outline.parent[use], path) for use in outline.uses_of(function))

    def _parametrize(self, call: ast.Call, path: Path) -> Reached:
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        names = _key(call.args[0] if call.args else given.get("argnames"))
        if "indirect" in given:
            raise _Escapes
        if isinstance(names, str):
            names = names.replace(",", " ").split()
            if len(names) == 1 and not _has_param(call):
                path = (0, *path)
        if not (path and isinstance(path[0], int) and path[0] < len(names)):
            raise _Escapes
        owner = self._outline.parent[call]
        tests = owner.body if isinstance(owner, ast.ClassDef) else [owner]
        found = [test for test in tests if isinstance(test, Function)]
        if not found:
            raise _Escapes
        return _merge(self._parameter(test, names[path[0]], path[1:]) for test in found)

    def _parameter(self, function: Function, name: str, path: Path) -> Reached:
        arguments = function.args
        for parameter in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
            if parameter.arg == name:
                return self._bind(parameter, path)
        raise _Escapes

    def _bind(self, target: ast.AST, path: Path) -> Reached:
        match target:
            case ast.Tuple(items) | ast.List(items) if path and isinstance(path[0], int):
                if any(isinstance(item, ast.Starred) for item in items):
                    raise _Escapes
                return _merge(self._bind(item, path[1:]) for item in items[path[0] : path[0] + 1])
            case ast.Dict(keys, items) if path:  # JavaScript's `{ name } = ...`.
                named = zip(map(_key, keys), items, strict=True)
                return _merge(self._bind(item, path[1:]) for key, item in named if key == path[0])
        outline = self._outline
        variable = outline.variable(target)
        if not variable or variable[1] in outline.shared or (variable, path) in self._following:
            raise _Escapes
        if variable[0] is None and not self._is_in_test_class(target):
            raise _Escapes
        self._following.add((variable, path))
        try:
            reached = _merge(self._follow(use, path) for use in outline.uses[variable])
        finally:
            self._following.remove((variable, path))
        is_sure = not reached or all(map(outline.is_sure, outline.bindings[variable]))
        return reached if is_sure else _unsure(reached)

    def _is_in_test_class(self, node: ast.AST) -> bool:
        """The code under test may read the attributes of any other class."""
        while not isinstance(node, ast.ClassDef | ast.Module):
            node = self._outline.scope(node)
        return isinstance(node, ast.ClassDef) and any(map(self._outline.is_test, node.body))

    def _is_only_shown(self, node: ast.AST) -> bool:
        """As in an assertion's message, the name of a subtest or a line of debugging output."""
        for parent, child in self._outline.above(node):
            match parent:
                case ast.Assert(_, message) if child is message:
                    return True
                case ast.Call(ast.Name("print" | "@title") | ast.Attribute(_, "subTest")):
                    return True
                case ast.Call(_, [first, *_]) if first in self._operands:
                    return isinstance(child, ast.JoinedStr) and child not in self._operands
                case ast.FormattedValue(format_spec=None) | ast.JoinedStr() | ast.keyword():
                    continue
                case ast.BinOp(ast.Constant(str()), ast.Mod()) | ast.Tuple():
                    continue
            return False
        return False


def _position(node: ast.AST, items: Sequence[ast.expr]) -> int:
    position = items.index(node)
    if any(isinstance(item, ast.Starred) for item in items[:position]):
        raise _Escapes
    return position


def _key(node: ast.AST | None) -> Any:
    try:
        return value_of(node or ast.Pass())
    except NotLiteral as error:
        raise _Escapes from error


def _has_param(call: ast.Call) -> bool:
    calls = (node for node in ast.walk(call) if isinstance(node, ast.Call))
    return any(function_name(node) == "param" for node in calls)


def _unsure(reached: Reached) -> Reached:
    return dict.fromkeys(reached, False)


def _merge(parts: Iterable[Reached]) -> Reached:
    merged: Reached = {}
    for part in parts:
        merged |= {operand: sure and merged.get(operand, True) for operand, sure in part.items()}
    return merged
