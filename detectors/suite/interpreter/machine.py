"""Calls: into the suite's own functions and classes, and into code that stays unknown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, Protocol, TypeVar

from redhand.analysis.protocol import Change
from redhand.model import Tree

from ..code import Code, Definition
from ..model import Behaviour, Place
from ..terms import Term, negated
from . import operations, tables
from .state import Exit, Frame, OutOfSteps, State
from .values import (
    MISSING,
    SCALARS,
    Arguments,
    Class,
    Function,
    Instance,
    Lazy,
    Managed,
    Mark,
    Module,
    Native,
    Patch,
    Scope,
    Value,
    freeze,
    passing,
)

T = TypeVar("T")
Operation = Callable[["Machine", Code, Scope], Value]

TEST_STEPS = 20_000
MODULE_NAME = "tests"  # What `__name__` is taken to be.
_MAX_UNDECIDED_RECURSION = 6
_NEVER_CALL_BACK = (
    "functools.",
    "inspect.",
    "atexit.",
    "typing.",
    "weakref.",
    "pytest.",
    "collections.defaultdict",
    "dir",
    "vars",
)
_MAY_CHECK = re.compile(rb"(?i)assert|expect|require|verify|check|fail|raise|throw|panic|\bt\.")
_INERT = frozenset({Term, bool, *SCALARS})
_DECIDING = ("__eq__", "__bool__", "__contains__", "__iter__")
_DETACHED = ("threading.Thread", "threading.Timer", "multiprocessing.Process")


class Host(Protocol):
    """The files of one tree, as a machine and a pack see them. `Program` is the one there is."""

    change: Change
    tree: Tree
    max_rows: int  # Of a table that is followed row by row.
    renames: Callable[[], Mapping[str, str]]  # Of the project's definitions, by the change.
    patched_for_all: dict[str, Patch]
    not_tests: set[Definition]
    on_import: dict[str, Behaviour]  # What a module checks as it is imported.

    @property
    def older(self) -> Host | None:
        """The tree before the change, if this is the one after it."""

    def shared(self, build: Callable[[Host], T]) -> T:
        """`build(self)`, computed once for this tree."""

    def module(self, path: str) -> Module | None:
        """A file, loaded once. None if it is absent or unreadable."""

    def scope_of(self, path: str) -> Scope:
        """An empty scope in that file."""

    def files_in(self, folder: str) -> list[str]:
        """The paths directly in a folder, sorted."""

    def siblings(self, path: str) -> list[str]:
        """The other files whose names `path` sees with no import."""

    def helper(self, scope: Scope, name: str) -> Module | None:
        """The module that `scope` imports as `name`, if it belongs to the suite."""

    def import_helper(self, machine: Machine, scope: Scope, name: str) -> Module | None:
        """The same, and what loading it did now holds in `machine`."""

    def project_name(self, name: str) -> Term:
        """The term for a dotted name of the project's, as the change leaves it named."""

    def steps_for(self, path: str) -> int:
        """To load a file or to follow one of its tests. Code without a loop never needs more."""

    def follow(self, place: Place, runs: Iterable[Callable[[Machine], None]]) -> Behaviour:
        """One test, with a run for each set of its parameters."""

    def assign(
        self, machine: Machine, target: Code, value: Value, scope: Scope, declare: bool
    ) -> None: ...

    def discard(self, machine: Machine, result: Term) -> None:
        """A statement worked `result` out and did nothing with it."""

    # Each of these asks the `Tests` of the file's language.

    def imported(self, machine: Machine, imported: Any, scope: Scope) -> Value: ...

    def global_name(self, name: str, scope: Scope) -> Value: ...

    def library_value(self, name: str, scope: Scope) -> Value: ...

    def member(self, machine: Machine, target: Value, name: str, scope: Scope) -> Value: ...

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value: ...


