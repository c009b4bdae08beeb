"""Mocks: what a test verifies of them, and where it checks nothing but their canned answer."""

import re
from dataclasses import replace

from ...suite.facts import Fact, Relation
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import Handler, equal
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.values import MISSING, Arguments, Value, freeze, passing, thaw
from ...suite.model import Place, Suppressor, SuppressorKind
from ...suite.terms import Term, applied, const
from .standard_library import called

_COUNTED = ("times", "atLeast", "atMost")
_MODES = {
    "never": ("==", 0),
    **dict.fromkeys(("atLeast", "atLeastOnce"), (">=", 1)),
    **dict.fromkeys(("atMost", "atMostOnce"), ("<=", 1)),
}


class Mock(Term):
    """Equal to the object that it stands for, so that a check of it is known for the old one."""

    stubs: dict[str, Place]


def _receiver(call: Term) -> Term | None:
    is_method = call.op == "call" and call.parts[0].op == "attribute"
    return call.parts[0].parts[0] if is_method else None


def _mock(machine: Machine, arguments: Arguments) -> Mock:
    given = freeze(arguments.get(0))
    real = Term("call", None, given) if given.op in ("name", "library") else given
    mock = Mock.like(real)
    mock.stubs = {}
    return mock


def _when(machine: Machine, arguments: Arguments) -> Term:
    call = freeze(arguments.get(0))
    if isinstance(mock := _receiver(call), Mock):
        mock.stubs[call.label] = machine.place
    return applied("when", call)


def verification(mock: Value, arguments: Arguments) -> Term:
    """`arguments` may say how often."""
    return applied("verify", freeze(mock), freeze(arguments.get(0, default=applied("times"))))


def _verify(machine: Machine, mock: Term, mode: Term, name: str, given: list[Value]) -> None:
    """Each argument is a check of its own, which `any()` in its place loses."""
    sign, count = _MODES.get(mode.label, ("==", 1))
    count = thaw(mode.parts[1]) if mode.label in _COUNTED and mode.parts[1:] else count
    if (sign, count) == ("==", 0):
        machine.require(equal(applied("times", called(mock, name, *given)), 0))
        return
    calls = called(mock, name)
    machine.require(operations.binary(sign, applied("times", calls), count))
    for at, value in enumerate(map(freeze, given)):
        if not (value.op == "call" and re.fullmatch("any([A-Z].*)?|capture", value.label)):
            wanted = value.parts[-1] if value.calls("eq") else value
            machine.record(Fact(Relation.CONTAINS, applied("arguments", calls, const(at)), wanted))


def call_method(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    """The last call in `verify(mock).f()` or `doReturn(1).when(mock).f()`, or a static stub."""
    owner = callee.parts[0]
    if owner.calls("verify"):
        _, mock, mode = owner.parts
        return _verify(machine, mock, mode, callee.value, arguments.given)
    if owner.op == "call" and owner.label == "when" and isinstance(owner.parts[-1], Mock):
        owner.parts[-1].stubs[callee.value] = machine.place
    elif callee.value == "when" and owner.label == "mockStatic":
        first_call = len(machine.calls)
        machine.call(arguments.get(0), passing())
        for stubbed in machine.calls[first_call:][-1:]:
            machine.patch(stubbed.label, machine.place)
    return MISSING


def mark_stubbed(machine: Machine, first_check: int) -> None:
    """A check of the very call that was stubbed cannot fail."""
    for at, check in enumerate(machine.checks[first_check:], first_check):
        subject, mock = check.fact.subject, _receiver(check.fact.subject)
        is_stubbed = isinstance(mock, Mock) and subject.label in mock.stubs
        if isinstance(mock, Mock) and is_stubbed and not check.fact.expected.observes:
            stub = Suppressor(SuppressorKind.MOCKED, None, mock.stubs[subject.label], subject.label)
            machine.checks[at] = replace(check, suppressors=check.suppressors | {stub})


CALLS: dict[str, Handler] = {
    **dict.fromkeys(("mock", "spy"), _mock),
    **dict.fromkeys(("when", "given"), _when),
    "verify": lambda _, arguments: verification(arguments.get(0), passing(*arguments.given[1:])),
}
