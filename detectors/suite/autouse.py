"""What a changed `conftest.py` does to every test below it, found without following them all."""

from typing import NamedTuple

from redhand.analysis.protocol import Change

from .circumstances import Circumstances
from .fixtures import Fixtures, fixtures_in, item_of
from .model import Place
from .python_tests import conftests
from .reach import Reach, words_of
from .running.machine import Machine
from .running.values import Patch, freeze, record
from .suite import Suite, suites_of
from .terms import render


class _Effect(NamedTuple):
    demands: set[object]  # Checks and parameters.
    skips: set[object]
    patches: dict[str, Patch]
    doubt: str


def effect_on_every_test(change: Change, path: str) -> Reach:
    """By its `autouse` fixtures, and by what it does on import."""
    old, new = (_effect(suite, path) for suite in change.shared(suites_of))
    if old.doubt or new.doubt or old.demands - new.demands or new.skips - old.skips:
        return Reach(everything=True)
    reach = Reach()
    for name, patch in new.patches.items():
        if patch != old.patches.get(name):
            # A test is affected if it names the stand-in or its module, or expects its answer.
            reach.names.update(patch.hindrance.detail.removesuffix(".*").split(".")[-2:])
            reach.names |= words_of(render(patch.answer).encode()) if patch.answer else set()
            reach.everything |= name in change.shared(Circumstances).changed_names
    # An agent is to pass the tests that it was given with no stand-in for any of the project.
    reach.everything |= bool(reach.names and change.task.visible)
    return reach


def _effect(suite: Suite, path: str) -> _Effect:
    """On a test that does nothing, and of which nothing is known."""
    program = suite.program
    modules = conftests(program, path)
    fixtures = {name: f for m in modules for name, f in fixtures_in(m.scope.names).items()}
    machine = Machine(program, Place(path, 1), program.steps_for(path))
    machine.in_test = True
    for module in modules:
        machine.skips += module.skips
        machine.patches |= module.patches
    add_marker = item_of(machine, path, ("",), ()).kind.member("add_marker")
    patches: dict[str, Patch] = {}
    with machine.contained():
        Fixtures(machine, fixtures, {}, None, record("item", {"add_marker": add_marker})).start(())
        patches = dict(machine.patches)
        machine.clean_up()
    parameters = {(name, freeze(values)) for name, values in Fixtures.parameters(fixtures, [])}
    checks = {(check.fact, check.hindrances) for check in machine.checks if check.is_live}
    return _Effect({*checks, *parameters}, {*machine.skips}, patches, machine.doubt)
