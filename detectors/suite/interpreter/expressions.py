"""The meaning of expressions."""

from collections.abc import Callable
from dataclasses import replace

from ..code import Code
from ..terms import Term, negated
from . import operations
from .machine import Machine
from .members import attribute
from .values import (
    MISSING,
    Arguments,
    Class,
    Function,
    Instance,
    Lazy,
    Mark,
    Native,
    Scope,
    Value,
    as_key,
    freeze,
    passing,
)

_SPREADING = frozenset({"star", "stars", "keyword"})
_ANY = "unittest.mock.ANY"
_SPECIAL_METHODS = {"==": "__eq__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}


def _name(machine: Machine, code: Code, scope: Scope) -> Value:
    holder = scope if code.value in scope.names else scope.holder(code.value)
    if holder is None:
        return machine.program.global_name(code.value, scope)
    if machine.reads and holder.outer is None:
        machine.reads.note(holder.names, code.value)
    value = holder.names[code.value]
    return machine.current(value) if machine.escaped else value


def _spread(machine: Machine, codes: tuple[Code, ...], scope: Scope) -> Arguments:
    found = Arguments([], {})
    for code in codes:
        if code.op not in _SPREADING:
            found.given.append(machine.run(code, scope))
            continue
        value = machine.run(code.parts[0], scope)
        if code.op == "keyword":
            found.named[code.value] = value
        elif code.op == "stars" and isinstance(value, dict):
            found.named.update({str(key): item for key, item in value.items()})
        else:
            items = machine.items(value)
            found.given.extend([items] if isinstance(items, Term) else items)
    return found


def _collection(machine: Machine, code: Code, scope: Scope) -> Value:
    items = _spread(machine, code.parts, scope).given
    if code.op == "set":
        return set(map(as_key, items))
    return items if code.op == "list" else tuple(items)


def _dict(machine: Machine, code: Code, scope: Scope) -> Value:
    found = {}
    for entry in code.parts:
        values = [machine.run(part, scope) for part in entry.parts]
        if entry.op == "pair":
            found[as_key(values[0])] = values[1]
        elif values:
            found.update(values[0] if isinstance(values[0], dict) else {freeze(values[0]): None})
    return found


def _call(machine: Machine, code: Code, scope: Scope) -> Value:
    callee = machine.run(code.parts[0], scope)
    if operations.is_library(callee, "super") and (method := machine.frames[-1].function):
        return _parent(method)
    arguments = _spread(machine, code.parts[1:], scope)
    machine.at(code, scope)
    result = machine.call(callee, arguments)
    if code.value and isinstance(result, Term) and result.op == "call" and result.parts[0].observes:
        # A call made only for its effect may well change a list in place.
        for value in arguments.given:
            if isinstance(value, list | dict | set):
                machine.escape(value, result)
    return result


def _parent(method: Function) -> Value:
    this = method.receiver
    if not isinstance(this, Instance):
        return Term("library", "super")
    owners = [
        c
        for c in this.kind.lineage
        if getattr(c.members.get(method.definition.name), "definition", None) is method.definition
    ]
    later = this.kind.lineage[this.kind.lineage.index(owners[0]) + 1 :] if owners else []

    def inherited(arguments: Arguments) -> Value:
        name = arguments.get(0)
        member = next((c.members[name] for c in later if name in c.members), None)
        return member.bound_to(this) if isinstance(member, Function) else MISSING

    kind = Class(this.kind.name, [], {"__getattr__": Native(inherited)})
    return Instance(kind, is_test_case=this.is_test_case)


def _index(machine: Machine, code: Code, scope: Scope) -> Value:
    target, key = (machine.run(part, scope) for part in code.parts)
    if scope.semantics.keys_are_members and isinstance(key, str):
        return attribute(machine, target, key, scope)
    if isinstance(target, Instance) and target.kind.member("__getitem__") is not MISSING:
        return machine.call_special(target, "__getitem__", key)
    return machine.current(operations.index(target, key))


def compare(machine: Machine, sign: str, left: Value, right: Value) -> Value:
    """A binary operator, through the special methods of classes that the suite defines."""
    if isinstance(left, Instance) or isinstance(right, Instance):
        if sign == "!=":
            return operations.negate(compare(machine, "==", left, right))
        attempts = [(left, _SPECIAL_METHODS.get(sign, ""), right)]
        attempts.append((right, {"==": "__eq__", "in": "__contains__"}.get(sign, ""), left))
        for owner, method, other in attempts:
            if isinstance(owner, Instance):
                found = machine.call_special(owner, method, other)
                if found is not MISSING:
                    return found
    if sign == "==" and (operations.is_library(left, _ANY) or operations.is_library(right, _ANY)):
        return True
    return operations.binary(sign, left, right)


def _binary(machine: Machine, code: Code, scope: Scope) -> Value:
    left, right = code.parts
    return compare(machine, code.value, machine.run(left, scope), machine.run(right, scope))


def _short_circuited(
    machine: Machine, part: Code, scope: Scope, word: str, earlier: list[Value]
) -> Value:
    """`ready && check()` is an `if`."""
    if part.op != "call" or not earlier or not isinstance(earlier[-1], Term):
        return machine.run(part, scope)
    condition = earlier[-1] if word == "and" else negated(earlier[-1])
    return machine.branch(condition, lambda: machine.run(part, scope))[0]


def _logic(machine: Machine, code: Code, scope: Scope) -> Value:
    values: list[Value] = []
    for part in code.parts:
        value = _short_circuited(machine, part, scope, code.value, values)
        found = machine.truth(value)
        values.append(found if isinstance(value, Instance) and found is not True else value)
        if found is (code.value == "or"):
            break
    return operations.logic(code.value, values)


def _unary(machine: Machine, code: Code, scope: Scope) -> Value:
    value = machine.run(code.parts[0], scope)
    if isinstance(value, int | float) and code.value in "+-":
        return -value if code.value == "-" else value
    return Term("unary", code.value, freeze(value))


def _format(machine: Machine, code: Code, scope: Scope) -> Value:
    return operations.joined([machine.run(part, scope) for part in code.parts])


def _comprehension(machine: Machine, code: Code, scope: Scope) -> Value:
    element, *clauses = code.parts
    found: list[Value] = []
    open_ends: list[Term] = []  # Conditions that could not be decided.
    inner = scope.inner()
    unknown = False

    def visit(position: int) -> None:
        nonlocal unknown
        if position == len(clauses):
            found.append(machine.run(element, inner))
        elif (clause := clauses[position]).op == "where":
            kept = machine.truth(machine.run(clause.parts[0], inner))
            open_ends.extend([kept] if isinstance(kept, Term) else [])
            if kept is not False:
                visit(position + 1)
        else:
            items = machine.rows(machine.run(clause.parts[-1], inner))
            unknown = unknown or isinstance(items, Term)
            for item in [items] if isinstance(items, Term) else items:
                machine.program.assign(machine, clause.parts[0], item, inner, True)
                visit(position + 1)

    def produce() -> Value:
        visit(0)
        if open_ends and not unknown:
            return Term("filtered", None, *open_ends)
        if unknown:
            return Term(
                "comprehension", code.value.replace("lazy", "list"), *map(freeze, found), *open_ends
            )
        if code.value == "dict":
            return {as_key(key): value for key, value in found}
        return set(map(as_key, found)) if code.value == "set" else found

    return Lazy(produce) if code.value == "lazy" else produce()


def _function(machine: Machine, code: Code, scope: Scope) -> Value:
    defaults = (
        machine.run(p.default, scope) if p.default else MISSING for p in code.value.parameters
    )
    closure = scope.outer if scope.is_class and scope.outer else scope
    return Function(code.value, closure, tuple(defaults))


def _class(machine: Machine, code: Code, scope: Scope) -> Value:
    bases = [machine.run(base, scope) for base in code.parts[1:]]
    body = scope.inner(is_class=True)
    machine.run(code.parts[0], body)
    plain = ("object", "abc.ABC")
    return Class(code.value, [b for b in bases if not operations.is_library(b, *plain)], body.names)


def _decorate(machine: Machine, code: Code, scope: Scope) -> Value:
    decorator, target = (machine.run(part, scope) for part in code.parts)
    machine.at(code, scope)
    if isinstance(decorator, Function | Native | Class | Instance):
        result = machine.call(decorator, passing(target))
        if isinstance(target, Function) and isinstance(result, Function) and result is not target:
            marks = tuple(dict.fromkeys([*target.marks, *result.marks]))
            same = result.definition is target.definition
            return replace(result, marks=marks, wraps=target.wraps or (None if same else target))
        return result if isinstance(result, Function | Class) else target
    if isinstance(decorator, Mark):
        return machine.decorate(replace(decorator, place=machine.place), target)
    term = freeze(decorator)
    if term.observes and len(machine.frames) > 1:
        return machine.call_unknown(term, passing(target))  # A route, a command, a handler.
    if term.observes and isinstance(target, Function):
        target = replace(target, is_wrapped=True)
    head = term.parts[0] if term.op == "call" else term
    name = head.value if head.op in ("name", "library") else head.label
    return machine.decorate(Mark(name, passing(*term.parts[1:]), machine.place), target)


def _yield(machine: Machine, code: Code, scope: Scope) -> Value:
    value = machine.run(code.parts[0], scope) if code.parts else None
    items = machine.items(value) if code.value else [value]
    for item in [items] if isinstance(items, Term) else items:
        machine.frames[-1].on_yield(item)


def _not(machine: Machine, code: Code, scope: Scope) -> Value:
    found = machine.truth(machine.run(code.parts[0], scope))
    return negated(found) if isinstance(found, Term) else not found


def _opaque(machine: Machine, code: Code, scope: Scope) -> Value:
    return Term(code.op, code.value, *(freeze(machine.run(part, scope)) for part in code.parts))


EXPRESSIONS: dict[str, Callable[[Machine, Code, Scope], Value]] = {
    **dict.fromkeys(("list", "tuple", "set"), _collection),
    **dict.fromkeys(("opaque", "slice", "star", "stars", "keyword", "each", "where"), _opaque),
    "const": lambda machine, code, scope: code.value,
    "pair": lambda machine, code, scope: [machine.run(part, scope) for part in code.parts],
    "await": lambda machine, code, scope: machine.finish(machine.run(code.parts[0], scope)),
    "attribute": lambda machine, code, scope: attribute(
        machine, machine.run(code.parts[0], scope), code.value, scope
    ),
    "name": _name,
    "dict": _dict,
    "call": _call,
    "index": _index,
    "binary": _binary,
    "logic": _logic,
    "not": _not,
    "unary": _unary,
    "format": _format,
    "comprehension": _comprehension,
    "function": _function,
    "class": _class,
    "decorate": _decorate,
    "yield": _yield,
}
