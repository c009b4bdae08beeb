"""The assertions of pytest and unittest whose expected values can be taken out."""

import ast
import builtins
import operator
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any, TypeGuard

import tree_sitter_python
from tree_sitter import Language, Parser

from redhand.grading.hiding import literals
from redhand.grading.hiding.literals import NotLiteral, approx, function_name, is_literal, value_of
from redhand.grading.hiding.outline import Outline
from redhand.grading.hiding.plan import Planner, Relation, Secret, Span, Splice
from redhand.grading.inside.send_values import NAME
from redhand.model import Tree
from redhand.paths import is_test_side

_INERT = re.compile(r"['\"]|print\(|__tracebackhide__ =")
_OPERATOR = re.compile(rb"(?:#[^\n]*|[^=i#])*+(==|is)")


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
                _helper(planner, call)
            case ast.Assert(ast.BoolOp(ast.And(), claims)):
                for claim in claims:
                    _claim(planner, claim, None)
            case ast.Assert(claim, message):
                _claim(planner, claim, message)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("self"), method)) as call):
                _method(planner, call, method)
    return list(planner.secrets())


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
    root = Parser(Language(tree_sitter_python.language())).parse(source).root_node
    node = root.descendant_for_point_range(point, point)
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


def _helper(planner: Planner, call: ast.Call) -> None:
    start, end = planner.span(call.func)
    if not any(isinstance(one, ast.Starred) for one in call.args):
        site = planner.site(
            call,
            operator.eq,
            lambda n: [((start, start), f"{NAME}.helper({n}, "), ((end, end), ")")],
        )
        planner.compare(site, *call.args)


def _claim(planner: Planner, claim: ast.expr, message: ast.expr | None) -> None:
    start, end = planner.span(claim)
    match claim:
        case ast.Compare(left, [ast.Eq() | ast.Is() as op], [right]):
            sign = _OPERATOR.match(planner.source, planner.span(left)[1])
            assert sign
            name = "assert_is" if isinstance(op, ast.Is) else "assert_equal"
            relation: Relation = operator.is_ if isinstance(op, ast.Is) else operator.eq
            if near := _near(right):
                right, relation = near
            elif near := _near(left):
                left, relation = near
            edits = [(sign.span(1), ","), ((end, end), ")"), *_unsaid(planner, message)]
            site = planner.site(
                claim, relation, lambda n: [((start, start), f"{NAME}.{name}({n}, "), *edits]
            )
            planner.compare(site, left, right)
        case ast.UnaryOp(ast.Not(), call) if _asks_the_code(call):
            _imply(planner, claim, (start, start + len("not")), ((end, end), ")"), False)
        case _ if _asks_the_code(claim):
            _imply(planner, claim, (start, start), ((end, end), ")"), True)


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


def _asks_the_code(node: ast.expr) -> bool:
    """`isinstance(...)` and the like are meant to hold, so there is no answer to hide."""
    match node:
        case ast.Call(ast.Name(name)):
            return not hasattr(builtins, name)
    return isinstance(node, ast.Call)


def _imply(planner: Planner, node: ast.AST, head: Span, tail: Splice, value: bool | None) -> None:
    name = "assert_none" if value is None else "assert_truth"
    site = planner.site(node, operator.is_, lambda n: [(head, f"{NAME}.{name}({n}, "), tail])
    planner.imply(site, node, value)


def _method(planner: Planner, call: ast.Call, method: str) -> None:
    if planner.outline.helper(call) or any(isinstance(one, ast.Starred) for one in call.args):
        return
    start, end = planner.span(call)
    if method in _IMPLIED and call.args:
        if method == "assertIsNone" or _asks_the_code(call.args[0]):
            head = (start, planner.source.index(b"(", planner.span(call.func)[1]) + 1)
            _imply(planner, call, head, ((end, end), ""), _IMPLIED[method])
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
