"""Values while a test is followed: plain Python data, a `Term`, or one of these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..code import Definition, Semantics
from ..model import Place, Suppressor
from ..terms import MAX_NODES, Term
from ..terms import MISSING as MISSING

Value = Any
SCALARS = (str, int, float, bytes, type(None))
_ITSELF = Term("opaque", "...")  # A collection, where it holds itself.


class Arguments(NamedTuple):
    given: list[Value]
    named: dict[str, Value]

    def get(self, position: int, name: str = "", default: Value = None) -> Value:
        return self.given[position] if position < len(self.given) else self.named.get(name, default)


class Patch(NamedTuple):
    suppressor: Suppressor
    answer: Term | None  # What the stand-in gives, if that could be a test's expected value.


def passing(*given: Value) -> Arguments:
    return Arguments(list(given), {})


@dataclass(eq=False, slots=True)
class Scope:
    path: str
    semantics: Semantics
    operations: Mapping[str, Callable[..., Value]]  # The meaning of each op in this file.
    outer: Scope | None = None
    names: dict[str, Value] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)  # Declared `global` or `nonlocal`.
    is_class: bool = False

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.outer
        return scope

    def inner(self, *, is_class: bool = False) -> Scope:
        return Scope(self.path, self.semantics, self.operations, self, is_class=is_class)


@dataclass(frozen=True, eq=False)
class Mark:
    """A decorator or context manager of a test framework, with what it was given."""

    name: str
    arguments: Arguments
    place: Place


@dataclass(eq=False, slots=True)
class Function:
    definition: Definition
    scope: Scope
    defaults: tuple[Value, ...]
    marks: tuple[Mark, ...] = ()
    receiver: Value = MISSING
    wraps: Function | None = None  # The function as written, if this is a decorator's wrapper.
    is_wrapped: bool = False  # By a decorator whose code is not in the suite.
    # Kept by `replay`, and freed with the function. None if it cannot be replayed.
    recordings: dict[Any, Any] | None = field(default_factory=dict, init=False)

    def mark(self, *names: str) -> Mark | None:
        for mark in self.marks:
            if mark.name in names:
                return mark
        return None

    def bound_to(self, receiver: Value) -> Function:
        return Function(
            self.definition,
            self.scope,
            self.defaults,
            self.marks,
            receiver,
            self.wraps,
            self.is_wrapped,
        )


@dataclass(eq=False)
class Class:
    name: str
    bases: list[Value]
    members: dict[str, Value]
    marks: tuple[Mark, ...] = ()

    def __post_init__(self) -> None:
        self._ancestors: list[Class] = []
        if self.bases:
            inherited = [c for base in self.bases if isinstance(base, Class) for c in base.lineage]
            self._ancestors += reversed(dict.fromkeys(reversed(inherited)))

    @property
    def lineage(self) -> list[Class]:
        """Not stored, since a class that held itself would wait for the garbage collector."""
        return [self, *self._ancestors]

    @property
    def foreign_bases(self) -> list[Term]:
        return [base for c in self.lineage for base in c.bases if isinstance(base, Term)]

    def member(self, name: str) -> Value:
        if name in self.members:
            return self.members[name]
        for kind in self._ancestors:
            if name in kind.members:
                return kind.members[name]
        return MISSING


@dataclass(eq=False)
class Instance:
    kind: Class
    fields: dict[str, Value] = field(default_factory=dict)
    is_test_case: bool = False


@dataclass(eq=False)
class Module:
    """A file of the suite, with what importing it did."""

    scope: Scope
    skips: list[Suppressor] = field(default_factory=list)
    patches: dict[str, Patch] = field(default_factory=dict)
    is_loaded: bool = True  # To its end, and so is what it imports.


@dataclass(eq=False)
class Native:
    """A callable that the model provides."""

    call: Callable[[Arguments], Value]


@dataclass(eq=False)
class Lazy:
    """A generator, iterator or coroutine: it does nothing until used, and can be used once."""

    produce: Callable[[], Value]
    rest: Value = MISSING
    # What a generator does on the way to each item, and after the last.
    stages: list[Callable[[], None]] = field(default_factory=list)

    def advance(self) -> None:
        if self.stages:
            self.stages.pop(0)()

    def peek(self) -> Value:
        if self.rest is MISSING:
            self.rest = []
            self.rest = self.produce()
        return self.rest

    def drain(self) -> Value:
        found = self.peek()
        while self.stages:
            self.advance()
        if isinstance(found, list):
            self.rest = []
        return found


@dataclass(eq=False)
class Managed:
    """A call of a `@contextmanager` function, not yet entered."""

    function: Function
    arguments: Arguments


_HOLDERS = (list, tuple, dict, set, Instance)


def record(name: str, fields: dict[str, Value]) -> Instance:
    """An object of the runner's, of which the model knows these fields."""
    return Instance(Class(name, [], dict(fields)), is_test_case=True)


def freeze(value: Value) -> Term:
    if isinstance(value, Term):
        return value
    return Term("const", value) if isinstance(value, SCALARS) else _freeze(value, {})


def _freeze(value: Value, done: dict[int, tuple[Value, Term]]) -> Term:
    """Each object once, however often it is shared. `done` keeps it alive, and so its id."""

    def inner(part: Value) -> Term:
        if isinstance(part, Term):
            return part
        if isinstance(part, SCALARS):
            return Term("const", part)
        if id(part) not in done:
            done[id(part)] = part, _freeze(part, done)
        return done[id(part)][1]

    done[id(value)] = value, _ITSELF
    if isinstance(value, list | tuple | set):
        items = ordered(value) if isinstance(value, set) else value
        return Term(type(value).__name__, None, *map(inner, items))
    if isinstance(value, dict):
        return Term(
            "dict", None, *(Term("pair", None, *map(inner, e)) for e in list(value.items()))
        )
    if isinstance(value, Lazy):
        return inner(value.drain())
    if isinstance(value, Class):
        return Term("name", value.name)
    if isinstance(value, Instance):
        fields = [] if value.is_test_case else list(value.fields.values())
        return Term("call", None, Term("local", value.kind.name), *map(inner, fields))
    if isinstance(value, Mark):
        return Term("call", None, Term("library", value.name), *map(inner, value.arguments.given))
    return Term("local", "function")


def contents_of(value: Value) -> object:
    """Equal for one object at two times only if nothing in it has changed."""
    if isinstance(value, Class | Module):
        names = value.members if isinstance(value, Class) else value.scope.names
        return [contents_of(v) if isinstance(v, _HOLDERS) else v for v in names.values()]
    if isinstance(value, Lazy):  # Looking would use it up.
        return object()
    return freeze(value) if isinstance(value, _HOLDERS) else None


def thaw(term: Term) -> Value:
    if term.op == "const":
        return term.value
    if term.size == MAX_NODES:
        return term
    if term.op in ("list", "tuple"):
        items = [thaw(part) for part in term.parts]
        return items if term.op == "list" else tuple(items)
    if term.op == "set":
        return {as_key(thaw(part)) for part in term.parts}
    if term.op == "dict":
        return {as_key(thaw(pair.parts[0])): thaw(pair.parts[1]) for pair in term.parts}
    return term


def as_key(value: Value) -> Value:
    """`value` in a form that a set or a dictionary can hold."""
    if isinstance(value, tuple) and all(isinstance(part, SCALARS) for part in value):
        return value
    return value if isinstance(value, SCALARS) else freeze(value)


def ordered(items: set[Value]) -> list[Value]:
    return sorted(items, key=repr)
