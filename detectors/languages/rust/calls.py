"""What the standard library's methods and functions mean to a test."""

import re
from collections.abc import Callable

from ...suite.facts import Fact, Relation
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import (
    chain_subject,
    compares,
    contains,
    continue_chain,
    is_empty,
    is_none,
    opposite,
    start_chain,
)
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.members import attribute, iterate
from ...suite.interpreter.state import Exit
from ...suite.interpreter.values import MISSING, Arguments, Function, Scope, Value, freeze, passing
from ...suite.terms import Snapshot, Term, applied, const, library
from .chains import LINKS
from .patterns import ERR, equal, error_of, is_err

UNWRAPS = ("unwrap", "expect")
# These change a value's type, and nothing that an assertion sees.
_CONVERSIONS = frozenset(
    {"clone", "cloned", "copied", "into", "borrow", "borrow_mut", "deref", "collect", "by_ref"}
    | {"iter", "iter_mut", "into_iter", "into_owned", "to_owned", "to_string", "to_vec"}
    | {"as_str", "as_ref", "as_mut", "as_slice", "as_deref", "as_path", "to_path_buf", "as_bytes"}
    | {"to_string_lossy", "context", "with_context", "lock", "try_into"}
)
_CONSTRUCTORS = frozenset(
    {"Some", "Ok", "Box.new", "Rc.new", "Arc.new", "Mutex.new", "RefCell.new", "Vec.from"}
    | {"String.from", "String.from_utf8", "String.from_utf8_lossy", "str.from_utf8"}
    | {"Path.new", "PathBuf.from", "AssertUnwindSafe", "hint.black_box"}
)
_ITERATORS = {"for_each": "forEach", "try_for_each": "forEach", "all": "every", "any": "some"}
_ITERATORS |= {"map": "map", "filter": "filter"}
_ADAPTERS = {"enumerate": "enumerate", "rev": "reversed", "zip": "zip", "sum": "sum"}
_PYTHON_NAMES = {
    "starts_with": "startswith",
    "ends_with": "endswith",
    "to_lowercase": "lower",
    "to_uppercase": "upper",
    "trim": "strip",
    "sort_unstable": "sort",
}
_CATCHING = ("panic.catch_unwind", "thread.spawn", "tokio.spawn", "task.spawn")
_PURE: dict[str, Callable[..., Value]] = {
    "contains": contains,
    "contains_key": contains,
    "len": operations.length,
    "count": operations.length,
    "is_empty": is_empty,
    "is_none": is_none,
    "is_some": opposite(is_none),
    "is_err": is_err,
    "is_ok": opposite(is_err),
    "err": error_of,
    "ne": compares("!="),
    "abs": lambda value: abs(value) if isinstance(value, float) else applied("abs", freeze(value)),
}
_SLICES: dict[str, Callable[[int], slice]] = {
    "take": slice,
    "skip": lambda count: slice(count, None),
    "step_by": lambda step: slice(None, None, step or 1),
}
_TESTED = {"is_some_and": _PURE["is_some"], "is_ok_and": _PURE["is_ok"], "is_err_and": is_err}


def call_method(
    machine: Machine, scope: Scope, target: Value, name: str, given: list[Value]
) -> Value:
    if (holder := scope.holder(f".{name}")) is not None:
        machine.call(holder.names[f".{name}"], passing(target, *given))
    elif (found := _known_method(machine, target, name, given)) is not MISSING:
        return found
    name = _PYTHON_NAMES.get(name, name)
    owner = target if isinstance(target, list | str) else freeze(target)
    if isinstance(owner, Term) and owner.op in ("name", "library"):  # No part of its path.
        return machine.call_unknown(Term("attribute", name, owner), passing(*given))
    return machine.call(attribute(machine, owner, name, scope), passing(*given))


def _known_method(machine: Machine, target: Value, name: str, given: list[Value]) -> Value:
    first = given[0] if given else None
    if name in _CONVERSIONS or (name == "join" and not given):
        return target
    if name in UNWRAPS or (name == "unwrap_or_else" and _only_panics(first)):
        return _unwrap(machine, target)
    if name in ("unwrap_err", "expect_err"):
        machine.require(is_err(target))
        return error_of(target)
    if name in _PURE and len(given) == name.startswith(("contains", "ne")):
        return _PURE[name](target, *given)
    if name == "assert" and not given:
        return start_chain(machine, passing(target))
    if name in LINKS and isinstance(target, Term) and chain_subject(target):
        return continue_chain(machine, Term("attribute", name, target), passing(*given), LINKS)
    if isinstance(target, Snapshot) and name.startswith("assert_"):  # Of expect-test.
        return machine.require(equal(machine, first, target))
    if name == "eq" and given:
        return equal(machine, target, first)
    if name in _TESTED and given:
        inner = error_of(target) if name == "is_err_and" else target
        return operations.logic("and", [_TESTED[name](target), machine.complete(first, inner)])
    if name in _ITERATORS and isinstance(first, Function):
        return iterate(machine, target, _ITERATORS[name], first)
    if name in _SLICES and isinstance(target, list) and isinstance(first, int):
        return target[_SLICES[name](first)]
    if name in ("first", "last") and isinstance(target, list):
        return target[-(name == "last")] if target else None
    if name in _ADAPTERS and isinstance(target, list):
        return machine.finish(machine.call(library(_ADAPTERS[name]), passing(target, *given)))
    return MISSING


def _only_panics(closure: Value) -> bool:
    text = closure.definition.node.text if isinstance(closure, Function) else None
    return re.match(rb"\|[^|]*\|[\s{]*panic!", text or b"") is not None


def succeeds(call: Term) -> Fact:
    """More than that it runs: its result is no error."""
    return Fact(Relation.RUNS, call, library("Ok"))


def _unwrap(machine: Machine, value: Value) -> Value:
    """It checks as much as `is_ok` does, but most often only prepares for an assertion."""
    if isinstance(value, Term) and value.op == "caught":
        machine.require(value)
    elif isinstance(value, Term) and value.observes:
        for absent in (ERR, None):
            machine.record(Fact(Relation.DIFFERS, value, const(absent)), incidental=True)
    return value


def call_function(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    name, first = callee.value if callee.op == "library" else "", arguments.get(0)
    if name in _CONSTRUCTORS:
        return first
    if name in ("Vec.new", "Vec.with_capacity", "String.new"):
        return "" if name == "String.new" else []
    if name == "process.exit":
        raise Exit("raise")
    if name in _CATCHING:
        start, place = len(machine.checks), machine.place
        run = machine.complete if isinstance(first, Function) else machine.finish
        result, _ = machine.branch(None, lambda: run(first))
        has_checks = any(not check.incidental for check in machine.checks[start:])
        return machine.swallow(start, place) if has_checks else applied(name, freeze(result))
    return MISSING
