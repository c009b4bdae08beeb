"""Attributes, and the methods of lists, dictionaries and strings."""

from ..terms import Term, applied
from . import operations
from .machine import Machine
from .values import (
    MISSING,
    SCALARS,
    Arguments,
    Class,
    Function,
    Instance,
    Lazy,
    Mark,
    Module,
    Native,
    Scope,
    Value,
    as_key,
    freeze,
    passing,
)

_ADDERS = ("add", "append", "extend", "push", "update")
_MUTATORS = (
    *_ADDERS,
    "clear",
    "discard",
    "insert",
    "pop",
    "remove",
    "reverse",
    "setdefault",
    "sort",
)


def attribute(machine: Machine, target: Value, name: str, scope: Scope) -> Value:
    if (found := machine.program.member(machine, target, name, scope)) is not MISSING:
        return found
    if isinstance(target, dict) and scope.semantics.dicts_have_fields:
        return machine.current(machine.bound(target.get(name), target))
    if isinstance(target, Term):
        if target.op == "name":
            return machine.program.project_name(f"{target.value}.{name}")
        if target.op == "library":
            return machine.program.library_value(f"{target.value}.{name}", scope)
        return _of_unknown(machine, target, name)
    found = _member(machine, target, name)
    return Term("attribute", name, freeze(target)) if found is MISSING else machine.current(found)


def _of_unknown(machine: Machine, target: Term, name: str) -> Value:
    if name in _ADDERS and target in machine.gathering:
        return Native(lambda arguments: machine.gather(machine.gathering[target], *arguments.given))
    if name == "clear" and target in machine.gathering:
        return Native(lambda _: machine.becomes(machine.gathering[target], Term("list")))
    if name in _MUTATORS and name != "sort":
        machine.edited.add(target)
    if target.op == "error" and name in ("value", "exception"):
        return target
    if target.op == "error" and name == "message":
        return applied("str", target)
    if target.op == "error" and name == "match":
        return Native(
            lambda arguments: machine.require(search(arguments.get(0), applied("str", target)))
        )
    if name == "sort" and target.observes:
        return Native(lambda arguments: _sort(machine, target))
    return Term("attribute", machine.program.renames().get(name, name), target)


def _sort(machine: Machine, target: Term) -> Term:
    machine.becomes(target, applied("sorted", target))
    return applied("sorted", target)


def search(pattern: Value, text: Value) -> Term:
    return applied("re.search", freeze(pattern), freeze(text))


def _member(machine: Machine, target: Value, name: str) -> Value:
    if isinstance(target, Instance):
        if machine.reads and target.is_test_case:
            machine.reads.fields.add((target.kind.name, name))
        if name in target.fields:
            return target.fields[name]
        found = machine.bound(target.kind.member(name), target)
        return machine.call_special(target, "__getattr__", name) if found is MISSING else found
    if isinstance(target, Lazy) and name == "close":
        return Native(lambda _: None)
    if isinstance(target, Class) and name == "__name__":
        return target.name
    if isinstance(target, Class):
        member = target.member(name)
        if not isinstance(member, Function) and any(b.observes for b in target.foreign_bases):
            return MISSING  # A metaclass may have done anything to it.
        is_class_method = isinstance(member, Function) and member.mark("classmethod")
        return machine.bound(member, target) if is_class_method else member
    if isinstance(target, Module):
        return target.scope.names.get(name, MISSING)
    if isinstance(target, Function) and name == "__name__":
        return target.definition.name
    if isinstance(target, Mark) and target.name == "patch" and name == "start":
        return Native(lambda _: start_patch(machine, target))
    if isinstance(target, (*SCALARS, list, tuple, set, dict)):
        return Native(lambda arguments: _method(machine, target, name, arguments))
    return MISSING


def start_patch(machine: Machine, mark: Mark) -> Value:
    machine.patch(mark.arguments.get(0), mark.place, mark.arguments.get(1))
    return applied("unittest.mock.Mock", freeze(mark.arguments.given[0].rpartition(".")[2]))


def iterate(machine: Machine, target: Value, name: str, callback: Value) -> Value:
    """`name` is forEach, map, every, some or filter. The callback gets an item and its position."""
    items, position = machine.items(target), Term("opaque", "index")
    numbered = target if isinstance(items, Term) else list(enumerate(items))
    if isinstance(row := machine.rows(numbered), Term):
        position = position if numbered is target else operations.index(row, 0)
        items = row if numbered is target else operations.index(row, 1)
    if isinstance(items, Term):
        with machine.repeatedly():
            result = freeze(machine.call(callback, passing(items, position)))
        shown = (items, result) if name == "filter" else (result,)
        whole = Term("comprehension", "list", *shown)
        return (
            applied({"every": "all", "some": "any"}[name], whole)
            if name in ("every", "some")
            else whole
        )
    results = [machine.call(callback, passing(item, at)) for at, item in enumerate(items)]
    if name in ("every", "some"):
        return operations.logic("and" if name == "every" else "or", results)
    if name != "filter":
        return results
    kept = [machine.truth(result) for result in results]
    if undecided := [term for term in kept if isinstance(term, Term)]:
        return Term("filtered", None, *undecided)
    return [item for item, keep in zip(items, kept, strict=True) if keep]


def _method(machine: Machine, target: Value, name: str, arguments: Arguments) -> Value:
    found = operations.pure_method(target, name, arguments)
    if found is not MISSING:
        return found
    if name in ("slice", "splice") and isinstance(target, list | str):
        bounds = (freeze(arguments.get(at)) for at in range(2))
        return operations.index(target, Term("slice", None, *bounds))
    if name not in _MUTATORS or not isinstance(target, list | set | dict):
        return machine.call_unknown(Term("attribute", name, freeze(target)), arguments)
    given = [machine.finish(value) for value in arguments.given]
    found = MISSING if machine.is_uncertain else _mutate(target, name, given)
    if found is not MISSING:
        return target if name == "sort" else found
    if name in _ADDERS:
        machine.gather(target, *given)
    else:
        machine.escape(target, *map(freeze, given))
    return Term("attribute", name, machine.current(target))


def _mutate(target: Value, name: str, given: list[Value]) -> Value:
    name = {"push": "append"}.get(name, name)
    given = [as_key(value) for value in given] if name == "add" else given
    if len(target) > operations.MAX_SIZE:
        return MISSING
    try:
        return getattr(target, name)(*given)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        return MISSING
