"""What an assertion pins, in one form however it was spelled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from .terms import CONTAINERS, Term, applied, const, subterms


class Relation(StrEnum):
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
    margin: Term = NOTHING  # The tolerance of CLOSE.

    @property
    def terms(self) -> list[Term]:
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
        element, *filters = parts[-1].parts
        yield from facts_of(element, holds) if not filters else [_plain(claim, holds)]
    elif op == "binary" and _IDENTITIES.get(claim.value, claim.value) in _OPPOSITES:
        operator = _IDENTITIES.get(claim.value, claim.value)
        yield from _comparison(operator if holds else _OPPOSITES[operator], *parts)
    elif holds and op == "raises":
        subject, error, message = (*parts, NOTHING)[:3]
        yield Fact(Relation.RAISES, subject, error)
        if message != NOTHING:
            yield from facts_of(
                applied("re.search", message, applied("str", Term("error", None, subject)))
            )
    elif claim.calls("re.search") and len(parts) == 3 and (text := _plain_text(parts[1])):
        yield Fact(Relation.CONTAINS if holds else Relation.LACKS, parts[2], const(text))
    elif claim.calls("re.search") and len(parts) == 3 and (text := _whole_text(parts[1])):
        yield Fact(Relation.EQUALS if holds else Relation.DIFFERS, parts[2], const(text))
    elif not holds and (conditions := _conditions_of_members(claim)):
        for condition in conditions:
            yield from facts_of(condition, False)
    elif holds and op == "close":
        yield _close(*parts)
    elif holds and op == "passes":
        yield Fact(Relation.PASSES, parts[0])
    elif holds and claim.calls("isinstance") and len(parts) == 3:
        yield _instance(parts[1], parts[2])
    elif holds and op == "binary" and claim.value == "instanceof":
        yield _instance(*parts)
    elif op not in ("raises", "error"):  # An error that was caught is always truthy.
        yield _plain(claim, holds)


def _plain_text(pattern: Term) -> str:
    """What a regular expression spells, taking a dot for a dot; empty if it is more than text."""
    text = pattern.value if pattern.op == "const" and isinstance(pattern.value, str) else ""
    text = text.removeprefix(".*").removesuffix(".*")
    is_plain = not re.search(r"[*+?|\[{(^$]|\\\w", re.sub(r"\\\W", "", text))
    return re.sub(r"\\(\W)", r"\1", text) if is_plain else ""


def _whole_text(pattern: Term) -> str:
    anchored = re.fullmatch(r"\^(.*)\$", str(pattern.value))
    return _plain_text(const(anchored[1])) if anchored else ""


def _conditions_of_members(collection: Term) -> list[Term]:
    """For a list of the cases that went wrong: what would have put each into it."""
    if collection.op == "filtered":
        return list(collection.parts)
    if collection.op != "gathered" or collection.parts[0].parts:
        return []
    conditions = [entry.parts[0] for entry in collection.parts[1:] if entry.op == "when"]
    return [] if const(True) in conditions else conditions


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
    elif (
        operator in ("<", "<=")
        and left.calls("abs", "Math.abs")
        and (left.parts[-1].op, left.parts[-1].value) == ("binary", "-")
    ):
        yield _close(left.parts[-1].parts[0], left.parts[-1].parts[-1], right)
    elif operator in ("in", "not in") and right.op in ("list", "tuple"):
        yield Fact(Relation(operator), left, Term("set", None, *right.parts))
    elif left.calls("len") and (operator, right) in _NOT_EMPTY:
        yield Fact(Relation.TRUTHY, left.parts[-1])
    else:
        yield Fact(Relation(operator), left, right)


_NOT_EMPTY = {(">", const(0)), ("!=", const(0)), (">=", const(1))}


def _equality(left: Term, right: Term) -> Iterator[Fact]:
    if left == right:
        yield Fact(Relation.REPEATS, left)
    elif _is_empty(left, right) and _conditions_of_members(
        whole := left.parts[-1] if left.calls("len") else left
    ):
        yield from facts_of(whole, False)
    elif left.op == "binary" and left.value == "-" and right == const(0):
        yield from _comparison("==", *left.parts)
    elif left.op == right.op == "dict" and _keys(left) == _keys(right):
        wanted = {pair.parts[0]: pair.parts[1] for pair in right.parts}
        sides = (
            (pair.parts[1] for pair in left.parts),
            (wanted[pair.parts[0]] for pair in left.parts),
        )
        yield from _equality(*(Term("list", None, *side) for side in sides))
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
    elif left.calls("type") or (left.op == "unary" and left.value == "typeof"):
        yield _instance(left.parts[-1], right)
    elif left.label in ("type", "name") and left.parts and left.parts[0].op == "error":
        yield _instance(
            left.parts[0], right if left.label == "type" else Term("name", str(right.value))
        )
    elif left.calls("collections.Counter") and right.calls("collections.Counter"):
        yield Fact(Relation.EQUALS, applied("sorted", left.parts[-1]), _sorted(right.parts[-1]))
    else:
        yield Fact(Relation.EQUALS, left, right)


def _instance(subject: Term, kind: Term) -> Fact:
    if subject.op == "either" and subject.parts[2] == NOTHING:
        caught = subject.parts[1]  # From a helper that returns the error, if there is one.
        subject = caught if caught.op == "error" else subject
    if subject.op == "error":
        return Fact(Relation.RAISES, subject.parts[0], kind)
    return Fact(Relation.INSTANCE, subject, kind)


def _is_empty(left: Term, right: Term) -> bool:
    return right == const(0) if left.calls("len") else right.op in CONTAINERS and not right.parts


def _keys(mapping: Term) -> set[Term]:
    return {pair.parts[0] for pair in mapping.parts}


def _sorted(items: Term) -> Term:
    kinds = {type(part.value) for part in items.parts}
    if items.is_literal and (kinds <= {int, float} or kinds == {str}):
        return Term("list", None, *sorted(items.parts, key=lambda part: part.value))
    return applied("sorted", items)


def _digits(rounding: Term) -> object:
    return {2: 0, 3: rounding.parts[-1].value}.get(len(rounding.parts))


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
