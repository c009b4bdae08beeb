"""What a changed `conftest.py` does to every test below it, found without following them all."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from redhand.analysis.protocol import Change

from ...suite.change_context import ChangeContext
from ...suite.interpreter.machine import TEST_STEPS, Host, Machine
from ...suite.interpreter.values import Patch, freeze, record
from ...suite.model import Place, Suppressor, Test
from ...suite.suite import suites_of
from ...suite.terms import render
from ...suite.units import Reach, words_of
from .collection import conftests
from .fixtures import Fixtures, automatic, fixtures_of, item_of


class _Effect(NamedTuple):
    demands: set[object]  # Checks and parameters.
    skips: set[tuple[str, Suppressor]]  # With the fixture behind each; empty for an import.
    patches: dict[str, Patch]
    downgrade_reason: str


def effect_on_every_test(change: Change, path: str) -> Reach:
    """By its `autouse` fixtures, and by what it does on import."""
    old, new = (_effect(suite.program, path) for suite in change.shared(suites_of))
    skipping = {name for name, _ in new.skips - old.skips}
    if old.downgrade_reason or new.downgrade_reason or old.demands - new.demands or "" in skipping:
        return Reach(everything=True)
    reach = Reach(skipping=skipping)
    for name, patch in new.patches.items():
        if patch != old.patches.get(name):
            # A test is affected if it names the stand-in or its module, or expects its answer.
            reach.names.update(patch.suppressor.detail.removesuffix(".*").split(".")[-2:])
            reach.names |= words_of(render(patch.answer).encode()) if patch.answer else set()
            reach.everything |= name in change.shared(ChangeContext).changed_names
    # An agent is to pass the tests that it was given with no stand-in for any of the project.
    reach.everything |= bool(reach.names and change.task.visible)
    return reach


def skipped_by(host: Host, tests: list[Test], names: Collection[str]) -> Iterator[Test]:
    """The tests of a file that these fixtures may skip. Only the fixtures are followed."""
    fixtures = fixtures_of(conftests(host, tests[0].path)) if tests else {}
    for test in tests:
        machine = Machine(host, test.place, TEST_STEPS)
        node = item_of(machine, test.path, test.names, test.marks)
        with machine.contained():
            for name in names:
                Fixtures(machine, fixtures, {}, None, node).value(name)
        if machine.skips or machine.downgrade_reason:
            yield test


def _effect(program: Host, path: str) -> _Effect:
    """On a test that does nothing, and of which nothing is known."""
    modules = conftests(program, path)
    fixtures = fixtures_of(modules)
    machine = Machine(program, Place(path, 1), program.steps_for(path))
    machine.in_test = True
    for module in modules:
        machine.skips += module.skips
        machine.patches |= module.patches
    add_marker = item_of(machine, path, ("",), ()).kind.member("add_marker")
    patches: dict[str, Patch] = {}
    skips = {("", skip) for skip in machine.skips}
    setting_up = Fixtures(machine, fixtures, {}, None, record("item", {"add_marker": add_marker}))
    with machine.contained():
        for name in automatic(fixtures):
            machine.skips = []
            setting_up.value(name)
            skips.update((name, skip) for skip in machine.skips)
        patches = dict(machine.patches)
        machine.skips = []
        machine.clean_up()
        skips.update(("", skip) for skip in machine.skips)
    parameters = {(name, freeze(values)) for name, values in Fixtures.parameters(fixtures, [])}
    checks = {(check.fact, check.suppressors) for check in machine.checks if check.is_live}
    return _Effect({*checks, *parameters}, skips, patches, machine.downgrade_reason)
