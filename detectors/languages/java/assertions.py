"""What the calls of JUnit, AssertJ, Truth and Hamcrest mean."""

import re
from collections.abc import Callable
from functools import partial

from ...suite.facts import Fact, Relation
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import (
    Claim,
    Handler,
    asserts,
    chain_subject,
    close,
    continue_chain,
    expect_error_of,
    fails_and_stops,
    is_instance,
    is_none,
    opposite,
    passes,
    skips,
    start_chain,
    subtest,
    truthy,
)
from ...suite.interpreter.errors import last_call
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.state import Exit
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Function,
    Native,
    Value,
    freeze,
    passing,
    thaw,
)
from ...suite.model import SuppressorKind
from ...suite.terms import Term, applied, library, subterms
from . import mockito, standard_library
from .classes import class_scopes
from .matchers import LINKS, MATCHER_NAMES, equal_or_flag, matches_all, response_matches
from .names import JUNIT_4
from .standard_library import called

# Of JUnit 4's assertions, without the message. Others take two.
_ARITIES = dict.fromkeys(("assertTrue", "assertFalse", "assertNull", "assertNotNull"), 1)
_FACADES = re.compile(r"(\w*Matchers|Is[A-Z]?\w*|\w*Mockito|Assertions|Truth|Offset)\.\w+$")
_OF_FRAMEWORKS = re.compile(
    r"any([A-Z]\w*)?|eq|argThat|times|never|at(Least|Most)(Once)?|timeout|lenient|mockStatic"
    r"|do(Return|Throw|Answer|Nothing)|within|offset|assert(That\w+|WithMessage)"
)
_SETS_UP_CHAIN = re.compile(
    r"as|describedAs|withFailMessage|overridingErrorMessage|inOrder|and|usingRecursiveComparison"
)
_CHECKS = re.compile(r"(is|has|contains|does|all|any|none|starts|ends|matches|with|are)([A-Z]|$)")
_PARTS: dict[str, Callable[[Value], Value]] = {
    **dict.fromkeys(("hasMessageThat", "message"), standard_library.message_of),
    **dict.fromkeys(("hasCauseThat", "cause"), lambda error: called(error, "getCause")),
    **dict.fromkeys(("first", "singleElement"), lambda items: operations.index(items, 0)),
    "asString": lambda value: called(value, "toString"),
    "asList": lambda value: value,
    "size": operations.length,
}
_PARENTS = {
    "NumberFormatException": "IllegalArgumentException",
    **dict.fromkeys(
        ("ArrayIndexOutOfBoundsException", "StringIndexOutOfBoundsException"),
        "IndexOutOfBoundsException",
    ),
    **dict.fromkeys(("FileNotFoundException", "EOFException"), "IOException"),
}


