"""What an assertion pins, in one form however it was spelled."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from .terms import Term, applied, const, render, subterms


class Relation(StrEnum):
    """Each value completes a sentence about the subject."""

    EQUALS = "=="
    DIFFERS = "!="
    BELOW = "<"
    AT_MOST = "<="
    ABOVE = ">"
    AT_LEAST = ">="
    AMONG = "in"
    NOT_AMONG = "not in"
    CONTAINS = "contains"
    LACKS = "does not contain"
    CLOSE = "is close to"
    TRUTHY = "is truthy"
    FALSY = "is falsy"
    INSTANCE = "is an instance of"
    RAISES = "raises"
    REPEATS = "equals itself"
    PASSES = "passes"  # An assertion function whose code is not in the suite.
    RUNS = "runs"


NOTHING = const(None)
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}
_MIRRORS = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "in": "contains"}
_MIRRORS["not in"] = "does not contain"
_IDENTITIES = {"is": "==", "is not": "!="}


class Fact(NamedTuple):
    relation: Relation
    subject: Term
    expected: Term = NOTHING
    margin: Term = NOTHING  # The tolerance of CLOSE; the message of RAISES.

    def __str__(self) -> str:
        subject, expected = render(self.subject), render(self.expected, 50)
        if self.relation in (Relation.TRUTHY, Relation.FALSY, Relation.REPEATS, Relation.RUNS):
            return f"`{subject}` {self.relation}"
        if self.relation is Relation.PASSES:
            return f"`{subject}`"
        if self.relation is Relation.RAISES and self.expected == NOTHING:
            return f"`{subject}` raises"
        if self.relation.value in _OPPOSITES:
            return f"`{subject} {self.relation} {expected}`"
        word = "within" if self.relation is Relation.CLOSE else "matching"
        margin = "" if self.margin == NOTHING else f" {word} `{render(self.margin, 30)}`"
        return f"`{subject}` {self.relation} `{expected}`{margin}"

    @property
    def terms(self) -> Iterator[Term]:
        return subterms(self.subject, self.expected)


def facts_of(claim: Term, holds: bool = True) -> Iterator[Fact]:
    """The facts that make up asserting `claim`, or its negation."""
    op, parts = claim.op, claim.parts
    if op == "not":
        yield from facts_of(parts[0], not holds)
    elif op == "logic" and (claim.value == "and") == holds:
        for part in parts:
            yield from facts_of(part, holds)
    elif claim.calls("bool", "Boolean") and len(parts) == 2:
        yield from facts_of(parts[1], holds)
    elif claim.calls("all" if holds else "any") and parts[-1].op == "comprehension":
        element, *conditions = parts[-1].parts
        yield from facts_of(element, holds) if not conditions else [_plain(claim, holds)]
    elif op == "binary" and _IDENTITIES.get(claim.value, claim.value) in _OPPOSITES:
        operator = _IDENTITIES.get(claim.value, claim.value)
        yield from _comparison(operator if holds else _OPPOSITES[operator], *parts)
    elif holds and op == "raises":
        yield Fact(Relation.RAISES, *parts)
    elif holds and op == "close":
        yield _close(*parts)
    elif holds and op == "passes":
        yield Fact(Relation.PASSES, parts[0])
    elif holds and claim.calls("isinstance") and len(parts) == 3:
        yield Fact(Relation.INSTANCE, parts[1], parts[2])
    elif op != "raises":
        yield _plain(claim, holds)


def _plain(claim: Term, holds: bool) -> Fact:
    subject = claim.parts[-1] if claim.calls("len") else claim
    return Fact(Relation.TRUTHY if holds else Relation.FALSY, subject)


def _comparison(operator: str, left: Term, right: Term) -> Iterator[Fact]:
    if _rank(right) > _rank(left) or (operator.endswith("in") and _rank(right) == _rank(left)):
        operator, left, right = _MIRRORS.get(operator, operator), right, left
    if operator in ("==", "!=") and isinstance(right.value, bool) and _is_boolean(left):
        yield from facts_of(left, right.value == (operator == "=="))
    elif operator == "==":
        yield from _equality(left, right)
    elif operator in ("<", "<=") and left.calls("abs", "Math.abs") and left.parts[-1].value == "-":
        yield _close(*left.parts[-1].parts, right)
    elif left.calls("len") and (operator, right) in _NOT_EMPTY:
        yield Fact(Relation.TRUTHY, left.parts[-1])
    else:
        yield Fact(Relation(operator), left, right)


_NOT_EMPTY = {(">", const(0)), ("!=", const(0)), (">=", const(1))}


def _equality(left: Term, right: Term) -> Iterator[Fact]:
    if left == right:
        yield Fact(Relation.REPEATS, left)
    elif right.op == "approximately":
        yield Fact(Relation.CLOSE, left, *right.parts)
    elif (
        left.op in ("list", "tuple") and left.op == right.op and len(left.parts) == len(right.parts)
    ):
        for one, other in zip(left.parts, right.parts, strict=True):
            if not (one.is_literal and other.is_literal):
                yield from _comparison("==", one, other)
    elif left.calls("round") and isinstance(digits := _digits(left), int) and abs(digits) < 99:
        yield Fact(Relation.CLOSE, left.parts[1], right, const(0.5 * 10.0**-digits))
    elif left.calls("type") and len(left.parts) == 2:
        yield Fact(Relation.INSTANCE, left.parts[1], right)
    elif left.calls("collections.Counter") and right.calls("collections.Counter"):
        yield Fact(Relation.EQUALS, *(applied("sorted", side.parts[-1]) for side in (left, right)))
    else:
        yield Fact(Relation.EQUALS, left, right)


def _digits(rounding: Term) -> object:
    return rounding.parts[2].value if len(rounding.parts) == 3 else 0


def _close(one: Term, other: Term, margin: Term) -> Fact:
    subject, expected = (other, one) if _rank(other) > _rank(one) else (one, other)
    return Fact(Relation.CLOSE, subject, expected, margin)


def _rank(term: Term) -> int:
    """How likely this side is to be the observed one."""
    if term.is_literal or term.op == "approximately":
        return 0
    if not term.observes:
        return 1
    return 2 if term.op in ("name", "list", "tuple", "dict", "set") else 3


def _is_boolean(term: Term) -> bool:
    comparison = term.op == "binary" and _IDENTITIES.get(term.value, term.value) in _OPPOSITES
    return (
        comparison or term.op in ("not", "close") or term.calls("bool", "isinstance", "all", "any")
    )