class Machine(State):
    def __init__(self, program: Host, place: Place, steps: int) -> None:
        super().__init__(place)
        self.program, self.steps = program, steps
        self.called_back: set[Definition] = set()
        self.tables_seen = 0

    def run(self, code: Code, scope: Scope) -> Value:
        self.steps -= 1
        if self.steps < 0:
            raise OutOfSteps
        return scope.operations[code.op](self, code, scope)

    def truth(self, value: Value) -> bool | Term:
        if isinstance(value, Instance):
            found = self.call_special(value, "__bool__")
            value = True if found is MISSING else found
        return super().truth(value)

    def items(self, value: Value) -> list[Value] | Term:
        found = self.call_special(value, "__iter__") if isinstance(value, Instance) else MISSING
        return super().items(value if found is MISSING else found)

    def rows(self, value: Value) -> list[Value] | Term:
        """The same for a loop that may be followed just once: a long one, or any in an outline."""
        items = operations.range_of(value) or self.items(value)
        if isinstance(items, Term):
            inner = tables.inner_rows(value) if isinstance(value, Term) else []
            return self.row_of(inner) or items
        if isinstance(items, range) or len(items) > self.program.max_rows:
            return self.row_of(items) or list(items)
        return items

    def row_of(self, rows: Sequence[Value]) -> Term | None:
        self.tables_seen += 1
        self.steps -= 0 if isinstance(rows, range) else len(rows) // 20
        return tables.row_of(rows, self.tables_seen)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if isinstance(callee, Term):
            return self._call_term(callee, arguments)
        if isinstance(callee, Function):
            return self._call_function(callee, arguments)
        if isinstance(callee, Native):
            return callee.call(arguments)
        if isinstance(callee, Class):
            return self._construct(callee, arguments)
        if isinstance(callee, Mark):
            return self.decorate(callee, arguments.get(0))
        if isinstance(callee, Instance) and callee.kind.member("__call__") is not MISSING:
            return self.call(self.bound(callee.kind.member("__call__"), callee), arguments)
        return self._call_term(freeze(callee), arguments)

    def _call_term(self, term: Term, arguments: Arguments) -> Value:
        if term.op == "either" and term.parts[1].op == term.parts[2].op == "library":
            condition, chosen, other = term.parts  # `ready ? test : test.skip`
            self.branch(condition, lambda: self.call(chosen, arguments))
            return self.branch(negated(condition), lambda: self.call(other, arguments))[0]
        found = self.program.call_library(self, term, arguments)
        return self.call_unknown(term, arguments) if found is MISSING else found

    def call_unknown(self, callee: Term, arguments: Arguments) -> Term:
        """Whatever is handed to such a function may be called, consumed or filled."""
        # Most arguments are terms and scalars, to which nothing can be done.
        values = [v for v in (*arguments.given, *arguments.named.values()) if type(v) not in _INERT]
        first_check, place = len(self.checks), self.place
        if values and (callee.op != "library" or not callee.value.startswith(_NEVER_CALL_BACK)):
            self._call_back(_handed_over(values))
        if callee.op == "library" and callee.value in _DETACHED:
            self.swallow(first_check, place, callee)
        term = operations.call_term(callee, arguments)
        if callee.observes or (callee.has_rows and callee.op in ("row", "index")):
            self.calls.append(term)
            if self.patches or self.patched_calls:
                self.patched_calls[term] = dict(self.patches)
            for value in values:
                is_empty = isinstance(value, list | dict | set) and not value
                if is_empty or (isinstance(value, Instance) and not value.is_test_case):
                    self.escape(value, term)
        return Term.like(term)  # Sorting one result leaves that of another call as it was.

    def _call_back(self, functions: Iterable[Function]) -> None:
        for function in functions:
            if function.definition in self.called_back and function.receiver is not MISSING:
                continue
            self.called_back.add(function.definition)
            self.setup = hash((self.setup, function.definition.node.text))
            given = [Term("name", f"argument {n}") for n, _ in enumerate(function.defaults)]
            state = self.in_callback, self.setup, self.guards, self.expected_errors
            self.in_callback, self.guards, self.expected_errors = True, [], []
            try:
                with suppress(Exit), self.repeatedly():
                    self.complete(function, *given)
            finally:
                self.in_callback, self.setup, self.guards, self.expected_errors = state

    def finish(self, value: Value) -> Value:
        return value.drain() if isinstance(value, Lazy) else value

    def complete(self, function: Value, *given: Value) -> Value:
        return self.finish(self.call(function, passing(*given)))

    def call_special(self, instance: Instance, name: str, *given: Value) -> Value:
        method = instance.kind.member(name)
        return (
            MISSING
            if method is MISSING
            else self.call(self.bound(method, instance), passing(*given))
        )

    def bound(self, member: Value, receiver: Value) -> Value:
        if not isinstance(member, Function) or member.mark("staticmethod"):
            return member
        method = member.bound_to(receiver)
        is_property = member.mark("property", "functools.cached_property")
        return self.call(method, passing()) if is_property else method

    def decorate(self, mark: Mark, target: Value) -> Value:
        if isinstance(target, Function):
            return replace(target, marks=(*target.marks, mark))
        if isinstance(target, Class):
            target.marks = (*target.marks, mark)
        return target

    def _construct(self, kind: Class, arguments: Arguments) -> Value:
        compares = any(kind.member(name) is not MISSING for name in _DECIDING)
        if any(b.observes or not (compares or b.label == "NamedTuple") for b in kind.foreign_bases):
            self._call_back(_handed_over([kind]))
            return self.call_unknown(freeze(kind), arguments)
        instance = Instance(kind)
        for name in ("__init__", "constructor"):
            if isinstance(start := kind.member(name), Function):
                self.call(self.bound(start, instance), arguments)
                return instance
        declared = [
            name for c in reversed(kind.lineage) for name in c.members.get("__fields__", ())
        ]
        instance.fields = dict(zip(declared, arguments.given, strict=False)) | arguments.named
        self.call_special(instance, "__post_init__")
        return instance

    def _call_function(self, function: Function, arguments: Arguments) -> Value:
        name = function.definition.name
        if name in self.patches and self.patches[name].suppressor.detail in _in_own_module(name):
            return None  # The test has replaced its own helper.
        if function.mark("contextlib.contextmanager", "contextlib.asynccontextmanager"):
            return Managed(function, arguments)
        if function.is_wrapped and not function.definition.name.startswith("test"):
            # The project's decorator decides how often it runs and what comes of it.
            with self.repeatedly():
                self.branch(None, lambda: self.enter(function, arguments))
            return self.call_unknown(Term("name", function.definition.name), arguments)
        if function.definition.is_generator:
            return self._generator(function, arguments)
        if function.definition.is_async:
            return Lazy(lambda: self.enter(function, arguments))
        return self.enter(function, arguments)

    def _generator(self, function: Function, arguments: Arguments) -> Lazy:
        """It is followed in one go, but its checks count only as far as it is consumed."""

        def produce() -> Value:
            found: list[Value] = []
            marks = [len(self.checks)]

            def on_yield(value: Value) -> None:
                found.append(value)
                marks.append(len(self.checks))

            self.enter(function, arguments, on_yield)
            for start, end in pairwise([*marks, len(self.checks)]):
                lazy.stages.append(partial(self.checks.extend, self.checks[start:end]))
            del self.checks[marks[0] :]
            return found

        lazy = Lazy(produce)
        return lazy

    def enter(
        self,
        function: Function,
        arguments: Arguments,
        on_yield: Callable[[Value], None] = lambda value: None,
    ) -> Value:
        if self.is_uncertain and self._is_endless(function, arguments):
            return operations.call_term(Term("local", function.definition.name), arguments)
        scope = self.bind(function, arguments)
        return self.resume(function, function.definition.body, scope, on_yield, arguments)

    def _is_endless(self, function: Function, arguments: Arguments) -> bool:
        """Where only the code under test can end a recursion, a further turn shows nothing new."""
        own = function.definition
        running = [f for f in self.frames if f.function and f.function.definition is own]
        if not running or (outer := running[-1].arguments) is None:
            return False
        if len(running) == 1 and _MAY_CHECK.search(own.node.text or b""):
            return False  # One turn shows that the parts of a result are checked too.
        (size, numbers), (outer_size, outer_numbers) = map(_known_part, (arguments, outer))
        descends = size < outer_size or numbers != outer_numbers
        return not descends or len(running) > _MAX_UNDECIDED_RECURSION

    def resume(
        self,
        function: Function,
        body: Code,
        scope: Scope,
        on_yield: Callable[[Value], None],
        arguments: Arguments | None = None,
    ) -> Value:
        frame = Frame(Place(scope.path, body.line), function, arguments, on_yield=on_yield)
        depth, result = len(self.guards), None
        self.frames.append(frame)
        try:
            self.run(body, scope)
        except Exit as leaving:
            if leaving.how == "raise":
                raise
            result = leaving.value
        finally:
            self.frames.pop()
            del self.guards[depth:]
        for condition, value in reversed(frame.early_returns):
            result = operations.either(condition, value, result)
        return result

    def bind(self, function: Function, arguments: Arguments) -> Scope:
        scope = function.scope.inner()
        given, named = list(arguments.given), dict(arguments.named)
        if function.receiver is not MISSING:
            if scope.semantics.receiver:
                scope.names[scope.semantics.receiver] = function.receiver
            else:
                given.insert(0, function.receiver)
        for parameter, default in zip(
            function.definition.parameters, function.defaults, strict=True
        ):
            if parameter.stars == 2:
                value: Value = named
            elif parameter.stars:
                value, given = tuple(given) if scope.semantics.has_tuples else given, []
            else:
                value = given.pop(0) if given else named.pop(parameter.name, default)
            if value is MISSING:
                value = None if scope.semantics.missing_is_none else Term("name", parameter.name)
            self.program.assign(self, parameter.target, value, scope, True)
        return scope


def _known_part(arguments: Arguments) -> tuple[int, list[Value]]:
    """What a recursion can work through: the size of the collections, and the numbers."""
    values = (*arguments.given, *arguments.named.values())
    sizes = (freeze(v).size for v in values if isinstance(v, list | tuple | dict | set | Instance))
    return sum(sizes), [value for value in values if type(value) is int]


def _in_own_module(name: str) -> tuple[str, ...]:
    """As the target of a patch through `globals()`, `sys.modules` or `__name__`."""
    return name, f".{name}", f"{MODULE_NAME}.{name}"


def _handed_over(values: Iterable[Value]) -> Iterator[Function]:
    """The functions that unknown code can get at, with the methods of a test's own classes."""
    for value in values:
        if isinstance(value, Function):
            yield value
        elif isinstance(value, list | tuple | dict):
            items = value.values() if isinstance(value, dict) else value
            yield from (item for item in items if isinstance(item, Function))
        elif isinstance(value, Class) or (isinstance(value, Instance) and not value.is_test_case):
            kind = value if isinstance(value, Class) else value.kind
            for member in list(kind.members.values()):
                if isinstance(member, Function) and member.scope.outer is not None:
                    yield member.bound_to(Term("name", kind.name))
