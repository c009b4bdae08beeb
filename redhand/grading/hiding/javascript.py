"""The assertions of `node:assert` whose expected values can be taken out.

The file is first put as a Python syntax tree, so that one analysis serves both languages.
"""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from redhand.grading.hiding.outline import Outline
from redhand.grading.hiding.plan import Planner, Secret, Span, Splice
from redhand.grading.inside.send_values import NAME

_UNDEFINED = b"undefined"
_WORDS = {"true": True, "false": False, "null": None, "undefined": _UNDEFINED}
_EQUAL = re.compile(
    r"(?:(\w+\.)?assert\.)?(strict\.)?(equal|deepEqual|strictEqual|deepStrictEqual)"
)
_STRICT_NAMES = {"equal": "strictEqual", "deepEqual": "deepStrictEqual"}
_TEST = re.compile(r"(?:test|it|describe|suite)(?:\.only)?|\w+\.test")
_STRICT_IMPORT = re.compile(rb"assert/strict|\bstrict\s*(?:as|:)\s*assert|assert['\"]\)\.strict")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_BRANCHES = re.compile(r"(if|switch|while|do|for|for_in)_statement|(ternary|binary)_expression")
_EXITS = ("return_statement", "break_statement", "continue_statement")
_PLAIN_PATTERNS = ("identifier_pattern", "pair_pattern")
_OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}


def syntax_tree(source: bytes) -> Node:
    return Parser(Language(tree_sitter_typescript.language_tsx())).parse(source).root_node


def find_secrets(path: str, source: bytes, numbers: Iterator[int]) -> list[Secret]:
    root = syntax_tree(source)
    if root.has_error:
        return []
    reader = _Reader()
    module = ast.Module(reader.each(root), [])
    planner = Planner(path, source, Outline(module), reader.spans.__getitem__, numbers)
    for call, node in reader.calls:
        _assertion(planner, call, node, reader.tracking)
    return list(planner.secrets())


def _assertion(planner: Planner, call: ast.Call, node: Node, tracking: list[Splice]) -> None:
    callee, arguments = _field(node, "function"), _parts(_field(node, "arguments"))
    start, end = callee.byte_range
    if (named := _EQUAL.fullmatch(_text(callee))) and len(arguments) >= 2:
        context, name = bool(named[1]), named[3]  # `t.assert` is never in strict mode.
        if named[2] or (not context and _STRICT_IMPORT.search(planner.source)):
            name = _STRICT_NAMES.get(name, name)
        given = json.dumps([name, context])[1:-1]
        edits = [((end, end), ")"), *tracking]
        edits += [(one.byte_range, "('')") for one in arguments[2:] if "string" in one.type]
        site = planner.site(
            call,
            _loosely_same if name in _STRICT_NAMES else _same,
            lambda n: [((start, start), f"{NAME}.check({n}, {given}, "), *edits],
        )
        planner.compare(site, *call.args[:2])
    elif _text(callee) in ("assert", "assert.ok") and arguments:
        is_true = not (arguments[0].type == "unary_expression" and _text(arguments[0])[0] == "!")
        asked = arguments[0] if is_true else _field(arguments[0], "argument")
        if asked.type == "call_expression" and _field(asked, "function").type == "identifier":
            head = (start, asked.start_byte)
            site = planner.site(call, _same, lambda n: [(head, f"{NAME}.truth({n}, "), *tracking])
            planner.imply(site, call, is_true, _text(_field(asked, "function")))


def _same(found: Any, expected: Any, *, loose: bool = False) -> bool:
    if isinstance(expected, dict):
        alike = isinstance(found, dict) and found.keys() == expected.keys()
        return alike and all(_same(found[key], expected[key], loose=loose) for key in expected)
    if isinstance(expected, list):
        alike = isinstance(found, list) and len(found) == len(expected)
        return alike and all(
            _same(*pair, loose=loose) for pair in zip(found, expected, strict=True)
        )
    if type(found) is type(expected) and repr(found) == repr(expected):
        return True
    if not loose or (isinstance(found, str) and isinstance(expected, str)):
        return False
    if nothing := [one for one in (found, expected) if one in (None, _UNDEFINED)]:
        return len(nothing) == 2
    return float(found if found != "" else 0) == float(expected or 0)


