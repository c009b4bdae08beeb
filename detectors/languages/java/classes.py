"""The suite's own classes and objects while a test is followed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from tree_sitter import Node

from ...suite.code import Definition
from ...suite.interpreter.machine import Host, Machine
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Class,
    Function,
    Instance,
    Native,
    Scope,
    Value,
    passing,
)
from ...suite.terms import Term
from .declarations import CONSTRUCTOR, Field, Method, declaration_of
from .lowering import lower, type_name
from .mockito import Mock

_ZEROS = {**dict.fromkeys(("byte", "short", "int", "long", "float", "double"), 0), "boolean": False}
_FITTING = {
    str: ("String", "CharSequence", "char"),
    bool: ("boolean", "Boolean"),
    int: ("int", "long", "Integer", "Long"),
    float: ("double", "float", "Double"),
    list: ("List", "Collection", "Iterable", "Stream"),
}

FindType = Callable[[Host, Scope, str], "JavaClass | Term"]


@dataclass(eq=False)
class Deferred:
    """A static field that no code has read yet. Most tests need few of a class's tables."""

    evaluate: Callable[[], Value]


@dataclass(eq=False)
class ClassScope(Scope):
    """Around the body of a method. The fields are in the scopes just outside it."""

    kind: JavaClass | None = None
    this: JavaObject | None = None


@dataclass(eq=False, kw_only=True)
class JavaObject(Instance):
    java_class: JavaClass
    around: ClassScope | None = None  # Of an inner class: the object that it belongs to.
    base: Term | None = None  # The same object, as one of a superclass outside the suite.


class JavaClass:
    def __init__(
        self, host: Host, node: Node, scope: Scope, find: FindType, outer: JavaClass | None = None
    ) -> None:
        self.host, self.outer, self._scope, self._find = host, outer, scope, find
        self.declaration = declaration_of(node)
        self.path = scope.path
        self.name: str = f"{outer.name}.{self.declaration.name}" if outer else self.declaration.name
        self.statics: dict[str, Value] = {}
        self._machine: Machine | None = None

    @property
    def scope(self) -> Scope:
        """Around its declaration."""
        return self.outer.static_scope if self.outer else self._scope

    @cached_property
    def term(self) -> Term:
        return self.host.project_name(self.name)

    @cached_property
    def nested(self) -> dict[str, JavaClass]:
        nodes = self.declaration.nested
        kinds = (JavaClass(self.host, node, self._scope, self._find, self) for node in nodes)
        return {kind.declaration.name: kind for kind in kinds}

    @cached_property
    def bases(self) -> list[JavaClass | Term]:
        self.bases = []  # In case it inherits from itself.
        return [self._find(self.host, self.scope, name) for name in self.declaration.supertypes]

    @cached_property
    def lineage(self) -> list[JavaClass]:
        self.lineage = [self]
        own = (base for base in self.bases if isinstance(base, JavaClass))
        return list(dict.fromkeys([self, *(kind for base in own for kind in base.lineage)]))

    @property
    def foreign_bases(self) -> list[Term]:
        return [base for kind in self.lineage for base in kind.bases if isinstance(base, Term)]

    @cached_property
    def static_scope(self) -> ClassScope:
        return self.scope_for(None)

    def scope_for(self, this: JavaObject | None) -> ClassScope:
        around = this and this.around
        is_inner = around and around.kind and self.outer in around.kind.lineage
        outer = around if around and is_inner else self.scope
        layers = [kind.statics for kind in reversed(self.lineage)] + ([this.fields] if this else [])
        for names in layers:
            outer = Scope(self.path, outer.semantics, outer.operations, outer, names)
        return ClassScope(self.path, outer.semantics, outer.operations, outer, kind=self, this=this)

    def type_named(self, name: str) -> JavaClass | Term:
        return self._find(self.host, self.static_scope, name)

    def inner(self, name: str) -> JavaClass | None:
        return next((kind.nested[name] for kind in self.lineage if name in kind.nested), None)

    def initialise(self, machine: Machine) -> None:
        """Each test starts from fresh static fields, whichever tests were followed before it."""
        if self._machine is machine:
            return
        self._machine = machine
        self.statics.clear()
        for kind in (*self.lineage[1:], *filter(None, [self.outer])):
            kind.initialise(machine)
        for name, field in self.declaration.fields.items():
            if field.is_static:
                self.statics[name] = Deferred(partial(self._initial, machine, field, None))
        self._run_blocks(machine, "static_initializer", self.static_scope)

    def static(self, machine: Machine, name: str) -> Value:
        """A static field or a nested class; else MISSING."""
        self.initialise(machine)
        holder = next((kind.statics for kind in self.lineage if name in kind.statics), None)
        return value_in(machine, holder, name) if holder else self.inner(name) or MISSING

    def methods(self, name: str) -> Iterator[tuple[JavaClass, Method]]:
        """Those with a body, each overriding one before what it overrides."""
        for kind in self.lineage:
            for method in kind.declaration.methods.get(name, ()):
                if method.node.child_by_field_name("body"):
                    yield kind, method

    def method(self, machine: Machine, name: str, this: JavaObject | None) -> Native | None:
        overloads = list(self.methods(name))
        return Native(partial(_call, machine, overloads, this)) if overloads else None

    def function(self, method: Method, this: JavaObject | None) -> Function:
        definition = method.definition
        return Function(definition, self.scope_for(this), (MISSING,) * len(definition.parameters))

    def create(
        self, machine: Machine, arguments: Arguments, around: ClassScope | None, *, is_test: bool
    ) -> JavaObject:
        self.initialise(machine)
        kind = Class(self.declaration.name, [], {})
        this = JavaObject(kind, is_test_case=is_test, java_class=self, around=around)
        this.fields.update(zip(self.declaration.components, arguments.given, strict=False))
        for owner in reversed(self.lineage):
            for name, field in owner.declaration.fields.items():
                if not field.is_static:
                    this.fields[name] = owner._initial(machine, field, this)
            owner._run_blocks(machine, "block", owner.scope_for(this))
        self.construct(machine, this, arguments)
        return this

    def construct(self, machine: Machine, this: JavaObject, arguments: Arguments) -> None:
        own = [(self, method) for method in self.declaration.methods.get(CONSTRUCTOR, ())]
        if not own:
            self.construct_base(machine, this, arguments)
            return
        if not _overload(machine, own, arguments)[1].calls_other_constructor:
            self.construct_base(machine, this, passing())
        _call(machine, own, this, arguments)

    def construct_base(self, machine: Machine, this: JavaObject, arguments: Arguments) -> None:
        base = next(iter(self.bases), None)
        if isinstance(base, JavaClass):
            base.construct(machine, this, arguments)
        elif base is not None and not this.is_test_case:
            this.base = machine.call_unknown(base, arguments)

    def injected(self, written: str, *, is_mock: bool = False) -> Term:
        """An object of that type which a framework supplies."""
        kind = self.type_named(written)
        return (Mock if is_mock else Term)("call", None, term_of(kind))

    def _initial(self, machine: Machine, field: Field, this: JavaObject | None) -> Value:
        if field.value is not None:
            return machine.run(field.code, self.scope_for(this))
        written = type_name(field.node.child_by_field_name("type"))
        if not field.annotations or (this and not this.is_test_case):
            return _ZEROS.get(written)
        is_mock = any(a.name.startswith(("Mock", "Spy")) for a in field.annotations)
        return self.injected(written, is_mock=is_mock)

    def _run_blocks(self, machine: Machine, node_type: str, scope: Scope) -> None:
        for block in self.declaration.blocks:
            if block.type == node_type:
                machine.branch(None, partial(machine.run, lower(block), scope.inner()))


