"""The assertions of pytest and unittest whose expected values can be taken out."""

import ast
import builtins
import math
import operator
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, TypeGuard

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from redhand.grading.hiding import literals
from redhand.grading.hiding.literals import NotLiteral, approx, function_name, is_literal, value_of
from redhand.grading.hiding.outline import Outline
from redhand.grading.hiding.plan import Planner, Relation, Secret, Span, Splice
from redhand.grading.inside.send_values import NAME
from redhand.model import Tree
from redhand.paths import is_test_side

_INERT = re.compile(r"['\"]|print\(|__tracebackhide__ =")
_OPERATOR = re.compile(rb"(?:#[^\n]*|[^=i#-])*+(==|is|-)")


def _same_items(found: Any, expected: Any) -> bool:
    left = list(expected)
    for item in found:
        left.remove(item)
    return not left


def _almost(
    found: Any, expected: Any, places: int | None = None, msg: Any = None, delta: Any = None
) -> bool:
    if found == expected:
        return True
    gap = abs(found - expected)
    return bool(round(gap, 7 if places is None else places) == 0 if delta is None else gap <= delta)


_EQUAL = ("", "List", "Tuple", "Dict", "Set", "MultiLine")
_METHODS: dict[str, Relation] = {
    **{f"assert{kind}Equal": operator.eq for kind in _EQUAL},
    "assertIs": operator.is_,
    "assertSequenceEqual": lambda found, expected: found == list(expected),
    "assertCountEqual": _same_items,
    "assertAlmostEqual": _almost,
}
_IMPLIED = {"assertTrue": True, "assertFalse": False, "assertIsNone": None}


def find_secrets(tree: Tree, path: str, source: bytes, numbers: Iterator[int]) -> list[Secret]:
    if not (parsed := _parse(source)):
        return []
    _disown(parsed[0])
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def span(node: Any) -> Span:
        first, last = starts[node.lineno - 1], starts[node.end_lineno - 1]
        return first + node.col_offset, last + node.end_col_offset

    planner = Planner(path, source, Outline(*parsed), span, numbers)
    helpers = set(_imported_comparisons(tree, parsed[0]))
    for node in ast.walk(parsed[0]):
        match node:
            case ast.Expr(ast.Call(ast.Name(name), [_, _], []) as call) if name in helpers:
                _helper(planner, call, operator.eq)
            case ast.Assert(ast.BoolOp(ast.And(), claims)):
                for claim in claims:
                    _claim(planner, claim, None)
            case ast.Assert(claim, message):
                _claim(planner, claim, message)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("self"), method)) as call):
                _method(planner, call, method)
    return list(planner.secrets())


def syntax_tree(source: bytes) -> Node:
    return Parser(Language(tree_sitter_python.language())).parse(source).root_node


def _parse(source: bytes) -> tuple[ast.Module, set[str]] | None:
    """The sandbox's Python may be newer, so each statement that ours refuses is left alone."""
    unread: set[str] = set()
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(source.decode()), unread
        except ValueError:
            return None
        except SyntaxError as error:
            start, end = _statement_at(source, error.lineno or 1)
            blank = b"0" + re.sub(rb"[^\r\n]", b" ", source[start + 1 : end])
            if start == end or source[start:end] == blank:
                return None
            unread.update(re.findall(r"\w+", source[start:end].decode()))
            source = source[:start] + blank + source[end:]


def _disown(module: ast.Module) -> None:
    """Obscure each call of such as `dedent` where that is the project's own, and no literal."""
    known, own = set(dir(builtins)), set[str]()
    for node in ast.walk(module):
        match node:
            case ast.Import(aliases):
                known.update(alias.name for alias in aliases)
            case ast.ImportFrom(source, aliases, level):
                names = (alias.asname or alias.name for alias in aliases)
                (known if source in literals.MODULES and not level else own).update(names)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                own.add(name)
    doubtful = literals.NAMES - (known - own)
    for node in ast.walk(module):
        if isinstance(node, ast.Call):
            named = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            if isinstance(named, ast.Name) and named.id in doubtful:
                node.func = ast.copy_location(ast.Await(node.func), node.func)


def _statement_at(source: bytes, line: int) -> Span:
    text = b"".join(source.splitlines(keepends=True)[line - 1 : line])
    point = (line - 1, len(text) - len(text.lstrip()))
    node = syntax_tree(source).descendant_for_point_range(point, point)
    while node and node.parent:
        if node.parent.type in ("block", "module"):
            return node.start_byte, node.end_byte
        node = node.parent
    return 0, 0


def _imported_comparisons(tree: Tree, module: ast.Module) -> Iterator[str]:
    """The names of helpers from other test files that only assert their two arguments equal."""
    for node in module.body:
        if isinstance(node, ast.ImportFrom) and node.module:
            ending = f"/{node.module.replace('.', '/')}.py"
            paths = [path for path in tree.paths() if f"/{path}".endswith(ending)]
            file = tree.get(paths[0]) if len(paths) == 1 and is_test_side(paths[0]) else None
            if parsed := file and _parse(file.data):
                found = {one.name for one in parsed[0].body if _only_compares(one)}
                yield from (one.asname or one.name for one in node.names if one.name in found)


def _only_compares(node: ast.stmt) -> TypeGuard[ast.FunctionDef]:
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    match [line for line in node.body if not _INERT.match(ast.unparse(line))]:
        case [ast.Assert(ast.Compare(ast.Name(left), [ast.Eq()], [ast.Name(right)]))]:
            return {left, right} == {one.arg for one in node.args.args[:2]}
    return False


