"""The meaning of statements. Where a condition is undecided, both ways are followed."""

from collections.abc import Callable
from contextlib import suppress

from ..code import NOTHING, Code
from ..facts import Fact, Relation
from ..model import TOO_LONG, Suppressor, SuppressorKind
from ..terms import Term, applied, library, negated
from . import operations
from .errors import ERROR_HANDLING
from .machine import Machine
from .members import attribute
from .state import Exit
from .values import (
    MISSING,
    Class,
    Function,
    Instance,
    Module,
    Scope,
    Value,
    as_key,
    freeze,
    passing,
)

_MAX_IDLE_TURNS = 30  # Of a `while` loop, without a new check.
_PAST_THE_BOUND = {"<": 0, "<=": 1, ">": 0, ">=": -1}


def assign(machine: Machine, target: Code, value: Value, scope: Scope, declare: bool) -> None:
    if target.op == "name":
        _assign_name(machine, target.value, value, scope, declare)
    elif target.op in ("tuple", "list"):
        for part, item in _unpack(machine, target.parts, value, scope):
            assign(machine, part, item, scope, declare)
    elif target.op == "dict":
        for pair in (part for part in target.parts if part.op == "pair"):
            member = attribute(machine, value, str(pair.parts[0].value), scope)
            assign(machine, pair.parts[1], member, scope, declare)
    elif target.op in ("attribute", "index"):
        owner = machine.run(target.parts[0], scope)
        key = target.value if target.op == "attribute" else machine.run(target.parts[1], scope)
        _store(machine, owner, key, value)


def _assign_name(machine: Machine, name: str, value: Value, scope: Scope, declare: bool) -> None:
    reaches_out = not declare and (name in scope.shared or scope.semantics.declares_variables)
    holder = (scope.holder(name) if reaches_out else None) or scope
    if machine.reads and holder.outer is None:
        machine.reads.note(holder.names, name)
    if name in holder.names and (holder is not scope or machine.repeating) and machine.is_uncertain:
        guards = [guard.condition for guard in machine.guards if guard.condition]
        if operations.is_known(value) and not declare:
            value = Term("changed", None, freeze(value), *guards)
    holder.names[name] = value


def _unpack(
    machine: Machine, targets: tuple[Code, ...], value: Value, scope: Scope
) -> list[tuple[Code, Value]]:
    value = machine.finish(value)
    items = operations.items_of(value)
    star = next((at for at, target in enumerate(targets) if target.op == "star"), None)
    if items is None or star is not None:
        whole = freeze(value) if items is None else items
        if star is None:
            if scope.semantics.has_tuples and isinstance(value, Term) and value.op == "call":
                size = Fact(Relation.EQUALS, applied("len", value), freeze(len(targets)))
                machine.record(size, incidental=True)
            return [(target, operations.index(whole, at)) for at, target in enumerate(targets)]
        after = len(targets) - star - 1
        rest = operations.index(whole, Term("slice", None, freeze(star), freeze(-after or None)))
        positions = [*range(star), *range(-after, 0)]
        others = zip(targets[:star] + targets[star + 1 :], positions, strict=True)
        return [
            (targets[star].parts[0], rest),
            *((t, operations.index(whole, at)) for t, at in others),
        ]
    return list(zip(targets, [*items, *[None] * len(targets)], strict=False))


def _store(machine: Machine, owner: Value, key: Value, value: Value) -> None:
    if machine.calls and isinstance(owner, dict | Instance) and operations.is_known(value):
        # The code under test may hold on to it, as it does to a fake clock.
        machine.setup = hash((machine.setup, freeze(key), freeze(value)))
    if machine.is_uncertain and isinstance(owner, list | dict):
        machine.gather(owner, key, value)
    elif isinstance(owner, dict):
        owner[as_key(key)] = value
    elif isinstance(owner, list):
        replacement = machine.finish(value)
        if isinstance(key, Term) and key.op == "slice" and isinstance(replacement, list):
            owner[:] = replacement
        elif isinstance(key, int) and -len(owner) <= key < len(owner):
            owner[key] = value
        else:
            machine.escape(owner, freeze(value))
    elif isinstance(owner, Instance) and isinstance(field := owner.kind.member(str(key)), Instance):
        if machine.call_special(field, "__set__", owner, value) is MISSING:
            owner.fields[str(key)] = value
    elif isinstance(owner, Instance):
        owner.fields[str(key)] = (
            Term("changed", None, freeze(value)) if machine.in_callback else value
        )
    elif isinstance(owner, Class):
        owner.members[str(key)] = value
    elif isinstance(owner, Module):
        owner.scope.names[str(key)] = value
    elif isinstance(owner, Function) and key == "__test__" and value is False:
        machine.program.not_tests.add(owner.definition)
    elif isinstance(owner, Term) and owner in machine.gathering:
        machine.gather(machine.gathering[owner], key, value)
    elif isinstance(owner, Term):
        machine.edited.add(owner)
        machine.did(Term("store", None, owner, freeze(key), freeze(value)))
        if isinstance(key, str):
            replace_member(machine, owner, key, value)


