"""What is known part-way through a test: its checks so far, and what stands in their way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from ..code import Code
from ..facts import Fact, Relation, facts_of
from ..model import FAILS, TOO_LONG, Behaviour, Check, Place, Suppressor, SuppressorKind
from ..terms import NAMED, Term, const, negated, serial_of, subterms
from . import operations
from .values import (
    Arguments,
    Function,
    Lazy,
    Patch,
    Scope,
    Value,
    contents_of,
    freeze,
)

_MAX_GATHERED = 2000  # Each addition builds the whole term again.
_NONE = frozenset[Suppressor]()  # Shared, since even an empty set takes 200 bytes.
_place = lru_cache(maxsize=4096)(Place)


class OutOfSteps(Exception):
    pass


class Exit(Exception):
    """Control leaves a block by `return`, `break`, `continue` or `raise`."""

    def __init__(self, how: str, value: Value = None) -> None:
        self.how, self.value = how, value


@dataclass
class Frame:
    place: Place
    function: Function | None = None
    arguments: Arguments | None = None
    early_returns: list[tuple[Term, Value]] = field(default_factory=list)
    on_yield: Callable[[Value], None] = lambda value: None
    stops: list[Term] = field(default_factory=list)  # Conditions of a `break` or `return`.


class Reads(NamedTuple):
    """What a piece of code took from outside its arguments."""

    variables: dict[tuple[int, str], tuple[dict[str, Value], Value, object]]
    fields: set[tuple[str, str]]  # Of the runner's objects, with the name of the object.

    def note(self, names: dict[str, Value], name: str) -> None:
        if (id(names), name) not in self.variables:
            self.variables[id(names), name] = names, names.get(name), contents_of(names.get(name))


@lru_cache(maxsize=512)
def _calls_and_names(subject: Term, serial: int) -> tuple[list[Term], set[str]]:
    """With `serial`, since equal terms may have their names from different modules."""
    terms = subterms(subject)
    names = {term.label for term in terms if term.op in NAMED}
    names.update([f"{t.value.rpartition('.')[0]}.*" for t in terms if t.op == "name"])
    return [term for term in terms if term.op == "call"], names


class State:
    def __init__(self, place: Place) -> None:
        self.frames = [Frame(place)]
        self.checks: list[Check] = []
        self.calls: list[Term] = []
        self.setup = 0
        self.last_effect = Term("opaque", "the block")
        self.statement_start = 0  # How many checks came before the current statement.
        self.downgrade_reason = ""
        self.guards: list[Suppressor] = []  # Undecided conditions around the current code.
        self.asserted: dict[Term, set[Suppressor]] = {}  # With the guards and skips on each.
        self.skips: list[Suppressor] = []
        self.patches: dict[str, Patch] = {}  # By the bare name that is replaced.
        self.stand_ins: dict[str, Suppressor] = {}  # Every patch that was in force at a check.
        self.patched_calls: dict[Term, dict[str, Patch]] = {}  # Those in force at each call.
        self.edited: set[Term] = set()
        self.cleanups: list[Callable[[], object]] = []
        self.expected_errors: list[Term] = []  # Of the enclosing `try` blocks.
        self.repeating = 0  # Depth of loops and callbacks that run an unknown number of times.
        self.in_callback = False
        self.in_test = False  # As opposed to loading a file.
        self.swallowed: dict[Term, tuple[range, Suppressor]] = {}
        self.gathering: dict[Term, Value] = {}
        self.escaped: dict[int, tuple[Value, Term]] = {}
        self.reads: Reads | None = None  # Kept only while `replay` records.

    @property
    def place(self) -> Place:
        return self.frames[-1].place

    def at(self, code: Code, scope: Scope) -> None:
        self.frames[-1].place = _place(scope.path, code.line)

    @contextmanager
    def contained(self) -> Iterator[None]:
        """Follow something that may not come to an end."""
        try:
            yield
        except Exit:
            pass
        except (OutOfSteps, RecursionError):
            self.downgrade_reason = TOO_LONG

    def clean_up(self) -> None:
        while self.cleanups:
            self.branch(None, self.cleanups.pop())

    def report(self, behaviour: Behaviour) -> None:
        """Add this run to `behaviour`. A test that asserts nothing still checks that calls run."""
        if all(check.incidental for check in self.checks):
            self.setup = 0
            for call in self.calls:
                self.record(Fact(Relation.RUNS, call))
        behaviour.checks += self.checks
        behaviour.calls += self.calls
        behaviour.stand_ins |= self.stand_ins
        behaviour.edited |= self.edited
        behaviour.skips += self.skips
        behaviour.downgrade_reason = (
            TOO_LONG
            if self.downgrade_reason == TOO_LONG
            else behaviour.downgrade_reason or self.downgrade_reason
        )

    # Checks

    def require(self, value: Value) -> None:
        """Assert `value`."""
        claim = self.truth(value)
        if claim is False:
            self.fail()
        elif isinstance(claim, Term):
            events = self.swallowed.keys() & subterms(claim) if self.swallowed else ()
            self._revive(events)
            for fact in facts_of(claim):
                if not (events and any(term.op == "caught" for term in fact.terms)):
                    self.record(fact)
            self.asserted.setdefault(claim, {*self.guards, *self.skips})

    def fail(self) -> None:
        """Reach a failure, which asserts that the way here is never taken."""
        if self.guards and (condition := self.guards[-1].condition) is not None:
            innermost = self.guards.pop()
            self.require(negated(condition))
            self.guards.append(innermost)
        elif self.expected_errors and self.calls:
            self.require(Term("raises", None, self.calls[-1], self.expected_errors[-1]))
        elif not self.in_callback:
            self.downgrade_reason = self.downgrade_reason or FAILS

    def record(self, fact: Fact, *, incidental: bool = False) -> None:
        suppressors = {*self.skips, *filterfalse(self._is_asserted, self.guards)}
        if self.patches or self.patched_calls:
            calls, used = _calls_and_names(fact.subject, serial_of(fact.subject))
            patches = dict(self.patches)
            for in_force in filter(None, map(self.patched_calls.get, calls)):
                patches |= in_force
            for name, (suppressor, answer) in patches.items():
                self.stand_ins[name] = suppressor
                if name in used or (answer is not None and answer == fact.expected):
                    suppressors.add(suppressor)
        trail = tuple([frame.place for frame in reversed(self.frames)])
        hiding = frozenset(suppressors) or _NONE
        self.checks.append(Check(fact, trail, self.setup, hiding, incidental))

    def _is_asserted(self, guard: Suppressor) -> bool:
        """Such a guard hides nothing: where it does not hold, the test has already failed."""
        around = self.asserted.get(guard.condition) if guard.condition else None
        return around is not None and around <= {*self.guards, *self.skips} - {guard}

    def swallow(self, start: int, place: Place, when: Term | None = None) -> Term:
        """The checks from `start` on cannot fail the test, unless the returned event is checked."""
        if start < len(self.checks):
            self.asserted.clear()
        event = Term("caught", len(self.swallowed))
        suppressor = Suppressor(SuppressorKind.SWALLOWED, when, place)
        self.add_suppressor(start, suppressor)
        self.swallowed[event] = (range(start, len(self.checks)), suppressor)
        return event

    def add_suppressor(self, start: int, suppressor: Suppressor) -> None:
        self.checks[start:] = [
            replace(check, suppressors=check.suppressors | {suppressor})
            for check in self.checks[start:]
        ]

    def _revive(self, events: Iterable[Term]) -> None:
        for event in events:
            span, suppressor = self.swallowed[event]
            for position in span[: max(0, len(self.checks) - span.start)]:
                check = self.checks[position]
                self.checks[position] = replace(check, suppressors=check.suppressors - {suppressor})

    def skip(self, kind: SuppressorKind, when: Value, reason: Value, place: Place) -> None:
        conditions = [guard.condition for guard in self.guards]
        condition = operations.logic("and", [*conditions, self.truth(when)])
        if condition is not False:
            known = None if condition is True else condition
            self.skips.append(Suppressor(kind, known, place, reason if type(reason) is str else ""))

    def patch(self, target: str, place: Place, answer: Term | None = None) -> None:
        """Note that `target` is replaced by a stand-in; `module.*` is all of a module."""
        name = target if target.endswith("*") else target.rpartition(".")[2]
        self.patches[name] = Patch(
            Suppressor(SuppressorKind.MOCKED, Term("name", name), place, target), answer
        )

    def did(self, action: Term) -> None:
        self.setup, self.last_effect = hash((self.setup, action)), action

    def branch(
        self, condition: Term | None, follow: Callable[[], Value]
    ) -> tuple[Value, Exit | None]:
        """Follow code that may not run: its value, or how it left. Guards that it adds stay."""
        depth = len(self.guards)
        guards = [Suppressor(SuppressorKind.GUARD, condition, self.place)] if condition else []
        self.guards += guards
        try:
            return follow(), None
        except Exit as leaving:
            if leaving.how == "return" and condition:
                self.frames[-1].early_returns.append((condition, leaving.value))
            if leaving.how in ("return", "break") and condition:
                self.frames[-1].stops.append(condition)
            return None, leaving
        finally:
            del self.guards[depth : depth + len(guards)]

    @contextmanager
    def repeatedly(self) -> Iterator[None]:
        self.repeating += 1
        try:
            yield
        finally:
            self.repeating -= 1

    @property
    def is_uncertain(self) -> bool:
        return bool(self.guards or self.repeating)

    # Values

    def truth(self, value: Value) -> bool | Term:
        if isinstance(value, Term) and value.op == "settled":
            return bool(value.value)
        return operations.truth(value)

    def items(self, value: Value) -> list[Value] | Term:
        """What a loop visits; if that is unknown, the term for any one item."""
        value = value.drain() if isinstance(value, Lazy) else value
        known = operations.items_of(value)
        return operations.any_item(freeze(value)) if known is None else known

    def escape(self, value: Value, *causes: Term) -> None:
        """From here on, what `value` holds is decided by code that cannot be followed."""
        self.becomes(value, Term("changed", None, freeze(value), *causes))

    def gather(self, collection: Value, *values: Value) -> None:
        """Note what may be added to `collection`, and on what condition."""
        known = self.current(collection)
        start = known.parts if isinstance(known, Term) else (freeze(collection),)
        condition = (self.guards[-1].condition if self.guards else None) or const(True)
        if len(start) > _MAX_GATHERED:
            raise OutOfSteps
        term = Term("gathered", None, *start, Term("when", None, condition, *map(freeze, values)))
        self.becomes(collection, term)
        self.gathering[term] = collection

    def becomes(self, value: Value, term: Term) -> None:
        self.escaped[id(value)] = (value, term)

    def current(self, value: Value) -> Value:
        return self.escaped[id(value)][1] if id(value) in self.escaped else value
