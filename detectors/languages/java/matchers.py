"""What the links of AssertJ's and Truth's chains, and Hamcrest's matchers, claim of a value."""

import re
from collections.abc import Callable

from ...suite.interpreter import operations
from ...suite.interpreter.assertions import (
    Claim,
    close,
    compares,
    contains,
    equal,
    has_length,
    is_empty,
    is_instance,
    is_none,
    opposite,
    passes,
    same_items,
    truthy,
)
from ...suite.interpreter.values import Value, thaw
from ...suite.terms import Term
from .standard_library import called, message_of


def equal_or_flag(actual: Value, expected: Value = None, *_: Value) -> Value:
    """Java's conditions are booleans, so being `true` is the same as holding."""
    for flag, other in ((expected, actual), (actual, expected)):
        if isinstance(flag, bool) and isinstance(other, Term):
            return other if flag else operations.negate(other)
    return equal(actual, expected)


def _calls(name: str) -> Claim:
    return lambda actual, *given: called(actual, name, *given)


def _of(part: Callable[[Value], Value], claim: Claim) -> Claim:
    return lambda actual, *given: claim(part(actual), *given)


def _each(claim: Claim, word: str = "and") -> Claim:
    return lambda actual, *given: operations.logic(word, [claim(actual, item) for item in given])


def _listed(claim: Claim) -> Claim:
    return lambda actual, *given: claim(actual, list(given))


def _close_to(actual: Value, expected: Value = None, offset: Value = 0, *_: Value) -> Value:
    is_offset = isinstance(offset, Term) and offset.label in ("within", "offset", "byLessThan")
    return close(actual, expected, thaw(offset.parts[-1]) if is_offset else offset)


def _has_entry(actual: Value, key: Value = None, value: Value = None, *_: Value) -> Value:
    return equal_or_flag(called(actual, "get", key), value)


def _by_name(claims: dict[str, Claim]) -> dict[str, Claim]:
    return {name: claim for names, claim in claims.items() for name in names.split()}


_SHARED = {
    "startsWith": _calls("startsWith"),
    "endsWith": _calls("endsWith"),
    "hasSize hasLength arrayWithSize iterableWithSize aMapWithSize": has_length,
    "containsEntry hasEntry": _has_entry,
    "isCloseTo closeTo": _close_to,
    "matches matchesPattern": _calls("matches"),
    "hasToString": _of(_calls("toString"), equal),
}
LINKS = _by_name(
    {
        **_SHARED,
        "isEqualTo isSameAs isSameInstanceAs": equal_or_flag,
        "containsExactlyElementsOf containsExactlyEntriesOf": equal,
        "isNotEqualTo": opposite(equal_or_flag),
        "isTrue": truthy,
        "isFalse": opposite(truthy),
        "isNull": is_none,
        "isNotNull": opposite(is_none),
        "isZero": lambda actual, *_: equal(actual, 0),
        "isOne": lambda actual, *_: equal(actual, 1),
        "isPositive": lambda actual, *_: compares(">")(actual, 0),
        "isNegative": lambda actual, *_: compares("<")(actual, 0),
        "isNotNegative": lambda actual, *_: compares(">=")(actual, 0),
        "isGreaterThan": compares(">"),
        "isGreaterThanOrEqualTo isAtLeast": compares(">="),
        "isLessThan": compares("<"),
        "isLessThanOrEqualTo isAtMost": compares("<="),
        "isBetween": lambda actual, low=None, high=None, *_: operations.logic(
            "and", [compares(">=")(actual, low), compares("<=")(actual, high)]
        ),
        "isIn isAnyOf": _listed(compares("in")),
        "isEmpty isNotPresent": is_empty,
        "isNotEmpty isPresent": opposite(is_empty),
        "hasValue": _of(_calls("get"), equal_or_flag),
        "hasSizeGreaterThan": _of(operations.length, compares(">")),
        "hasSizeGreaterThanOrEqualTo": _of(operations.length, compares(">=")),
        "contains containsKey containsKeys containsAtLeast": _each(contains),
        "containsAnyOf": _each(contains, "or"),
        "doesNotContain doesNotContainKey": _each(opposite(contains)),
        "containsExactly": _listed(equal),
        "containsExactlyInAnyOrder containsOnly": _listed(same_items),
        "isInstanceOf isExactlyInstanceOf": is_instance,
        "hasCause withCause": _of(_calls("getCause"), equal),
        "hasCauseInstanceOf hasCauseExactlyInstanceOf": _of(_calls("getCause"), is_instance),
        "hasMessage withMessage": _of(message_of, equal),
        "hasMessageContaining withMessageContaining": _of(message_of, contains),
        "hasMessageStartingWith withMessageStartingWith": _of(message_of, _calls("startsWith")),
    }
)


def satisfies(actual: Value, matcher: Value = None, *_: Value) -> Value:
    """A Hamcrest matcher, or a plain value where one may stand for `equalTo`."""
    if not isinstance(matcher, Term) or not matcher.calls(*_MATCHERS):
        return equal_or_flag(actual, matcher)
    return _MATCHERS[matcher.label](actual, *map(thaw, matcher.parts[1:]))


def matches_all(actual: Value, matcher: Term) -> Value:
    """The second argument of `assertThat`, which may be a matcher that the model does not know."""
    is_known = matcher.calls(*_MATCHERS)
    return satisfies(actual, matcher) if is_known else passes("assertThat")(actual, matcher)


def response_matches(response: Term, matcher: Term) -> Value:
    """Of Spring's MockMvc: `status().isOk()`, `jsonPath("$.id").value(7)`."""
    callee, *given = matcher.parts if matcher.op == "call" else (matcher,)
    if callee.op == "attribute" and callee.parts[0].op == "call":
        part = called(response, callee.parts[0].label, *callee.parts[0].parts[1:])
        if not given:
            is_status = part.label == "status" and not re.match(r"is\dxx", callee.value)
            return equal(part, callee.value) if is_status else called(part, callee.value)
        part = part if callee.value == "value" else called(part, callee.value, *given[:-1])
    elif given:
        part = called(response, callee.label, *given[:-1])
    else:
        return passes("andExpect")(response, matcher)
    return satisfies(part, thaw(given[-1]))


_MATCHERS: dict[str, Claim] = _by_name(
    {
        **_SHARED,
        "is": satisfies,
        "not": opposite(satisfies),
        "allOf": _each(satisfies),
        "anyOf": _each(satisfies, "or"),
        "anything": lambda *_: True,
        "equalTo sameInstance": equal_or_flag,
        "nullValue": is_none,
        "notNullValue": opposite(is_none),
        "instanceOf isA": is_instance,
        "greaterThan": compares(">"),
        "greaterThanOrEqualTo": compares(">="),
        "lessThan": compares("<"),
        "lessThanOrEqualTo": compares("<="),
        "containsString hasItem hasItems hasKey": _each(contains),
        "contains arrayContaining": _listed(equal),
        "containsInAnyOrder": _listed(same_items),
        "empty emptyString emptyArray anEmptyMap": is_empty,
    }
)
MATCHER_NAMES = frozenset(_MATCHERS)
