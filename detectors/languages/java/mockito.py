"""Mocks: what a test verifies of them, and where it checks nothing but their canned answer."""

from dataclasses import replace
from typing import Any

from ...suite.interpreter.assertions import Handler, passes
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.values import MISSING, Arguments, Value, freeze
from ...suite.model import Place, Suppressor, SuppressorKind
from ...suite.terms import Term, applied, const
from .standard_library import called

_ONCE = applied("times", const(1))


class Mock(Term):
    """Equal to the object that it stands for, so that a check of it is known for the old one."""

    def __init__(self, op: str, value: Any = None, *parts: Term) -> None:
        super().__init__(op, value, *parts)
        self.stubs: dict[str, Place] = {}


def _receiver(call: Term) -> Term | None:
    is_method = call.op == "call" and call.parts[0].op == "attribute"
    return call.parts[0].parts[0] if is_method else None


def _mock(machine: Machine, arguments: Arguments) -> Mock:
    given = freeze(arguments.get(0))
    real = Term("call", None, given) if given.op in ("name", "library") else given
    return Mock(real.op, real.value, *real.parts)


def _when(machine: Machine, arguments: Arguments) -> Term:
    call = freeze(arguments.get(0))
    if isinstance(mock := _receiver(call), Mock):
        mock.stubs[call.label] = machine.place
    return applied("when", call)


def _verify(machine: Machine, arguments: Arguments) -> Term:
    return applied("verify", freeze(arguments.get(0)), freeze(arguments.get(1, default=_ONCE)))


def call_method(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    """The last call in `verify(mock).f()` or `doReturn(1).when(mock).f()`, or a static stub."""
    owner = callee.parts[0]
    if owner.calls("verify"):
        _, mock, times = owner.parts
        call = called(mock, callee.value, *arguments.given)
        return machine.require(passes("verify")(call, times))
    if owner.op == "call" and owner.label == "when" and isinstance(owner.parts[-1], Mock):
        owner.parts[-1].stubs[callee.value] = machine.place
    elif callee.value == "when" and owner.label == "mockStatic":
        first_call = len(machine.calls)
        machine.call(arguments.get(0), Arguments([], {}))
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
    "verify": _verify,
}
