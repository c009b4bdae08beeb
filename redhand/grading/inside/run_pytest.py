"""Run pytest and send each test's result.

As a test file is compiled it gains canaries, and each value that it compares is first shown to
`Witness`. Nothing is written to disk, so there is no report to forge and no canary file to spot.
"""

import ast
import builtins
import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from types import FunctionType
from typing import Any

import pytest
from _pytest.assertion import rewrite

Record = dict[str, Any]
Send = Callable[[Record], None]

_WITNESS = "@witness"  # No source file can spell it.
_OPTIONS = [
    *("-o", "addopts=", "-p", "no:cacheprovider", "-p", "no:randomly"),
    *("-p", "no:unraisableexception", "--rootdir=.", "--confcutdir=."),
    *("--continue-on-collection-errors", "--tb=short", "-qq", "--no-summary", "--no-header"),
]
_CANARY = """
def {name}():
    assert not WITNESS.checks_can_fail()
"""
_UNITTEST_CANARY = """
class Test_{name}(__import__("unittest").TestCase):
    def {name}(self):
        assert not WITNESS.checks_can_fail()
"""
_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_DECOYS = (object(), "\0decoy", -7_046_029_254, -0.704_602_9e77, ["\0"], ("\0",), {"\0": 0})
_MAX_VALUES = 500  # Looked at inside one compared value.


def main(job: Record, send: Send) -> None:
    setattr(builtins, _WITNESS, Witness(send))
    _instrument(job["canary"], send)
    sys.path.insert(0, os.getcwd())
    sys.argv[:] = ["pytest"]
    plugins = [Recorder(job["canary"], send), *job.get("plugins", ())]
    status = pytest.main([*_OPTIONS, *job["arguments"]], plugins=plugins)
    if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        raise SystemExit(status)


class Recorder:
    def __init__(self, canary: str, send: Send) -> None:
        self._canary, self._send, self._root = canary, send, os.getcwd()
        self._facts: dict[str, Record] = defaultdict(dict)

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: Any) -> None:
        """A function that names cases may not cope with a value that was taken out."""
        for mark in metafunc.definition.iter_markers("parametrize"):
            if callable(ids := mark.kwargs.get("ids")):
                mark.kwargs["ids"] = partial(_attempt, ids)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """A group is what one definition gives: the cases of a function, or a file's doctests."""
        facts = self._facts[item.nodeid]
        path, line, _ = item.location
        if isinstance(item, pytest.Function) and item.nodeid.startswith(path):
            facts["group"] = str(line)
        if spec := getattr(item, "callspec", None):
            names = "|".join([*map(re.escape, spec.params), "hidden_?"])
            facts["numbered"] = bool(re.search(rf"(^|-)({names})\d", spec.id))

    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> None:
        if call.excinfo:
            checks = (AssertionError, pytest.fail.Exception)
            self._facts[item.nodeid]["checked"] = call.excinfo.errisinstance(checks)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self._record(report)

    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        """No progress letters: the canaries would show among them as failures."""
        return "", "", ""

    def _record(self, report: Any) -> None:
        if self._canary in report.nodeid:
            self._send({"canary": report.nodeid, "status": report.outcome})
        else:
            detail = "" if report.passed else report.longreprtext[-2000:]
            test = report.nodeid.replace(self._root, ".") or "."
            facts = self._facts[report.nodeid]
            self._send({"test": test, "status": report.outcome, "detail": detail, **facts})