def _loosely_same(found: Any, expected: Any) -> bool:
    return _same(found, expected, loose=True)


class _Reader:
    """What has no Python form becomes a call of its parts, through which nothing is followed."""

    def __init__(self) -> None:
        self.spans: dict[ast.AST, Span] = {}
        self.calls: list[tuple[ast.Call, Node]] = []
        self.tracking: list[Splice] = []

    def each(self, node: Node) -> list[Any]:
        return list(map(self.read, _parts(node)))

    def read(self, node: Node) -> Any:
        made = self._convert(node)
        self.spans.setdefault(made, node.byte_range)
        made.lineno = node.start_point[0] + 1
        return made

    def _convert(self, node: Node) -> Any:
        kind, parts = node.type, _parts(node)
        if (constant := _constant(node)) is not NotImplemented:
            return ast.Constant(constant)
        match kind:
            case "identifier" | "shorthand_property_identifier":
                return _name(node, ast.Load())
            case "parenthesized_expression" if len(parts) == 1:
                return self.read(parts[0])
            case "array":
                return ast.List(self.each(node), ast.Load())
            case "spread_element":
                return ast.Starred(self.read(parts[0]), ast.Load())
            case "object":
                values = [self.read(part.child_by_field_name("value") or part) for part in parts]
                return ast.Dict(list(map(self._key, parts)), values)
            case "template_string":
                shown = [
                    self.read(_parts(p)[0]) for p in parts if p.type == "template_substitution"
                ]
                return ast.JoinedStr(shown)
            case "binary_expression" if op := _OPERATORS.get(_text(_field(node, "operator"))):
                return ast.BinOp(self.read(parts[0]), op(), self.read(parts[1]))
            case "member_expression":
                index = ast.Constant(_text(parts[-1]))
                return ast.Subscript(self.read(parts[0]), index, ast.Load())
            case "subscript_expression":
                return ast.Subscript(self.read(parts[0]), self.read(parts[-1]), ast.Load())
            case "call_expression" if _field(node, "arguments").type == "arguments":
                return self._call(node)
        return self._statement(node)

    def _statement(self, node: Node) -> Any:
        kind, parts = node.type, _parts(node)
        match kind:
            case "variable_declarator" if len(parts) == 2:
                if parts[1].type in _FUNCTIONS:
                    return self._function(parts[1], f"${_text(parts[0])}")
                return ast.Assign([self._target(parts[0])], self.read(parts[1]))
            case "variable_declarator":
                return self._target(parts[0])
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                target = self.read(parts[0])  # Perhaps a variable of an outer function.
                return _other(
                    [ast.AugAssign(target, ast.Add(), _other(list(map(self.read, parts[1:]))))]
                )
            case "for_in_statement" if _text(_field(node, "operator")) == "of":
                target, items, body = (_field(node, name) for name in ("left", "right", "body"))
                return ast.For(self._target(target), self.read(items), [self.read(body)], [])
            case "try_statement" if node.child_by_field_name("handler"):
                body, *rest = self.each(node)
                return ast.Try([body], [ast.ExceptHandler(None, None, rest)], [], [])
            case "function_declaration":
                return self._function(node, f"${_text(_field(node, 'name'))}")
        if kind in _FUNCTIONS:
            return self._function(node, f"@{node.start_byte}")
        if kind in _EXITS:
            return ast.Return(_other(self.each(node)))
        return (
            ast.If(_other([]), self.each(node), [])
            if _BRANCHES.fullmatch(kind)
            else _other(self.each(node))
        )

    def _call(self, node: Node) -> Any:
        callee, arguments = _field(node, "function"), _parts(_field(node, "arguments"))
        last = arguments[-1] if arguments and arguments[-1].type in _FUNCTIONS else None
        if last and _TEST.fullmatch(_text(callee)):
            return self._test(_text(callee), arguments[:-1], last)
        if last and _text(callee).endswith(".forEach") and len(_parameters(last)) in (1, 2):
            items, body = self.read(_field(callee, "object")), self.read(_field(last, "body"))
            return ast.For(self._target(_parameters(last)[0]), items, [body], [])
        if _text(callee) == "Object.entries" and len(arguments) == 1:
            return ast.Call(ast.Attribute(self.read(arguments[0]), "items", ast.Load()), [], [])
        is_method = callee.type.endswith("_expression")  # It may do anything with its object.
        function = _other(self.each(callee)) if is_method else self.read(callee)
        call = ast.Call(function, list(map(self.read, arguments)), [])
        self.calls.append((call, node))
        return call

    def _test(self, callee: str, titles: list[Node], body: Node) -> Any:
        start, end = body.byte_range
        if not callee.startswith(("describe", "suite")):
            self.tracking += [((start, start), f"{NAME}.track("), ((end, end), ")")]
        title = ast.Call(ast.Name("@title", ast.Load()), list(map(self.read, titles)), [])
        return _other([title, self._function(body, f"test@{start}")])

    def _function(self, node: Node, name: str) -> ast.FunctionDef:
        names = [f"@{place}" for place, _ in enumerate(_parameters(node))]
        body: list[Any] = [
            ast.Assign([self._target(parameter)], ast.Name(given, ast.Load()))
            for parameter, given in zip(_parameters(node), names, strict=True)
        ]
        arguments = ast.arguments([], list(map(ast.arg, names)), None, [], [], None, [])
        return ast.FunctionDef(name, arguments, [*body, self.read(_field(node, "body"))], [])

    def _target(self, node: Node) -> Any:
        parts = _parts(node)
        match node.type:
            case "identifier" | "shorthand_property_identifier_pattern":
                return _name(node, ast.Store())
            case "required_parameter" if len(parts) == 1:
                return self._target(parts[0])
            case "array_pattern" if not re.search(r"[\[,]\s*,|\.\.\.", _text(node)):
                return ast.Tuple(list(map(self._target, parts)), ast.Store())
            case "object_pattern" if all(part.type.endswith(_PLAIN_PATTERNS) for part in parts):
                values = [part.child_by_field_name("value") or part for part in parts]
                return ast.Dict(list(map(self._key, parts)), list(map(self._target, values)))
        return _other(list(map(self._target, parts)))

    def _key(self, entry: Node) -> Any:
        key = entry.child_by_field_name("key") or entry
        if "property_identifier" in key.type:
            return ast.Constant(_text(key))
        return self.read(key) if key.type == "string" else _other(self.each(key))