def _helper(planner: Planner, call: ast.Call, relation: Relation) -> None:
    start, end = planner.span(call.func)
    if not any(isinstance(one, ast.Starred) for one in call.args):
        edits = [((end, end), ")")]
        site = planner.site(
            call, relation, lambda n: [((start, start), f"{NAME}.helper({n}, "), *edits]
        )
        planner.compare(site, *call.args)


def _claim(planner: Planner, claim: ast.expr, message: ast.expr | None) -> None:
    start, end = planner.span(claim)
    match claim:
        case ast.Compare(_, [ast.Is()], [_]):
            _operation(planner, claim, "assert_is", operator.is_, message)
        case ast.Compare(_, [ast.Eq()], [_]):
            _operation(planner, claim, "assert_equal", operator.eq, message)
        case ast.Compare(
            ast.Call(ast.Name("abs"), [ast.BinOp(_, ast.Sub()) as gap]),
            [ast.Lt() | ast.LtE() as op],
            [ast.Constant(int(limit) | float(limit))],
        ):
            within = operator.lt if isinstance(op, ast.Lt) else operator.le
            _operation(planner, gap, "gap", lambda a, b: within(abs(a - b), limit), message)
        case ast.Call(_, [_, _], keywords) if function_name(claim) == "isclose":
            with suppress(NotLiteral):
                limits = {str(keyword.arg): value_of(keyword.value) for keyword in keywords}
                _helper(planner, claim, partial(math.isclose, **limits))
        case ast.UnaryOp(ast.Not(), call) if asked := _asked(call):
            _imply(planner, claim, [(start, start + len("not")), (end, end)], False, asked)
        case _ if asked := _asked(claim):
            _imply(planner, claim, [(start, start), (end, end)], True, asked)


def _operation(
    planner: Planner, node: ast.expr, name: str, relation: Relation, message: ast.expr | None
) -> None:
    """Turns `left == right` and the like into a call."""
    left, right = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    start, end = planner.span(node)
    sign = _OPERATOR.match(planner.source, planner.span(left)[1])
    assert sign
    if near := _near(right):
        right, relation = near
    elif near := _near(left):
        left, relation = near
    edits = [(sign.span(1), ","), ((end, end), ")"), *_unsaid(planner, message)]
    site = planner.site(
        node, relation, lambda n: [((start, start), f" {NAME}.{name}({n}, "), *edits]
    )
    planner.compare(site, left, right)


def _near(side: ast.expr) -> tuple[ast.expr, Relation] | None:
    """Of `approx(name, ...)`: the name, and the comparison that is meant."""
    if not isinstance(side, ast.Call) or function_name(side) != "approx" or is_literal(side):
        return None
    try:
        inner, *rest = side.args
        given = list(map(value_of, rest))
        named = {str(keyword.arg): value_of(keyword.value) for keyword in side.keywords}
    except (NotLiteral, ValueError):
        return None
    if isinstance(inner, ast.Call):  # What was found, and a tolerance that depends on it.
        return None
    return inner, lambda found, expected: found == approx(expected, *given, **named)


def _unsaid(planner: Planner, message: ast.expr | None) -> list[Splice]:
    """A message often repeats the answer."""
    return (
        [(planner.span(message), "('')")]
        if isinstance(message, ast.Constant | ast.JoinedStr)
        else []
    )


def _asked(node: ast.expr) -> str:
    """The function that `node` calls. `isinstance` and the like have no answer worth hiding."""
    match node:
        case ast.Call(ast.Name(name)) if not hasattr(builtins, name):
            return name
        case ast.Call(ast.Attribute(_, name)):
            return name
    return ""


def _imply(
    planner: Planner, node: ast.AST, ends: list[Span], value: bool | None, asked: str
) -> None:
    """`ends` are the two spans that become the opening and the closing of a call."""
    name = "assert_none" if value is None else "assert_truth"
    site = planner.site(
        node, operator.is_, lambda n: [(ends[0], f"{NAME}.{name}({n}, "), (ends[1], ")")]
    )
    planner.imply(site, node, value, asked)


def _method(planner: Planner, call: ast.Call, method: str) -> None:
    if planner.outline.helper(call) or any(isinstance(one, ast.Starred) for one in call.args):
        return
    start, end = planner.span(call)
    if method in _IMPLIED and call.args:
        asked = "" if method == "assertIsNone" else _asked(call.args[0])
        if asked or method == "assertIsNone":
            head = (start, planner.source.index(b"(", planner.span(call.func)[1]) + 1)
            _imply(planner, call, [head, (end - 1, end)], _IMPLIED[method], asked)
    elif (relation := _METHODS.get(method)) and len(call.args) >= 2:
        left, right, *rest = call.args
        named = {str(keyword.arg): keyword.value for keyword in call.keywords}
        if relation is _almost:
            named |= dict(zip(("places", "msg", "delta"), rest, strict=False))
            rest = []
            try:
                limits = {name: value_of(node) for name, node in named.items() if name != "msg"}
            except NotLiteral:
                return
            relation = partial(_almost, **limits)
        unsaid = _unsaid(planner, rest[0] if rest else named.get("msg"))
        receiver = (start, start + len("self"))
        site = planner.site(
            call, relation, lambda n: [(receiver, f"{NAME}.case({n}, self)"), *unsaid]
        )
        planner.compare(site, left, right)