def replace_member(machine: Machine, owner: Term, name: str, value: Value) -> None:
    if owner == library("sys.modules"):
        machine.patch(f"{name}.*", machine.place)
    elif owner.calls("globals") and name.lower().startswith("test") and not machine.in_test:
        if (module := machine.program.module(machine.place.path)) is not None:
            module.scope.names[name] = value
    elif owner.observes or owner.calls("globals") or owner.op == "index":
        machine.patch(f"{owner.value}.{name}" if owner.op == "name" else name, machine.place)


def _assign(machine: Machine, code: Code, scope: Scope) -> Value:
    value = machine.run(code.parts[1], scope)
    machine.at(code, scope)
    assign(machine, code.parts[0], value, scope, code.op == "declare")
    return value


def _update(machine: Machine, code: Code, scope: Scope) -> None:
    old, given = (machine.run(part, scope) for part in code.parts)
    if isinstance(old, list) and code.value == "+=":
        machine.call(attribute(machine, old, "extend", scope), passing(given))
    else:
        assign(machine, code.parts[0], operations.binary(code.value[:-1], old, given), scope, False)


def _statement(machine: Machine, code: Code, scope: Scope) -> None:
    machine.statement_start = len(machine.checks)
    for part in code.parts:
        unused = Code("call", part.line, part.parts, True) if part.op == "call" else part
        result = machine.run(unused, scope)
        if part.op != "assign" and isinstance(result, Term):
            machine.at(part, scope)
            machine.program.discard(machine, result)


def _block(machine: Machine, code: Code, scope: Scope) -> Value:
    for part in code.parts:
        machine.run(part, scope)


def _sequence(machine: Machine, code: Code, scope: Scope) -> Value:
    result = None
    for part in code.parts:
        result = machine.run(part, scope)
    return result


def _assert(machine: Machine, code: Code, scope: Scope) -> None:
    value = machine.run(code.parts[0], scope)
    machine.at(code, scope)
    machine.require(value)


def _leave(machine: Machine, code: Code, scope: Scope) -> None:
    raise Exit(code.op, machine.run(code.parts[0], scope) if code.parts else None)


def _if(machine: Machine, code: Code, scope: Scope) -> Value:
    """Conditions alternate with their blocks; an odd one at the end is the `else`."""
    parts = code.parts
    while len(parts) > 1:
        condition = machine.truth(machine.run(parts[0], scope))
        if condition is True:
            return machine.run(parts[1], scope)
        if isinstance(condition, Term):
            machine.at(parts[0], scope)
            return fork(machine, condition, parts[1], Code("if", code.line, parts[2:]), scope)
        parts = parts[2:]
    return machine.run(parts[0], scope) if parts else None


def fork(machine: Machine, condition: Term, chosen: Code, other: Code, scope: Scope) -> Value:
    place, start = machine.place, dict(scope.names)
    first, first_exit = machine.branch(condition, lambda: machine.run(chosen, scope))
    after_first, scope.names = scope.names, start
    machine.frames[-1].place = place
    second, second_exit = machine.branch(negated(condition), lambda: machine.run(other, scope))
    if first_exit and second_exit:
        raise second_exit if second_exit.how != "raise" else first_exit
    if leaving := first_exit or second_exit:
        scope.names = scope.names if first_exit else after_first
        if leaving.how != "raise":
            staying = negated(condition) if first_exit else condition
            machine.guards.append(Suppressor(SuppressorKind.GUARD, staying, place))
        return second if first_exit else first
    for name, value in after_first.items():
        if (other_value := scope.names.get(name, MISSING)) is not value:
            scope.names[name] = operations.either(condition, value, other_value)
    return operations.either(condition, first, second)


def _turn(machine: Machine, body: tuple[Code, ...], scope: Scope) -> bool:
    """Follow a loop's body once. False after a `break`."""
    depth = len(machine.guards)
    try:
        machine.run(body[0], scope)
    except Exit as leaving:
        if leaving.how not in ("break", "continue"):
            raise
        if leaving.how == "break":
            return False
    finally:
        del machine.guards[depth:]
    _block(machine, Code("block", 0, body[1:]), scope)
    return True


def _each_turn(machine: Machine, item: Term, body: tuple[Code, ...], scope: Scope) -> bool:
    """Follow a loop's body once for all its items. False if it always leaves the loop."""
    first_check, frame, place = len(machine.checks), machine.frames[-1], machine.place
    first_stop = len(frame.stops)
    with machine.repeatedly():
        goes_on, _ = machine.branch(None, lambda: _turn(machine, body, scope))
    if item.op == "row":  # Rows after the one that ends the loop are not checked.
        only_first = [] if goes_on else [operations.binary("==", item, item.value.rows[0])]
        for condition in (*only_first, *map(negated, frame.stops[first_stop:])):
            machine.add_suppressor(first_check, Suppressor(SuppressorKind.GUARD, condition, place))
    return bool(goes_on)


