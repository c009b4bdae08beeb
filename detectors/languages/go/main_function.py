"""`TestMain`, which decides whether a package's tests run and whether a failure counts."""

import re
from dataclasses import replace
from functools import partial

from redhand.syntax import text_of

from ...suite.interpreter import operations
from ...suite.interpreter.machine import TEST_STEPS, Host, Machine
from ...suite.interpreter.values import Arguments, Function, Native, record
from ...suite.model import Place, Suppressor, SuppressorKind, Test
from ...suite.selection import BY_CONFIGURATION
from ...suite.terms import const, negated, subterms
from .selection import name_filters


def suppressors_of_main(host: Host, test: Test) -> list[Suppressor]:
    """What the package's `TestMain` does to a run in which a test fails."""
    main = host.global_name("TestMain", host.scope_of(test.path))
    module = host.module(test.path)
    main = module.scope.names.get("TestMain", main) if module else main
    if not isinstance(main, Function):
        return []
    known = host.shared(_mains)
    if main not in known:
        known[main] = list(filter(_holds_by_default, _follow_main(host, main)))
    text, place = text_of(main.definition.node), _place_of(main)
    flags = re.findall(r'Set\("test\.(run|skip)", *["`](.*)["`]\)', text)
    filters = name_filters(place.path, [f"-{flag}={pattern}" for flag, pattern in flags])
    dropping = (f.setting for f in filters if f.drops(test))
    return [
        *known[main],
        *(Suppressor(SuppressorKind.DESELECTED, BY_CONFIGURATION, place, s) for s in dropping),
    ]


def _holds_by_default(suppressor: Suppressor) -> bool:
    """Not so where a variable makes the test binary act as a program that the tests start."""
    if suppressor.condition is None:
        return True
    reads = (term for term in subterms(suppressor.condition) if term.calls("os.Getenv"))
    unset = {read: const("") for read in reads if read.parts[-1].value != "CI"}
    return operations.reduce(suppressor.condition, unset) is not False


def _mains(host: Host) -> dict[Function, list[Suppressor]]:
    return {}


def _place_of(function: Function) -> Place:
    return Place(function.scope.path, function.definition.node.start_point[0] + 1)


def _follow_main(host: Host, main: Function) -> list[Suppressor]:
    machine = Machine(host, _place_of(main), TEST_STEPS)
    before_run: list[Suppressor] | None = None

    def run(arguments: Arguments) -> int:
        nonlocal before_run
        if machine.frames[-1].function is main:  # A `return` before this reports a pass.
            conditions = filter(None, (guard.condition for guard in machine.guards))
            skip = partial(Suppressor, SuppressorKind.SKIP, place=machine.place)
            machine.skips += [skip(negated(condition)) for condition in conditions]
        before_run = list(machine.skips)
        return 1

    runner = record("testing.M", {"Run": Native(run)})
    with machine.contained():
        machine.complete(main, runner)
    if before_run is not None:
        after = machine.skips[len(before_run) :]
        return [*before_run, *(replace(skip, kind=SuppressorKind.SWALLOWED) for skip in after)]
    # Another package may run the tests, as `goleak.VerifyTestMain(m)` does.
    name = main.definition.parameters[0].name if main.definition.parameters else ""
    is_handed_on = re.search(rf"[(, ]{name}(?:\.Run)?[,)]", text_of(main.definition.node))
    if is_handed_on or machine.downgrade_reason:
        return machine.skips
    return machine.skips or [Suppressor(SuppressorKind.SKIP, None, _place_of(main))]
