"""Collect a JavaScript or TypeScript file, and follow its tests."""

from functools import partial

from ...suite.interpreter.collection import checks_on_import
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import Function, Module, Value
from ...suite.model import Behaviour, Place, Suppressor, SuppressorKind, Test
from .jest_calls import CONTEXT, Registration, Registry


def javascript_tests(program: Host, path: str) -> list[Test]:
    module = program.module(path)
    if module is None:
        return []
    declared = program.shared(Registry).tests.get(path, [])
    focus = next((g.focus for entry in declared for g in entry.groups if g.focus), None)
    tests = []
    for entry in declared:
        node = entry.body.definition.node if isinstance(entry.body, Function) else None
        end, text = (node.end_point[0] + 1, node.text or b"") if node else (entry.place.line, b"")
        names = tuple(group.name for group in entry.groups[1:])
        follow = partial(_follow, program, module, entry, focus)
        tests.append(Test(path, names, entry.place, end, text, follow))
    return tests + checks_on_import(program, path)


def _follow(program: Host, module: Module, entry: Registration, focus: Place | None) -> Behaviour:
    before = [hook for group in entry.groups for hook in group.hooks[0]]
    after = [hook for group in reversed(entry.groups) for hook in group.hooks[1]]

    def run(row: list[Value], machine: Machine) -> None:
        machine.patches |= module.patches
        machine.skips += [skip for group in entry.groups for skip in group.skips]
        if focus and not any(group.focus for group in entry.groups):
            machine.skips.append(Suppressor(SuppressorKind.FOCUS, None, focus))
        for function in (*before, entry.body, *after):
            given = [*row, CONTEXT] if function is entry.body else [CONTEXT]
            if isinstance(function, Function):
                machine.branch(None, partial(machine.complete, function, *given))

    return program.follow(entry.place, (partial(run, row) for row in entry.rows))