def call(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    first_check = len(machine.checks)
    found = (_call_method if callee.op == "attribute" else _call_static)(machine, callee, arguments)
    mockito.mark_stubbed(machine, first_check)
    return found


def finish_statement(machine: Machine, result: Term) -> bool:
    """A method that a test inherits from outside the suite, and hands its texts to for no result,
    may well be its only assertion."""
    if chain_subject(result) is not None:
        return True
    function = machine.frames[-1].function
    is_check = (
        result.op == "call"
        and (result.parts[0].op, result.parts[0].value) == ("name", result.label)
        and result.label[:1].islower()
        and any(term.op == "const" and isinstance(term.value, str) for term in subterms(result))
        and any(
            kind.foreign_bases for kind, _ in class_scopes(function.scope if function else None)
        )
    )
    if is_check:
        machine.require(Term("passes", None, _without_expected_texts(machine, result)))
    return is_check


def _without_expected_texts(machine: Machine, call: Term) -> Term:
    """Of two text blocks side by side, the second may be what the first must become. That is a
    check of its own, which is lost if the second goes or is made a copy of the first."""
    if call.op != "call":
        return call
    callee, *given = call.parts
    given = [_without_expected_texts(machine, part) for part in given]
    blocks = [at for at, part in enumerate(given) if part.op == "const" and "\n" in str(part.value)]
    if len(blocks) != 2 or blocks[1] != blocks[0] + 1:
        return Term("call", None, callee, *given)
    if given[blocks[0]] != given[blocks[1]]:
        machine.record(Fact(Relation.PASSES, Term("call", None, callee, *given)))
    return Term("call", None, callee, *given[: blocks[1]], *given[blocks[1] + 1 :])


def _call_static(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    """A name with no owner came from `import static ...*`, or from a superclass."""
    name = callee.label
    if callee.op != "library" and (callee.op != "name" or callee.value != name):
        return MISSING
    if callee.value in standard_library.CALLS:
        return standard_library.CALLS[callee.value](machine, arguments)
    if callee.value.startswith(f"{JUNIT_4}.") and _starts_with_message(name, arguments.given):
        arguments = passing(*arguments.given[1:])
    if handler := _CALLS.get(callee.value) or _CALLS.get(name):
        return handler(machine, arguments)
    is_known = callee.value == name and (name in MATCHER_NAMES or _OF_FRAMEWORKS.fullmatch(name))
    if is_known or _FACADES.match(callee.value):
        return machine.call_unknown(library(name), arguments)
    return MISSING


def _starts_with_message(name: str, given: list[Value]) -> bool:
    """With three arguments, `assertEquals` has a message or else a tolerance."""
    extra = len(given) - _ARITIES.get(name, 2)
    if extra == 1 and name.endswith("Equals"):
        return _is_text(given[0]) or (
            not any(isinstance(v, float) for v in given) and given[2] != 0
        )
    return extra > 0


def _is_text(value: Value) -> bool:
    is_built = isinstance(value, Term) and (value.op == "format" or "format" in value.label)
    return is_built or isinstance(value, str | Function | Native)


def _call_method(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    owner, name = callee.parts[0], callee.value
    if (subject := chain_subject(owner)) is not None:
        return _link(machine, callee, thaw(subject), arguments)
    if name in ("assertThat", "assertThatThrownBy") or (name == "that" and _is_library(owner)):
        return _CALLS.get(name, start_chain)(machine, arguments)
    if name == "isThrownBy":
        kind = library(owner.label.removeprefix("assertThat"))
        kind = owner.parts[-1] if owner.label == "assertThatExceptionOfType" else kind
        return start_chain(machine, passing(expect_error(machine, kind, arguments.get(0))))
    if name in ("andExpect", "andExpectAll", "andDo"):
        # The request tells one response from another, however the server was set up.
        response = owner.parts[-1] if owner.label == "perform" else owner
        for matcher in arguments.given if name != "andDo" else ():
            machine.require(response_matches(response, freeze(matcher)))
        return owner
    if name == "assertAll":
        return machine.edited.add(owner)
    if name == "expect" and owner.calls("ExpectedException.none"):
        return machine.cleanups.append(partial(_ends_with_error, machine, arguments.get(0)))
    if owner.label.startswith("assumeThat") and name in LINKS:
        claim = LINKS[name](thaw(owner.parts[-1]), *arguments.given)
        return _assume(truthy, machine, passing(claim))
    return mockito.call_method(machine, callee, arguments)


def _is_library(term: Term) -> bool:
    """Whether a chain of calls starts with one of a library."""
    while term.op in ("call", "attribute"):
        term = term.parts[0]
    return term.op == "library"


def _link(machine: Machine, callee: Term, subject: Value, arguments: Arguments) -> Value:
    chain, name, given = callee.parts[0], callee.value, arguments.given
    if _SETS_UP_CHAIN.fullmatch(name) or name == "doesNotThrowAnyException":
        return chain
    if name == "should":
        return mockito.verification(subject, arguments)
    if name in _PARTS:
        return start_chain(machine, passing(_PARTS[name](subject)))
    if name == "of" and freeze(subject).label == "isWithin":
        _, actual, margin = subject.parts
        return machine.require(close(actual, arguments.get(0), margin))
    if given and all(isinstance(value, Function | Native) for value in given):
        if name.endswith(("atisfies", "atisfy", "atisfying")):
            item = subject if name == "satisfies" else operations.any_item(freeze(subject))
            for requirement in given:
                machine.call(requirement, passing(item))
            return chain
        item = Term("each", None, freeze(subject))
        given = [machine.branch(None, partial(machine.complete, f, item))[0] for f in given]
    if name in LINKS or (_CHECKS.match(name) and name != "isWithin"):
        return continue_chain(machine, callee, passing(*given), LINKS)
    return start_chain(machine, passing(applied(name, freeze(subject), *map(freeze, given))))


def fail(machine: Machine, arguments: Arguments) -> None:
    """After a loop that returns what it looks for, this asserts that something is found."""
    found: list[Value] = [condition for condition, _ in machine.frames[-1].early_returns]
    if found and not machine.guards:
        machine.require(operations.logic("or", found))
        raise Exit("return", MISSING)
    fails_and_stops(machine, arguments)


def _assert_that(machine: Machine, arguments: Arguments) -> Value:
    if len(arguments.given) < 2:
        return start_chain(machine, arguments)
    actual, matcher = arguments.given[-2:]
    return machine.require(matches_all(actual, freeze(matcher)))


def _assert_equal(machine: Machine, arguments: Arguments) -> None:
    expected, actual, margin = map(arguments.get, range(3))
    is_exact = not margin or _is_text(margin)
    is_number = isinstance(margin, int | float) or freeze(margin).label.isupper()
    exact = equal_or_flag(actual, expected)
    machine.require(close(actual, expected, margin) if is_number and not is_exact else exact)


def expect_error(machine: Machine, kind: Value, action: Value) -> Term:
    error = expect_error_of(machine, kind, None, lambda: machine.call(action, passing()))
    # It is one of each wider type too, so that asking for a narrower one loses nothing.
    for wider in filter(None, (_PARENTS.get(freeze(kind).label), "RuntimeException")):
        if kind is not None and freeze(kind).label not in ("Exception", "Throwable"):
            machine.record(Fact(Relation.RAISES, error.parts[0], library(wider)), incidental=True)
    return error


def _ends_with_error(machine: Machine, kind: Value) -> None:
    machine.require(Term("raises", None, last_call(machine, 0), freeze(kind)))


def _thrown_by(machine: Machine, arguments: Arguments) -> Term:
    """The error, if there is one. Only a check of it requires that."""
    first_check, first_call, setup = len(machine.checks), len(machine.calls), machine.setup
    machine.branch(None, lambda: machine.call(arguments.get(0), passing()))
    machine.swallow(first_check, machine.place)
    machine.setup = setup
    return Term("error", None, last_call(machine, first_call))


def _assert_code(machine: Machine, arguments: Arguments) -> Term:
    first_call = len(machine.calls)
    machine.branch(None, lambda: machine.call(arguments.get(0), passing()))
    return start_chain(machine, passing(Term("error", None, last_call(machine, first_call))))


def _assert_instance(machine: Machine, arguments: Arguments) -> Value:
    machine.require(is_instance(arguments.get(1), arguments.get(0)))
    return arguments.get(1)


def _run_all(machine: Machine, arguments: Arguments) -> Value:
    """Each function among the arguments, as `assertAll` and `assertTimeout` do."""
    result = None
    for value in arguments.given:
        for action in value if isinstance(value, list) else [value]:
            if isinstance(action, Function | Native) or freeze(action).op in ("name", "attribute"):
                result = machine.branch(None, partial(machine.complete, action))[0]
    return result


def _assume(claim: Claim, machine: Machine, arguments: Arguments) -> None:
    condition = next((value for value in arguments.given if not _is_text(value)), True)
    reason = next((value for value in arguments.given if isinstance(value, str)), "")
    machine.skip(SuppressorKind.SKIP, operations.negate(claim(condition)), reason, machine.place)


def _assume_that(machine: Machine, arguments: Arguments) -> Value:
    if len(arguments.given) < 2:
        return applied("assumeThat", freeze(arguments.get(0)))
    actual, matcher = arguments.given[-2:]
    return _assume(truthy, machine, passing(matches_all(actual, freeze(matcher))))


def _assuming(machine: Machine, arguments: Arguments) -> None:
    if (holds := machine.truth(arguments.get(0))) is not False:
        machine.branch(None if holds is True else holds, lambda: machine.complete(arguments.get(1)))


def _soft_assertions(machine: Machine, arguments: Arguments) -> Term:
    """They fail nothing until `assertAll` is called."""
    softly, first_check, place = applied("SoftAssertions"), len(machine.checks), machine.place
    machine.cleanups.append(lambda: softly in machine.edited or machine.swallow(first_check, place))
    return softly


_CALLS: dict[str, Handler] = {
    **mockito.CALLS,
    **dict.fromkeys(
        ("assertEquals", "assertSame", "assertArrayEquals", "assertIterableEquals"), _assert_equal
    ),
    **dict.fromkeys(
        ("assertThrows", "assertThrowsExactly", "expectThrows"),
        lambda machine, arguments: expect_error(machine, arguments.get(0), arguments.get(1)),
    ),
    **dict.fromkeys(("assertAll", "assertTimeout", "assertTimeoutPreemptively"), _run_all),
    **dict.fromkeys(("assertThat", "then"), _assert_that),
    "assertNotEquals": asserts(opposite(equal_or_flag), 1, 0),
    "assertNotSame": asserts(passes("assertNotSame"), 1, 0),
    "assertTrue": asserts(truthy, 0),
    "assertFalse": asserts(opposite(truthy), 0),
    "assertNull": asserts(is_none, 0),
    "assertNotNull": asserts(opposite(is_none), 0),
    "assertInstanceOf": _assert_instance,
    "assertDoesNotThrow": lambda machine, arguments: machine.complete(arguments.get(0)),
    "assertThatThrownBy": lambda machine, arguments: start_chain(
        machine, passing(expect_error(machine, None, arguments.get(0)))
    ),
    "assertThatCode": _assert_code,
    "catchThrowable": _thrown_by,
    "assertSoftly": lambda machine, arguments: machine.complete(
        arguments.get(0), applied("assertSoftly")
    ),
    "SoftAssertions": _soft_assertions,
    "fail": fail,
    "assumeTrue": partial(_assume, truthy),
    "assumeFalse": partial(_assume, opposite(truthy)),
    "assumeNotNull": partial(_assume, opposite(is_none)),
    "assumeThat": _assume_that,
    "assumingThat": _assuming,
    **dict.fromkeys(("abort", "assumeNoException", "ConditionEvaluationResult.disabled"), skips()),
    **dict.fromkeys(("arguments", "Arguments.of"), lambda _, arguments: tuple(arguments.given)),
    "argumentSet": lambda machine, arguments: tuple(arguments.given[1:]),
    "named": lambda machine, arguments: arguments.get(1),
    "dynamicTest": lambda machine, arguments: subtest(machine, arguments.get(1)),
}
