"""Which tests a `conftest.py` leaves out, by its settings and its collection hooks."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ...suite.interpreter.machine import TEST_STEPS, Host, Machine
from ...suite.interpreter.replay import replayed
from ...suite.interpreter.values import Arguments, Function, Module, Value, record
from ...suite.model import TOO_LONG, Place, Suppressor, SuppressorKind, Test
from ...suite.selection import BY_CONFIGURATION, Drops, Filter
from ...suite.terms import library
from .fixtures import OF_ONE_TEST, item_of
from .selection import pytest_options
from .units import SELECTING_HOOKS


def conftest_filters(program: Host, conftest: Module) -> Iterator[Filter]:
    path = conftest.scope.path
    if isinstance(configure := conftest.scope.names.get("pytest_configure"), Function):
        option = record("option", {})
        machine = Machine(program, Place(path, 1), TEST_STEPS)
        with machine.contained():
            machine.complete(configure, record("config", {"option": option}))
        _list_if_cut_short(machine, configure)
        for key, flag in (("keyword", "-k"), ("markexpr", "-m")):
            if isinstance(expression := option.fields.get(key), str):
                yield from pytest_options(path, [flag, expression], "")
    for key in ("collect_ignore", "collect_ignore_glob"):
        value = conftest.scope.names.get(key)
        # Entries added under a condition, such as the Python version, leave the list unknown.
        for entry in value if isinstance(value, list | tuple | set) else ():
            if isinstance(entry, str):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry))
                yield Filter(path, f"{key} = [{entry!r}]", entry, _ignores(target))


def _list_if_cut_short(machine: Machine, hook: Function) -> None:
    change, path = machine.program.change, hook.scope.path
    if machine.downgrade_reason == TOO_LONG and path in change.paths:
        change.skip(path, f"`{hook.definition.name}` is {TOO_LONG}")


def _ignores(target: str) -> Drops:
    return lambda test: fnmatchcase(test.path, target) or fnmatchcase(test.path, f"{target}/*")


def hook_suppressors(program: Host, conftests: list[Module], test: Test) -> tuple[Suppressor, ...]:
    """Follow the collection hooks with this test as the only item."""
    found: list[Suppressor] = []
    for hook in (module.scope.names.get(name) for module in conftests for name in SELECTING_HOOKS):
        if isinstance(hook, Function):
            place = Place(hook.scope.path, hook.definition.node.start_point[0] + 1)
            found += _follow_hook(Machine(program, place, TEST_STEPS), hook, test)
    return tuple(found)


def _follow_hook(machine: Machine, hook: Function, test: Test) -> list[Suppressor]:
    item = item_of(machine, test.path, test.names, test.marks)
    items = [item]
    known: dict[str, Value] = {
        "items": items,
        "item": item,
        "name": test.name,
        "session": record("session", {"items": items}),
    }
    known |= dict.fromkeys(("path", "collection_path"), item.kind.member("path"))
    named = {p.name: known.get(p.name, library(p.name)) for p in hook.definition.parameters}

    def drops() -> bool:
        answer = machine.finish(machine.call(hook, Arguments([], named)))
        return answer is True or [] in (answer, machine.current(items))

    # Most hooks look only at a test's marks.
    own = (test.name, test.path) if named.keys() & {"name", "path", "collection_path"} else ()
    given = (own, *sorted(test.marks))
    is_dropped = None
    with machine.contained():
        is_dropped = replayed(machine, hook, given, drops, OF_ONE_TEST)
    _list_if_cut_short(machine, hook)
    if is_dropped or machine.current(items) == []:
        machine.skips.append(
            Suppressor(
                SuppressorKind.DESELECTED, BY_CONFIGURATION, machine.place, hook.definition.name
            )
        )
    return machine.skips
