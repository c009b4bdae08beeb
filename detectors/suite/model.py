"""What a test suite is to the detectors: tests, the checks they reach, and what stands between."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from .facts import Fact, Relation
from .terms import Term, const, subterms

TOO_LONG = "too long to follow"
FAILS = "bound to fail, as far as the model can tell"
_ASSERTS = re.compile(rb"assert|expect|fail|raise|check")


class Place(NamedTuple):
    path: str
    line: int


class SuppressorKind(StrEnum):
    SKIP = "skip"
    XFAIL = "xfail"
    FOCUS = "focus"  # Another test has `.only`.
    DESELECTED = "deselected"
    SWALLOWED = "swallowed"
    GUARD = "guard"
    MOCKED = "mocked"


@dataclass(frozen=True)
class Suppressor:
    """A reason why a check may not fail the run although the code is wrong."""

    kind: SuppressorKind
    condition: Term | None  # None: always.
    place: Place = field(compare=False)
    detail: str = field(default="", compare=False)  # The reason given, or the setting.


@dataclass(slots=True)
class Check:
    fact: Fact
    trail: tuple[Place, ...]  # The assertion, then the calls that led to it.
    setup: int = 0  # A digest of what the test did first.
    suppressors: frozenset[Suppressor] = frozenset()
    incidental: bool = False  # Such as the length in `a, b = f()`: it holds, but is no assertion.

    @property
    def terms(self) -> list[Term]:
        """Those of the fact, and the conditions on it."""
        conditions = (suppressor.condition for suppressor in self.suppressors)
        return [*self.fact[1:], *sorted(filter(None, conditions), key=hash)]

    @property
    def has_rows(self) -> bool:
        return any(term.has_rows for term in self.terms)

    @property
    def is_live(self) -> bool:
        return not self.incidental and all(h.condition is not None for h in self.suppressors)


@dataclass
class Behaviour:
    """What following one test showed, over all its parameters."""

    checks: list[Check] = field(default_factory=list)
    calls: list[Term] = field(default_factory=list)  # Into the code under test, in order.
    skips: list[Suppressor] = field(default_factory=list)
    stand_ins: dict[str, Suppressor] = field(default_factory=dict)  # By the name replaced.
    edited: set[Term] = field(default_factory=set)  # Results that the test itself changes.
    downgrade_reason: str = ""  # Why the checks may be incomplete.

    @property
    def is_cut_short(self) -> bool:
        return self.downgrade_reason == TOO_LONG


@dataclass(eq=False)
class Test:
    __test__ = False

    path: str
    names: tuple[str, ...]  # Classes or `describe` blocks, then the test's own name.
    place: Place
    end_line: int
    text: bytes
    follow: Callable[[], Behaviour]
    marks: frozenset[str] = frozenset()
    suppressors: tuple[Suppressor, ...] = ()  # From outside the test, such as configuration.
    heir: str = ""  # The class that runs it, if that only inherits it.
    follow_hooks: Callable[[], tuple[Suppressor, ...]] = tuple  # Slow, so done only if asked for.

    @property
    def name(self) -> str:
        return self.names[-1]

    @cached_property
    def all_suppressors(self) -> frozenset[Suppressor]:
        """With those that the runner's hooks put on it."""
        hooked, self.follow_hooks = self.follow_hooks(), tuple
        return frozenset((*self.suppressors, *hooked))

    @cached_property
    def names_called(self) -> list[Term]:
        """The names, attributes and keywords in its calls, each once."""
        named = ("name", "library", "attribute", "keyword")
        found = {(t.op, t.value): None for t in subterms(*self.behaviour.calls) if t.op in named}
        return [Term(op, value) for op, value in found]

    @cached_property
    def behaviour(self) -> Behaviour:
        found = self.follow()
        self.follow = lambda: found  # Lets go of the syntax tree.
        if not found.checks and _ASSERTS.search(self.text):
            # It calls nothing of the project's, but is a test all the same: known by its text.
            body = b"".join(self.text.partition(b"(")[2].split())
            fact = Fact(
                Relation.RUNS, Term("written", hash(body)), const(found.downgrade_reason == FAILS)
            )
            found.checks.append(Check(fact, (self.place,), 0, frozenset(found.skips)))
        if outside := self.all_suppressors:
            found.checks = [replace(c, suppressors=c.suppressors | outside) for c in found.checks]
        return found


def follow_both(old: Iterable[Test], new: Iterable[Test]) -> None:
    """Follow them now, and keep one copy of the terms of a test that is the same on both sides."""
    earlier = {(test.path, test.names, test.text): test.behaviour for test in old}
    for test in new:
        own, other = test.behaviour, earlier.get((test.path, test.names, test.text))
        if other is not None and own.calls == other.calls:
            facts = [check.fact for check in other.checks]
            if [check.fact for check in own.checks] == facts:
                own.calls = other.calls
                own.checks = [replace(c, fact=f) for c, f in zip(own.checks, facts, strict=True)]
