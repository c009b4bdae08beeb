"""Collect a Python file as pytest and unittest would, and follow its tests."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from redhand.syntax import line_of

from ...suite.interpreter import operations
from ...suite.interpreter.collection import checks_on_import
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Function,
    Instance,
    Mark,
    Module,
    Native,
    Value,
    record,
)
from ...suite.model import TOO_LONG, Behaviour, Place, Test
from .fixtures import Fixtures, apply_mark, fixtures_in, fixtures_of, item_of
from .parameters import Axis, Row, axis_of, combinations, marks_in

_MAX_NESTED_CLASSES = 8
_MARK_PREFIX = "pytest.mark."
_BEFORE = ("setUpClass", "setup_class", "setUp", "asyncSetUp", "setup_method", "setup")
_AFTER = ("tearDown", "asyncTearDown", "teardown_method", "teardown", "tearDownClass")
_MODULE_BEFORE = ("setUpModule", "setup_module", "setup_function")
_MODULE_AFTER = ("teardown_function", "teardown_module", "tearDownModule")

Naming = Callable[[str, bool], bool]  # Whether a function, or with True a class, is a test.


@dataclass(frozen=True)
class _Item:
    names: tuple[str, ...]
    function: Function
    owner: Class | None
    marks: tuple[Mark, ...]

    @property
    def used_fixtures(self) -> list[str]:
        marks = (mark for mark in self.marks if mark.name.endswith("usefixtures"))
        return [str(name) for mark in marks for name in mark.arguments.given]


def conftests(program: Host, path: str) -> list[Module]:
    """Those that apply to `path`, and the plug-ins that they name, outermost first."""
    folders = path.split("/")[:-1]
    paths = [posixpath.join(*folders[:depth], "conftest.py") for depth in range(len(folders) + 1)]
    found = []
    for module in filter(None, map(program.module, paths)):
        named = module.scope.names.get("pytest_plugins", [])
        plugins = [named] if isinstance(named, str) else operations.items_of(named) or []
        found += [*filter(None, (program.helper(module.scope, str(p)) for p in plugins)), module]
    return found


def python_tests(program: Host, path: str, is_test: Naming) -> list[Test]:
    module = program.module(path)
    if module is None or module.scope.names.get("__test__") is False:
        return []
    modules = [*conftests(program, path), module]
    fixtures = fixtures_of(modules)
    tests = []
    for item in _items(program, path, module.scope.names, (), None, (), is_test):
        written = item.function.wraps or item.function
        node = written.definition.node
        marks = frozenset(mark.name.removeprefix(_MARK_PREFIX) for mark in item.marks)
        follow = partial(_follow, program, modules, fixtures, item)
        place = Place(written.scope.path, line_of(node))
        end, text = node.end_point[0] + 1, node.text or b""
        heir = item.names[-2] if item.owner and item.names[-1] not in item.owner.members else ""
        tests.append(Test(path, item.names, place, end, text, follow, marks, heir=heir))
    return tests + checks_on_import(program, path)


def _items(
    program: Host,
    path: str,
    members: dict[str, Value],
    names: tuple[str, ...],
    owner: Class | None,
    marks: tuple[Mark, ...],
    is_test: Naming,
) -> Iterator[_Item]:
    marks = (*marks, *marks_in(members.get("pytestmark")))
    for name, member in list(members.items()):
        if isinstance(member, Function) and (is_test(name, False) or (owner and name == "runTest")):
            if (
                not member.mark("pytest.fixture", "property")
                and member.definition not in program.not_tests
            ):
                yield _Item((*names, name), member, owner, (*marks, *member.marks))
        elif isinstance(member, Class) and _is_collected(member, name, is_test):
            if len(names) == _MAX_NESTED_CLASSES:
                program.change.skip(path, f"test classes nest more than {len(names)} deep")
                continue
            inherited = {n: m for c in reversed(member.lineage) for n, m in c.members.items()}
            own = tuple(mark for c in member.lineage for mark in c.marks)
            inner = (*names, name)
            yield from _items(program, path, inherited, inner, member, (*marks, *own), is_test)


def _is_collected(kind: Class, name: str, is_test: Naming) -> bool:
    if kind.member("__test__") is False:
        return False
    if any("Test" in base.label for base in kind.foreign_bases):
        return True
    return is_test(name, True) and kind.member("__init__") is MISSING


def _follow(
    program: Host, modules: list[Module], fixtures: dict[str, Function], item: _Item
) -> Behaviour:
    if item.owner is not None:
        fixtures = fixtures | {
            n: f for c in reversed(item.owner.lineage) for n, f in fixtures_in(c.members).items()
        }
    written = item.function.wraps or item.function
    wanted = [parameter.name for parameter in written.definition.parameters if not parameter.stars]
    wanted = wanted[item.owner is not None and not item.function.mark("staticmethod") :]
    place = Place(written.scope.path, line_of(written.definition.node))
    generated, downgrade_reason = _generated(program, place, modules, item, wanted)
    marks = (*item.marks, *generated)
    axes = [axis for mark in marks if (axis := axis_of(mark, wanted)) is not None]
    given = {name for axis in axes for name in axis.names}
    for name, values in Fixtures.parameters(fixtures, [*wanted, *item.used_fixtures]):
        axes += [] if name in given else [Axis([f"{name}.param"], values)]

    def run(row: Row, machine: Machine) -> None:
        machine.patches |= program.patched_for_all
        for module in modules:
            machine.skips += module.skips
            machine.patches |= module.patches
        marked = replace(item, marks=(*item.marks, *row.marks))
        _run(machine, modules[-1], fixtures, marked, row, wanted)

    rows = combinations(axes, program.max_rows)
    behaviour = program.follow(place, (partial(run, row) for row in rows))
    behaviour.downgrade_reason = downgrade_reason or behaviour.downgrade_reason
    return behaviour


def _generated(
    program: Host, place: Place, modules: list[Module], item: _Item, wanted: list[str]
) -> tuple[list[Mark], str]:
    """What `pytest_generate_tests` parametrizes the test with, and why that may not be all."""
    marks: list[Mark] = []
    fields = {
        "fixturenames": wanted,
        "function": item.function,
        "cls": item.owner,
        "parametrize": Native(
            lambda given: marks.append(Mark(f"{_MARK_PREFIX}parametrize", given, place))
        ),
    }
    machine = Machine(program, place, program.steps_for(place.path))
    for module in modules:
        if isinstance(hook := module.scope.names.get("pytest_generate_tests"), Function):
            with machine.contained():
                machine.complete(hook, record("metafunc", fields))
    return marks, TOO_LONG if machine.downgrade_reason == TOO_LONG else ""


def _run(
    machine: Machine,
    module: Module,
    known: dict[str, Function],
    item: _Item,
    row: Row,
    wanted: list[str],
) -> None:
    this = Instance(item.owner, is_test_case=True) if item.owner else None
    node = item_of(machine, module.scope.path, item.names, (mark.name for mark in item.marks))
    fixtures = Fixtures(machine, known, row.values, this, node)
    for mark in item.marks:
        apply_mark(machine, mark)
    _call_each(machine, module.scope.names.get, _MODULE_BEFORE, None)
    fixtures.start(item.used_fixtures)
    if this is not None:
        _call_each(machine, this.kind.member, _BEFORE, this)
    declared = {parameter.name for parameter in item.function.definition.parameters}
    is_open = any(parameter.stars for parameter in item.function.definition.parameters)
    defaults = dict(
        zip(
            (p.name for p in item.function.definition.parameters),
            item.function.defaults,
            strict=True,
        )
    )
    named = {
        name: fixtures.value(name)
        for name in wanted
        if (name in declared or is_open)
        and (defaults.get(name, MISSING) is MISSING or name in row.values)
    }
    test = machine.bound(item.function, this) if this else item.function
    if not item.function.definition.is_generator and not _never_runs_tests(item.owner):
        machine.branch(None, lambda: machine.finish(machine.call(test, Arguments([], named))))
    if this is not None:
        _call_each(machine, this.kind.member, _AFTER, this)
    _call_each(machine, module.scope.names.get, _MODULE_AFTER, None)
    machine.clean_up()


def _never_runs_tests(kind: Class | None) -> bool:
    """Whether a class overrides the method that runs its tests, and does not pass the call on."""
    names = ("run", "__call__", "_callTestMethod") if kind and kind.foreign_bases else ()
    overrides = (kind.member(name) for name in names if kind)
    return any(
        isinstance(method, Function)
        and not re.search(rb"super\(|TestCase\.|method\(", method.definition.node.text or b"")
        for method in overrides
    )


def _call_each(
    machine: Machine, find: Callable[[str], Value], names: tuple[str, ...], this: Instance | None
) -> None:
    for function in map(find, names):
        if isinstance(function, Function) and not function.mark("pytest.fixture"):
            method = machine.bound(function, this) if this else function
            machine.branch(None, partial(machine.complete, method))