def _for(machine: Machine, code: Code, scope: Scope) -> None:
    target, source, body, otherwise = code.parts
    items = machine.rows(machine.run(source, scope))
    if isinstance(items, Term):
        with machine.repeatedly():
            assign(machine, target, items, scope, True)
        _each_turn(machine, items, (body,), scope)
    else:
        for item in items:
            inner = scope.inner() if scope.semantics.declares_variables else scope
            assign(machine, target, item, inner, True)
            if not _turn(machine, (body,), inner):
                return
    if otherwise is not NOTHING:
        no_break = _only_break(machine, body, scope) or applied("exhausted", freeze(items))
        machine.branch(no_break, lambda: machine.run(otherwise, scope))


def _only_break(machine: Machine, body: Code, scope: Scope) -> Term | None:
    """For `if ready(): break` at the end of a loop, the condition under which its `else` runs."""
    last = body.parts[-1] if body.parts else body
    if last.op != "if" or [part.op for part in last.parts[1].parts] != ["break"]:
        return None
    condition = machine.truth(machine.run(last.parts[0], scope))
    return negated(condition) if isinstance(condition, Term) else None


def _counted(machine: Machine, code: Code, scope: Scope) -> range:
    """The values of `i` in `for (...; i < n; i++)`, or in a `while` that ends with `i += 1`."""
    test, step = code.parts[0], code.parts[-1]
    while step.op in ("block", "statement") and step.parts:
        step = step.parts[-1]
    if test.op != "binary" or test.value not in _PAST_THE_BOUND or step.op != "update":
        return range(0)
    (counter, bound), (stepped, size) = test.parts, step.parts
    if counter.op != "name" or stepped.value != counter.value or type(size.value) is not int:
        return range(0)
    stride = {"+=": size.value, "-=": -size.value}.get(step.value)
    start, stop = (machine.run(part, scope) for part in (counter, bound))
    if not stride or type(start) is not int or type(stop) is not int:
        return range(0)
    return range(start, stop + _PAST_THE_BOUND[test.value], stride)


def _count_through(machine: Machine, code: Code, numbers: range, row: Term, scope: Scope) -> None:
    counter = code.parts[0].parts[0]
    assign(machine, counter, row, scope, False)
    stepped = {
        operations.binary("+", row, numbers.step),
        operations.binary("-", row, -numbers.step),
    }
    goes_on = _each_turn(machine, row, code.parts[1:], scope)
    if goes_on and freeze(machine.run(counter, scope)) not in stepped:
        machine.downgrade_reason = TOO_LONG  # The body moves the counter too.
    assign(machine, counter, numbers[-1] + numbers.step, scope, False)


def _while(machine: Machine, code: Code, scope: Scope) -> None:
    numbers = _counted(machine, code, scope)
    is_long = numbers[min(operations.MAX_RANGE, machine.program.max_rows) :]
    if is_long and (row := machine.row_of(numbers)):
        _count_through(machine, code, numbers, row, scope)
        return
    endless, idle, seen = code.parts[0].op == "const", 0, set[Fact]()
    while idle < _MAX_IDLE_TURNS:
        condition = machine.truth(machine.run(code.parts[0], scope))
        if condition is False:
            return
        if endless or isinstance(condition, Term):
            break
        first_check, known = len(machine.checks), len(seen) + len(machine.gathering)
        if not _turn(machine, code.parts[1:], scope):
            return
        seen.update(check.fact for check in machine.checks[first_check:])
        idle = 0 if len(seen) + len(machine.gathering) > known else idle + 1
    with machine.repeatedly():
        machine.branch(None, lambda: _turn(machine, code.parts[1:], scope))


def _delete(machine: Machine, code: Code, scope: Scope) -> None:
    for target in code.parts[0].parts if code.parts[0].op == "tuple" else code.parts:
        if target.op == "name":
            scope.names.pop(target.value, None)
        elif target.parts:
            owner = machine.run(target.parts[0], scope)
            key = target.value if target.op == "attribute" else machine.run(target.parts[-1], scope)
            if isinstance(owner, Term):
                machine.did(Term("delete", None, owner, freeze(key)))
            with suppress(LookupError, TypeError):
                is_slice = isinstance(key, Term) and key.op == "slice"
                at: Value = slice(*(part.value for part in key.parts)) if is_slice else key
                del (owner.members if isinstance(owner, Class) else owner)[at]


def _import(machine: Machine, code: Code, scope: Scope) -> None:
    for local, imported in code.value:
        found = machine.program.imported(machine, imported, scope)
        if machine.reads:
            machine.reads.note({local: found}, local)
        if local != "*":
            scope.names[local] = found
        elif isinstance(found, Module):
            scope.names.update({n: v for n, v in found.scope.names.items() if n[0] != "_"})


STATEMENTS: dict[str, Callable[[Machine, Code, Scope], Value]] = {
    **ERROR_HANDLING,
    **dict.fromkeys(("return", "break", "continue"), _leave),
    "outer": lambda machine, code, scope: scope.shared.update(code.value),
    "field": lambda machine, code, scope: scope.names.setdefault("__fields__", []).append(
        code.value
    ),
    "assign": _assign,
    "declare": _assign,
    "update": _update,
    "statement": _statement,
    "block": _block,
    "sequence": _sequence,
    "assert": _assert,
    "if": _if,
    "for": _for,
    "while": _while,
    "delete": _delete,
    "import": _import,
}