def _constant(node: Node) -> Any:
    """`NotImplemented` if it is none, or is spelt in a rare way."""
    text = _text(node) if node.type in ("number", "unary_expression", *_WORDS, "identifier") else ""
    if text in _WORDS:
        return _WORDS[text]
    if re.fullmatch(r"-?(\d[\d_]*\.?\d*(e[+-]?\d+)?|Infinity|NaN)", text):
        return float(text)
    pieces = node.named_children
    if node.type in ("string", "template_string") and all(
        "substitution" not in p.type for p in pieces
    ):
        with suppress(ValueError):
            return "".join(_unescape(_text(p)) if "escape" in p.type else _text(p) for p in pieces)
    return NotImplemented


def _unescape(escape: str) -> str:
    return escape[1] if escape[1] in "'`$" else str(json.loads(f'"{escape}"'))


def _parameters(function: Node) -> list[Node]:
    single = function.child_by_field_name("parameter")
    return [single] if single else _parts(_field(function, "parameters"))


def _name(node: Node, context: ast.expr_context) -> ast.Name:
    return ast.Name(f"${_text(node)}", context)  # So that none is taken for one of Python's.


def _other(parts: list[Any]) -> ast.Call:
    return ast.Call(ast.Name("@other", ast.Load()), parts, [])


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, f"{node.type} has no {name}"
    return child


def _text(node: Node) -> str:
    return (node.text or b"").decode()
