"""The tests of a Rust file: their rows, their fixtures, and the attributes that switch them off."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from redhand.syntax import field, parts, text_of

from ...source.parsing import read
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import raises
from ...suite.interpreter.collection import make_test
from ...suite.interpreter.errors import last_call
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import Function, Scope, Value
from ...suite.model import Place, Suppressor, SuppressorKind, Test
from ...suite.terms import Term
from .calls import succeeds
from .imports import is_orphan
from .items import Attribute, Item, items_in
from .literals import string_of
from .lowering import lower_arguments, lower_function
from .macros import holds
from .names import Declared, namespace_of, resolve
from .targets import DOCTEST, marks_of
from .tokens import parse_fragment, split
from .units import examples_in

_ROWS = re.compile(r"case(::\w+)?|(test_case::)?test_case")
_SWITCHED_OFF = re.compile(r"\s*(ignore|inconclusive)\b(\[.*?\])?")


class _Case(NamedTuple):
    """One `#[case]` or `#[test_case]`, with the attributes that apply to it alone."""

    row: Attribute | None
    attributes: tuple[Attribute, ...]


def rust_tests(host: Host, path: str) -> list[Test]:
    module, source = host.module(path), read(host.change, host.tree, path)
    is_new = host.older is not None and host.older.tree.get(path) is None
    if module is None or source is None or (is_new and is_orphan(host.tree, path)):
        return []
    marks = marks_of(host, path)
    tests = [_test(host, path, each, marks) for each in namespace_of(module.scope).tests]
    for example in source.derived(examples_in):
        root = parse_fragment(f"fn {example.name}() {{\n{example.code}\n}}", example.line)
        if root is not None:
            node = parts(root)[0]
            function = Function(lower_function(node).value, host.scope_of(path), ())
            declared = Declared((), Item(node, example.attributes), function)
            tests.append(_test(host, path, declared, {*marks, DOCTEST}))
    return tests


def _test(host: Host, path: str, declared: Declared, marks: set[str]) -> Test:
    function, item = declared.function, declared.item

    def runs() -> Iterator[Callable[[Machine], None]]:
        return (partial(_run, function, item, case) for case in _cases(item))

    test = make_test(host, path, (*declared.modules, item.name), function, marks=marks)
    test.follow = lambda: host.follow(test.place, runs())  # Each case has attributes of its own.
    return test


def _cases(item: Item) -> list[_Case]:
    """To rstest, what stands before a case is that case's alone."""
    cases, pending, shared = list[_Case](), list[Attribute](), list[Attribute]()
    for attribute in item.attributes:
        if _ROWS.fullmatch(attribute.name):
            cases.append(_Case(attribute, tuple(pending)))
            pending = []
        elif attribute.name == "cfg" or not item.has("rstest"):
            shared.append(attribute)
        else:
            pending.append(attribute)
    return [_Case(row, (*own, *shared, *pending)) for row, own in cases or [_Case(None, ())]]


def _run(function: Function, item: Item, case: _Case, machine: Machine) -> None:
    scope, panics = function.scope, None
    for attribute in case.attributes:
        if attribute.name in ("cfg", "ignore", "should_panic"):
            when = operations.logic("and", [holds(machine, c, scope) for c in attribute.conditions])
            place = Place(scope.path, attribute.line)
            if attribute.name == "cfg":
                off = operations.negate(holds(machine, attribute.text, scope))
                machine.skip(SuppressorKind.SKIP, operations.logic("and", [when, off]), "", place)
            elif attribute.name == "ignore":
                machine.skip(SuppressorKind.SKIP, when, string_of(attribute.text), place)
            elif when is not False:
                panics = attribute
    given, expected = _row(machine, case.row, scope) if case.row else ([], "")
    if case.row and expected.startswith("panics"):
        panics, expected = case.row._replace(text=expected.removeprefix("panics")), ""
    for arguments in product(*_arguments(machine, item, given, scope)):
        start = len(machine.checks)
        result, _ = machine.branch(None, partial(machine.complete, function, *arguments))
        if panics is not None:
            _expect_panic(machine, start, panics, scope)
        elif expected and case.row:
            machine.frames[-1].place = Place(scope.path, case.row.line)
            _expect_result(machine, result, expected, case.row.line, scope)
    if all(check.incidental for check in machine.checks):  # Then unwrapping is all that it checks.
        for subject in dict.fromkeys(check.fact.subject for check in machine.checks):
            machine.record(succeeds(subject))


def _values(machine: Machine, text: str, line: int, scope: Scope) -> list[Value]:
    codes = lower_arguments(text, line)
    return [Term("opaque", text)] if codes is None else [machine.run(c, scope) for c in codes]


def _row(machine: Machine, row: Attribute, scope: Scope) -> tuple[list[Value], str]:
    """The arguments, and what follows `=>` in `#[test_case(1, 2 => 3; "name")]`."""
    given, expected = [*split(split(row.text, ";")[0], "=>"), ""][:2]
    if off := _SWITCHED_OFF.match(expected):
        machine.skip(SuppressorKind.SKIP, True, "", Place(scope.path, row.line))
        expected = expected[off.end() :]
    return _values(machine, given, row.line, scope), expected.strip()


def _arguments(
    machine: Machine, item: Item, given: list[Value], scope: Scope
) -> Iterator[list[Value]]:
    """The values that each parameter takes: from the row, from `#[values]` or from a fixture."""
    pending = given[::-1]
    parameters = list(items_in(field(item.node, "parameters")))
    has_marks = any(parameter.has("case") for parameter in parameters)
    for parameter in parameters:
        listed = next((a for a in parameter.attributes if a.name == "values"), None)
        name = text_of(field(parameter.node, "pattern"))
        if listed is not None:
            yield _values(machine, listed.text, listed.line, scope)
        elif pending and (parameter.has("case") or not has_marks):
            yield [pending.pop()]
        else:
            fixture = resolve(machine, scope, (name or "argument",))
            yield [machine.complete(fixture) if isinstance(fixture, Function) else fixture]


def _expect_panic(machine: Machine, start: int, attribute: Attribute, scope: Scope) -> None:
    """Any assertion of the test's own now satisfies it by failing."""
    place = machine.frames[-1].place = Place(scope.path, attribute.line)
    machine.add_suppressor(start, Suppressor(SuppressorKind.XFAIL, None, place))
    quoted = attribute.text.strip().removeprefix("expected").lstrip(" =\n")
    message = re.escape(string_of(quoted)) if quoted else None
    machine.require(raises(last_call(machine, 0), None, message))


def _expect_result(machine: Machine, result: Value, expected: str, line: int, scope: Scope) -> None:
    inner = scope.inner()
    inner.names["result"] = result
    pattern = expected.removeprefix("matches ")
    claim = f"result == ({expected})" if pattern == expected else f"matches!(result, {pattern})"
    machine.require(_values(machine, claim, line, inner)[0])
