"""The meaning of the ops that only Java has: names, members and objects."""

from collections.abc import Callable
from functools import partial, reduce

from ...suite.code import Code
from ...suite.interpreter import operations
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.state import Exit
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Function,
    Native,
    Scope,
    Value,
    freeze,
    passing,
)
from ...suite.model import SuppressorKind
from ...suite.terms import Term, library
from . import standard_library
from .assertions import fail
from .classes import JavaClass, JavaObject, class_scopes, term_of, value_in
from .names import find_type, imported_member, imports_of, member_term

_SKIPS = ("TestAbortedException", "AssumptionViolatedException", "SkipException")


def _import(machine: Machine, code: Code, scope: Scope) -> None:
    imports = imports_of(scope)
    for local, imported in code.value:
        if local == "*":
            imports.stars.append(imported.module)
        else:
            imports.names[local] = imported.qualified


def _class(machine: Machine, code: Code, scope: Scope) -> None:
    kind = JavaClass(machine.program, code.value, scope, find_type)
    scope.names[kind.name] = kind


def _name(machine: Machine, code: Code, scope: Scope) -> Value:
    name = code.value
    if (holder := scope.holder(name)) is not None:
        return value_in(machine, holder.names, name)
    if name in ("this", "super"):
        return next((inner.this for _, inner in class_scopes(scope)), None)
    is_type = "." in name or (name[0].isupper() and not name.isupper())
    found = MISSING if is_type else imported_member(machine, scope, name, is_method=False)
    return find_type(machine.program, scope, name) if found is MISSING else found


def _field(machine: Machine, code: Code, scope: Scope) -> Value:
    owner, name = machine.run(code.parts[0], scope), code.value
    if isinstance(owner, JavaClass):
        if name == "this":
            return next((s.this for kind, s in class_scopes(scope) if kind is owner), None)
        found = owner.static(machine, name)
        return member_term(machine.program, owner, name) if found is MISSING else found
    if isinstance(owner, JavaObject) and name in owner.fields:
        return machine.current(owner.fields[name])
    if name == "length":
        return operations.length(owner)
    return standard_library.member(machine, freeze(owner), name, scope)


def _method(machine: Machine, code: Code, scope: Scope) -> Value:
    name = code.value
    if not code.parts:
        for kind, inner in class_scopes(scope):
            actual = inner.this.java_class if inner.this else kind
            if method := actual.method(machine, name, inner.this):
                return method
        return imported_member(machine, scope, name, is_method=True)
    owner = machine.run(code.parts[0], scope)
    if (
        code.op == "java.reference"
        and name in ("add", "put")
        and isinstance(owner, list | set | dict)
    ):
        machine.gather(owner, Term("name", "argument 0"))  # As if it were a lambda, called back.
    if isinstance(owner, JavaClass):
        return owner.method(machine, name, None) or member_term(machine.program, owner, name)
    if isinstance(owner, JavaObject):
        kinds = [owner.java_class]
        if code.parts[0].value == "super":
            kinds = next(class_scopes(scope))[0].lineage[1:2]
        if method := next((kind.method(machine, name, owner) for kind in kinds), None):
            return method
        if name in owner.java_class.declaration.components:
            return Native(lambda _: owner.fields.get(name))
        if owner.is_test_case:
            return imported_member(machine, scope, name, is_method=True)
        owner = owner.base or freeze(owner)
    if isinstance(owner, Function | Native):
        return owner  # Whatever its interface calls its one method.
    return standard_library.method(machine, owner, name, scope)


def _new(machine: Machine, code: Code, scope: Scope) -> Value:
    written, anonymous = code.value
    if anonymous is not None:
        kind = JavaClass(machine.program, anonymous, scope, find_type)
        return Native(partial(_new_anonymous, machine, kind))
    found = find_type(machine.program, scope, written)
    if isinstance(found, Term):
        return found
    around = next((s for kind, s in class_scopes(scope) if found.outer in kind.lineage), None)
    return Native(lambda arguments: found.create(machine, arguments, around, is_test=False))


def _new_anonymous(machine: Machine, kind: JavaClass, arguments: Arguments) -> JavaObject:
    """It is made to be handed over, so its assertions count as those of a lambda would."""
    this = kind.create(machine, arguments, None, is_test=False)
    methods = (method for overloads in kind.declaration.methods.values() for method in overloads)
    if asserting := [kind.function(m, this) for m in methods if b"assert" in (m.node.text or b"")]:
        machine.call_unknown(library("new"), passing(*asserting))
    return this


def _constructor(machine: Machine, code: Code, scope: Scope) -> Native:
    kind, inner = next(class_scopes(scope))
    construct = kind.construct if code.value == "this" else kind.construct_base
    return Native(lambda arguments: inner.this and construct(machine, inner.this, arguments))


def _binary(machine: Machine, code: Code, scope: Scope) -> Value:
    values = [machine.run(part, scope) for part in code.parts]
    return reduce(partial(_operate, code.value), values)


def _operate(sign: str, left: Value, right: Value) -> Value:
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        return operations.joined([standard_library.as_text(value) for value in (left, right)])
    is_whole = sign == "/" and type(left) is type(right) is int and left >= 0
    return operations.binary("//" if is_whole else sign, left, right)


def _throw(machine: Machine, code: Code, scope: Scope) -> None:
    """A helper that guards its own files or processes asserts nothing of the project."""
    error = freeze(machine.run(code.parts[0], scope))
    machine.at(code, scope)
    if error.label in _SKIPS:
        machine.skip(SuppressorKind.SKIP, True, "", machine.place)
        return
    why = machine.guards[-1].condition if machine.guards and not machine.in_callback else None
    if error.label.startswith("Assertion") or (why and (why.observes or why.op == "caught")):
        fail(machine, passing())
    if why is None and machine.frames[-1].early_returns:
        raise Exit("return", MISSING)  # After a search, which a passing test does not exhaust.
    raise Exit("raise", error)


OPERATIONS: dict[str, Callable[[Machine, Code, Scope], Value]] = {
    "java.type": lambda machine, code, scope: term_of(
        find_type(machine.program, scope, code.value)
    ),
    "java.import": _import,
    "java.class": _class,
    "java.name": _name,
    "java.field": _field,
    "java.method": _method,
    "java.reference": _method,
    "java.new": _new,
    "java.constructor": _constructor,
    "java.binary": _binary,
    "java.throw": _throw,
}