def term_of(kind: JavaClass | Term) -> Term:
    return kind.term if isinstance(kind, JavaClass) else kind


def value_in(machine: Machine, names: dict[str, Value], name: str) -> Value:
    if isinstance(deferred := names[name], Deferred):
        names[name] = None
        names[name] = deferred.evaluate()
    return machine.current(names[name])


def class_scopes(scope: Scope | None) -> Iterator[tuple[JavaClass, ClassScope]]:
    """Innermost first."""
    while scope is not None:
        if isinstance(scope, ClassScope) and scope.kind:
            yield scope.kind, scope
        scope = scope.outer


def _call(
    machine: Machine,
    overloads: list[tuple[JavaClass, Method]],
    this: JavaObject | None,
    arguments: Arguments,
) -> Value:
    kind, method = _overload(machine, overloads, arguments)
    kind.initialise(machine)
    given = arguments.given
    is_open = machine.is_uncertain and all(isinstance(value, Term) for value in given)
    if is_open and method.definition in _running(machine):
        return Term("call", None, Term("local", method.name), *given)  # It would never end.
    is_spread = method.is_variadic and len(given) == len(method.parameter_types)
    if is_spread and isinstance(given[-1], list):
        given = [*given[:-1], *given[-1]]
    return machine.call(kind.function(method, this), passing(*given))


def _running(machine: Machine) -> set[Definition]:
    return {frame.function.definition for frame in machine.frames if frame.function}


def _overload(
    machine: Machine, overloads: list[tuple[JavaClass, Method]], arguments: Arguments
) -> tuple[JavaClass, Method]:
    """Most types are unknown here, but one overload often passes the call on to another."""
    if len(overloads) == 1:
        return overloads[0]
    given = arguments.given
    running = _running(machine)

    def fit(overload: tuple[JavaClass, Method]) -> tuple[int, ...]:
        method = overload[1]
        types = method.parameter_types
        takes = len(given) >= len(types) - 1 if method.is_variadic else len(given) == len(types)
        fitting = sum(map(_fits, given, types))
        return takes, method.definition not in running, fitting, not method.is_variadic

    return max(overloads, key=fit)


def _fits(value: Value, written: str) -> bool:
    if isinstance(value, Term):
        return value.label == written
    is_array = isinstance(value, list) and written.endswith("]")
    return is_array or written in _FITTING.get(type(value), ())