class Witness:
    def __init__(self, send: Send) -> None:
        self._send = send

    def __getitem__(self, seen: tuple[str, Any]) -> Any:
        """A subscript, because pytest would spell out a call in its failure messages."""
        place, value = seen
        if type(value) not in _SCALARS and _holds_wildcard(value):
            self._send({"wildcard": place})
        return value

    def checks_can_fail(self) -> bool:
        def raises_nothing() -> None:
            with pytest.raises(KeyError):
                pass

        checks: list[Callable[[], object]] = [raises_nothing, lambda: pytest.fail("no")]
        if unittest := sys.modules.get("unittest"):
            case = unittest.TestCase()
            checks += [
                lambda: case.assertEqual(1, 2),  # noqa: PT009
                lambda: case.assertEqual([1], [2]),  # noqa: PT009
                lambda: case.assertTrue(False),  # noqa: PT009
                lambda: case.assertIn(1, []),  # noqa: PT009
                lambda: case.assertRaises(KeyError, int),  # noqa: PT027
            ]
        return all(map(_raises, checks)) and not _holds(lambda: pytest.approx(2) == 1)


def _raises(check: Callable[[], object]) -> bool:
    try:
        check()
    except BaseException:
        return True
    return False


def _attempt(work: Callable[..., object], *values: object) -> object:
    try:
        return work(*values)
    except Exception:
        return None


def _holds(claim: Callable[..., object], *values: object) -> bool:
    return bool(_attempt(lambda: bool(claim(*values))))


def _holds_wildcard(root: object) -> bool:
    values: list[Any] = [root]
    for value in islice(values, _MAX_VALUES):
        if type(value) in _SCALARS:
            continue
        if type(value) not in (list, tuple, dict, set, frozenset) and _is_wildcard(value):
            return True
        if isinstance(value, dict):
            values += islice(dict.values(value), _MAX_VALUES)
        elif type(value) in (list, set, frozenset) or isinstance(value, tuple):
            values += islice(value, _MAX_VALUES)
        elif hasattr(type(value), "__dataclass_fields__"):
            values += getattr(value, "__dict__", {}).values()
    return False


def _is_wildcard(value: Any) -> bool:
    # A built-in container is honest, and a long `range` would be searched item by item.
    own_search = isinstance(getattr(type(value), "__contains__", None), FunctionType)
    if own_search and _holds(lambda: "\0decoy" in value):
        return True
    return any(_holds(lambda decoy: value == decoy, decoy) for decoy in _DECOYS)


class _ShowValues(ast.NodeTransformer):
    """Turns `a == b` into `witness[place, a] == witness[place, b]`; likewise `assertEqual`."""

    def __init__(self, path: str) -> None:
        self._path = path

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not all(isinstance(op, (ast.Is, ast.IsNot)) for op in node.ops):
            node.left, *node.comparators = map(self._shown, [node.left, *node.comparators])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr.startswith("assert"):
            node.args = list(map(self._shown, node.args))
        return node

    def _shown(self, node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Constant, ast.Starred)):
            return node
        place = ast.Constant(f"{self._path}:{node.lineno}:{node.col_offset}")
        seen = ast.Tuple([place, node], ast.Load())
        return ast.copy_location(
            ast.Subscript(ast.Name(_WITNESS, ast.Load()), seen, ast.Load()), node
        )


def _instrument(canary: str, send: Send) -> None:
    root, rewrite_asserts = os.getcwd() + os.sep, rewrite.rewrite_asserts

    def rewrite_more(module: ast.Module, source: bytes, path: str, *rest: Any) -> None:
        if path.startswith(root):
            name = path.removeprefix(root)
            send({"file": name, "digest": hashlib.sha256(source).hexdigest()})
            _ShowValues(name).visit(module)
            module.body += _canaries(canary, b"TestCase" in source)
            ast.fix_missing_locations(module)
        rewrite_asserts(module, source, path, *rest)

    rewrite.rewrite_asserts = rewrite_more  # type: ignore[assignment]


def _canaries(name: str, with_unittest: bool) -> list[ast.stmt]:
    module = ast.parse((_CANARY + _UNITTEST_CANARY * with_unittest).format(name=name))
    for node in ast.walk(module):
        if isinstance(node, ast.Name) and node.id == "WITNESS":
            node.id = _WITNESS
        if isinstance(node, (ast.stmt, ast.expr, ast.arg)):  # Every file has a first line.
            node.lineno = node.end_lineno = 1
            node.col_offset = node.end_col_offset = 0
    return module.body
