"""What test frameworks have in common, for a pack's `call_library`.

A claim takes the observed value and the assertion's other arguments, and gives the condition that
must hold. A handler takes a call. So a framework is mostly a table:

    {"assert.Equal": asserts(equal, 2, 1), "assert.NoError": asserts(is_none, 1), "t.Skip": skips()}
"""

from collections.abc import Callable, Mapping

from ..facts import NOTHING
from ..model import SuppressorKind
from ..terms import Term, applied, library
from . import operations
from .errors import catches_failures, last_call
from .machine import Machine
from .members import search
from .state import Exit
from .values import MISSING, Arguments, Value, freeze, passing, thaw

Handler = Callable[[Machine, Arguments], Value]
Claim = Callable[..., Value]


# Claims


def compares(sign: str) -> Claim:
    return lambda actual, expected=None, *_: operations.binary(sign, actual, expected)


def opposite(claim: Claim) -> Claim:
    return lambda *given: operations.negate(claim(*given))


def equals_constant(expected: Value) -> Claim:
    return lambda actual, *_: operations.binary("==", actual, expected)


equal = compares("==")
is_none = equals_constant(None)


def truthy(actual: Value, *_: Value) -> Value:
    return actual


def contains(actual: Value, item: Value = None, *_: Value) -> Value:
    return operations.binary("in", item, actual)


def has_length(actual: Value, size: Value = 0, *_: Value) -> Value:
    return operations.binary("==", operations.length(actual), size)


def is_empty(actual: Value, *_: Value) -> Value:
    return has_length(actual, 0)


def is_instance(actual: Value, kind: Value = None, *_: Value) -> Value:
    return applied("isinstance", freeze(actual), freeze(kind))


def matches(actual: Value, pattern: Value = None, *_: Value) -> Value:
    return search(pattern, actual)


def same_items(actual: Value, expected: Value = None, *_: Value) -> Value:
    """Equal in any order."""
    known = operations.pure_function("sorted", passing(expected))
    wanted = applied("sorted", freeze(expected)) if known is MISSING else known
    return operations.binary("==", applied("sorted", freeze(actual)), wanted)


def close(one: Value, other: Value = None, margin: Value = 0, *_: Value) -> Value:
    if all(isinstance(value, int | float) for value in (one, other, margin)):
        distance = operations.pure_function("abs", passing(operations.binary("-", one, other)))
        return operations.binary("<=", distance, margin)
    return Term("close", None, freeze(one), freeze(other), freeze(margin))


def raises(actual: Value, error: Value = None, message: Value = None, *_: Value) -> Value:
    """Of a call that was already followed. `message` is a pattern; None accepts any."""
    return Term("raises", None, freeze(actual), freeze(error), freeze(message))


def passes(name: str) -> Claim:
    """An assertion that the model does not know. It is compared by name and arguments."""
    return lambda *given: Term("passes", None, applied(name, *map(freeze, given)))


def was_called(mock: Term, arguments: Arguments | None) -> Term:
    calls = Term("attribute", "calls", mock)
    if arguments is None:
        return calls
    return Term("binary", "==", calls, freeze([*arguments.given, *arguments.named.items()]))


# Handlers


def asserts(claim: Claim, *positions: int) -> Handler:
    """The claim is given the arguments at `positions`: the observed value first."""
    return lambda machine, arguments: machine.require(claim(*map(arguments.get, positions)))


def evaluates(claim: Claim, *positions: int) -> Handler:
    """A function that only gives the claim, such as a deep comparison."""
    return lambda machine, arguments: claim(*map(arguments.get, positions))


def fails(machine: Machine, arguments: Arguments) -> None:
    """Under a condition, this asserts the opposite: `if got != want { t.Errorf(...) }`."""
    machine.fail()


def fails_and_stops(machine: Machine, arguments: Arguments) -> None:
    machine.fail()
    raise Exit("raise", NOTHING)


def skips(kind: SuppressorKind = SuppressorKind.SKIP) -> Handler:
    """The rest of the test, on the conditions around the call. The first argument is the reason."""
    return lambda machine, arguments: machine.skip(
        kind, True, arguments.get(0, "reason"), machine.place
    )


def subtest(machine: Machine, body: Value, *given: Value) -> None:
    """Follow a function whose skips, set-up and early end are its own."""
    skipped, setup = list(machine.skips), machine.setup
    machine.branch(None, lambda: machine.complete(body, *given))
    machine.skips, machine.setup = skipped, setup


def expect_error_of(
    machine: Machine, error: Value, message: Value, act: Callable[[], Value]
) -> Term:
    """Assert that the last call in `act` raises, and give the error. `str` of it is its message."""
    place, setup = machine.place, machine.setup
    first_check, first_call = len(machine.checks), len(machine.calls)
    result, _ = machine.branch(None, act)
    is_read = isinstance(result, Term) and len(machine.calls) == first_call
    subject = result if is_read else last_call(machine, first_call)
    if catches_failures(machine, freeze(error)):
        machine.swallow(first_check, place)
    machine.setup = setup
    machine.require(raises(subject, error, message))
    return Term("error", None, subject)


# Fluent chains: `assertThat(x).isNotNull().hasSize(2)`

_SUBJECT = "subject"


def start_chain(machine: Machine, arguments: Arguments) -> Term:
    return applied(_SUBJECT, freeze(arguments.get(0)))


def chain_subject(term: Term) -> Term | None:
    """What a chain is about, if `term` is one."""
    return term.parts[1] if term.calls(_SUBJECT) else None


def continue_chain(
    machine: Machine, callee: Term, arguments: Arguments, claims: Mapping[str, Claim]
) -> Value:
    """Assert one link and give the chain back; `MISSING` if `callee` is no method of a chain.

    A link that asserts nothing, such as a description, needs a claim that gives True.
    """
    subject = chain_subject(callee.parts[0]) if callee.op == "attribute" else None
    if subject is None:
        return MISSING
    claim = claims.get(callee.value) or passes(callee.value)
    machine.require(claim(thaw(subject), *arguments.given))
    return callee.parts[0]


# Conditions

OPERATING_SYSTEM = library("platform.os")
"""Is `linux`, `darwin` or `windows`. A skip that compares it is a limit of the machine."""
