"""What the `testing` package, testify and gotest.tools mean."""

import re

from ...suite.interpreter import assertions, operations
from ...suite.interpreter.assertions import Claim, Handler, compares, opposite
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Function,
    Instance,
    Value,
    freeze,
    passing,
)
from ...suite.terms import STRUCT, Term, applied, library
from .builtin_calls import CALLS, CONTEXT, TEMPORARY_FOLDER, equal, field_of, step
from .selection import runs_only_short

_BOUND = library("testify")  # Assertions that already hold their `t`.
_SHORT = library("-short")  # A condition of the run, like the platform.
_SUITE = library("suite.Suite")
_FOREIGN = re.compile(r"(?:Assert|Require|VerifyNone)\w*|To|ToNot|NotTo|Should(?:Not)?")


def call(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    name = callee.value if callee.op == "library" else ""
    if handler := CALLS.get(name) or _CALLS.get(name):
        return handler(machine, arguments)
    owner, _, method = name.rpartition(".")
    if owner == _BOUND.value:
        return _assert(machine, method, arguments.given)
    if owner in ("assert", "require") and arguments.get(0) == CONTEXT:
        return _assert(machine, method, arguments.given[1:])
    for fake in arguments.given if name and owner != CONTEXT.value else ():
        if isinstance(fake, Instance) and any(map(_is_method, fake.kind.members.values())):
            machine.escape(fake, callee)  # Such as a handler, which counts the requests it gets.
    # Logging and `t.Parallel` are no part of what a test checks.
    return None if owner == CONTEXT.value and method not in ("Fuzz", "Name", "Failed") else MISSING


def _is_method(member: Value) -> bool:
    return isinstance(member, Function)


def member(machine: Machine, target: Value, name: str) -> Value:
    """A field of one of the project's structs, or what a suite has from `suite.Suite`."""
    if isinstance(target, Term) and (target.op, target.value) == ("call", STRUCT):
        return field_of(machine, target, name)
    if not isinstance(target, Instance) or _SUITE not in target.kind.foreign_bases:
        return MISSING
    is_own = name in target.fields or target.kind.member(name) is not MISSING
    return MISSING if is_own else library(f"{_BOUND.value}.{name}")


def finish_statement(machine: Machine, result: Term) -> bool:
    """Another package's assertion, such as `mock.AssertExpectations(t)` or `Expect(x).To(...)`."""
    is_assertion = result.op == "call" and _FOREIGN.fullmatch(result.label) is not None
    if is_assertion:
        machine.require(Term("passes", None, result))
    # A Go function named `check...` or `verify...` that is given no `t` cannot fail a test.
    elif result.op == "call" and CONTEXT not in result.parts and result.observes:
        machine.did(result)
        return True
    return is_assertion


def started_suites(host: Host) -> list[Instance]:
    """Those handed to `suite.Run`. Whoever follows a test empties it first."""
    return []


def _start_suite(machine: Machine, arguments: Arguments) -> None:
    if isinstance(suite := arguments.get(1), Instance):
        suite.is_test_case = True
        machine.program.shared(started_suites).append(suite)


def _assert(machine: Machine, name: str, given: list[Value]) -> Value:
    name = name.removesuffix("f") if name[-2:] not in ("Of", "ff") else name
    arguments, is_negated = passing(*given), name.startswith("Not") and name[3:] in _CLAIMS
    if name == "NoError" and machine.calls[-1:] == given[:1]:
        step(machine, arguments)
    if name in ("Fail", "FailNow"):
        machine.fail()
    elif name.startswith("Panics"):
        act = arguments.get(name != "Panics")
        error = arguments.get(0) if name != "Panics" else None
        assertions.expect_error_of(machine, error, None, lambda: machine.call(act, passing()))
    elif name == "NotPanics":
        machine.call(arguments.get(0), passing())
    elif name in ("Eventually", "Never"):
        holds = machine.call(arguments.get(0), passing())
        machine.require(holds if name == "Eventually" else operations.negate(holds))
    elif name.startswith("EventuallyWithT"):
        assertions.subtest(machine, arguments.get(0), CONTEXT)
    elif name in _CLAIMS or is_negated:
        claim, *positions = _CLAIMS[name[3:] if is_negated else name]
        machine.require((opposite(claim) if is_negated else claim)(*map(arguments.get, positions)))
    else:
        machine.require(assertions.passes(name)(*given[:2]))
    return True


def _has_message(claim: Claim) -> Claim:
    def check(error: Value, text: Value) -> Value:
        message = Term("call", None, Term("attribute", "Error", freeze(error)))
        return operations.logic("and", [_is_error(error), claim(message, text)])

    return check


def _is_empty(value: Value) -> Value:
    return value is None or assertions.is_empty(value)


_is_error = opposite(assertions.is_none)

# Each with the places of its arguments, the observed one first. `Not` before a name negates it.
_CLAIMS: dict[str, tuple[Claim, *tuple[int, ...]]] = {
    **dict.fromkeys(("Equal", "EqualValues", "Exactly", "Same", "DeepEqual"), (equal, 1, 0)),
    **dict.fromkeys(("JSONEq", "YAMLEq", "EqualExportedValues"), (equal, 1, 0)),
    **dict.fromkeys(("True", "Assert", "Check"), (assertions.truthy, 0)),
    **dict.fromkeys(("Nil", "NoError", "NilError"), (assertions.is_none, 0)),
    "False": (operations.negate, 0),
    "Error": (_is_error, 0),
    "ErrorIs": (equal, 0, 1),
    "EqualError": (_has_message(equal), 0, 1),
    "ErrorContains": (_has_message(assertions.contains), 0, 1),
    "Zero": (assertions.equals_constant(0), 0),
    "Empty": (_is_empty, 0),
    "Len": (assertions.has_length, 0, 1),
    "Contains": (assertions.contains, 0, 1),
    "ElementsMatch": (assertions.same_items, 1, 0),
    "Regexp": (assertions.matches, 1, 0),
    "IsType": (assertions.is_instance, 1, 0),
    "Greater": (compares(">"), 0, 1),
    "GreaterOrEqual": (compares(">="), 0, 1),
    "Less": (compares("<"), 0, 1),
    "LessOrEqual": (compares("<="), 0, 1),
    "Positive": (lambda value: operations.binary(">", value, 0), 0),
    "Negative": (lambda value: operations.binary("<", value, 0), 0),
    **dict.fromkeys(("InDelta", "InEpsilon", "WithinDuration"), (assertions.close, 1, 0, 2)),
}


def _run(machine: Machine, arguments: Arguments) -> bool:
    assertions.subtest(machine, arguments.get(1), CONTEXT)
    return True


def _clean_up(machine: Machine, arguments: Arguments) -> None:
    machine.cleanups.append(lambda: machine.complete(arguments.get(0)))


def _gives(value: Value) -> Handler:
    return lambda machine, arguments: value


_CALLS: dict[str, Handler] = {
    **{f"testing.T.{name}": assertions.fails for name in ("Error", "Errorf", "Fail")},
    **{f"testing.T.{name}": assertions.fails_and_stops for name in ("Fatal", "Fatalf", "FailNow")},
    **{f"testing.T.{name}": assertions.skips() for name in ("Skip", "Skipf", "SkipNow")},
    **dict.fromkeys(("log.Fatal", "log.Fatalf", "log.Fatalln"), assertions.fails_and_stops),
    **dict.fromkeys(("testing.T.Run", "testify.Run", "synctest.Test"), _run),
    **dict.fromkeys(("testify.Require", "testify.Assert"), _gives(_BOUND)),
    **dict.fromkeys(
        ("assert.New", "require.New"),
        lambda machine, given: _BOUND if given.get(0) == CONTEXT else applied("assert.New"),
    ),
    "testing.T.Setenv": lambda machine, given: machine.did(freeze(given.given)),
    "testing.T.Cleanup": _clean_up,
    "testing.T.TempDir": _gives(TEMPORARY_FOLDER),
    "testing.Short": lambda machine, _: machine.program.shared(runs_only_short) or _SHORT,
    "flag.Bool": lambda machine, given: given.get(1) is True or MISSING,  # Such as `-update`.
    "testing.Testing": _gives(True),
    "testify.T": _gives(CONTEXT),
    "suite.Run": _start_suite,
}
