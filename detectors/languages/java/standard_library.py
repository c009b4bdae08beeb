"""The collections, streams and strings that decide what a test checks, and how often."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from ...suite.interpreter import operations
from ...suite.interpreter.assertions import (
    Handler,
    chain_subject,
    contains,
    equal,
    evaluates,
    is_empty,
    is_none,
)
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.members import attribute, iterate
from ...suite.interpreter.values import (
    MISSING,
    Arguments,
    Function,
    Native,
    Scope,
    Value,
    as_key,
    freeze,
    passing,
)
from ...suite.terms import Term, applied, library

_CONSTANTS = {library("Boolean.TRUE"): True, library("Boolean.FALSE"): False}
_ITERATIONS = {"allMatch": "every", "anyMatch": "some"} | {
    name: name for name in ("forEach", "map", "filter")
}
_WAITING = ("get", "await", "poll", "waitFor", "awaitTermination", "tryAcquire")
_SAME_ITEMS = ("stream", "toList", "toArray", "collect", "boxed", "iterator")
# As the interpreter knows them, by the type of the receiver.
_SPELLINGS: dict[type, dict[str, str]] = {
    list: {"add": "append", "addAll": "extend", "clear": "clear"},
    set: {"add": "add", "addAll": "update"},
    dict: {"keySet": "keys", "values": "values", "putAll": "update", "get": "get"},
    str: {"toLowerCase": "lower", "toUpperCase": "upper", "trim": "strip", "strip": "strip"}
    | {"replace": "replace", "startsWith": "startswith", "endsWith": "endswith"},
}


def as_text(value: Value) -> Value:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return value


def method(machine: Machine, owner: Value, name: str, scope: Scope) -> Value:
    """Of a value that is no object of the suite's."""
    if spelling := _SPELLINGS.get(type(owner), {}).get(name):
        return attribute(machine, owner, spelling, scope)
    if isinstance(owner, Term):
        is_class = owner.op != "call" and owner.label[:1].isupper() and not owner.label.isupper()
        if is_class or chain_subject(owner) is not None:
            return attribute(machine, owner, name, scope)

    def call(arguments: Arguments) -> Value:
        if name in _WAITING and freeze(arguments.get(1)).label.endswith(("SECONDS", "MINUTES")):
            arguments = passing()  # How long it waits is no part of what is checked.
        known = _METHODS.get((name, len(arguments.given)))
        found = known(machine, owner, *arguments.given) if known else MISSING
        if found is MISSING and name in _SAME_ITEMS and _is_collection(owner):
            return owner
        if found is MISSING:
            return machine.call(member(machine, freeze(owner), name, scope), arguments)
        return found

    return Native(call)


def member(machine: Machine, owner: Term, name: str, scope: Scope) -> Value:
    """Of an unknown object. Only a class or a constant is a part of its member's name."""
    if owner.op == "name" and not owner.label[:1].isupper():
        return Term("attribute", machine.program.renames().get(name, name), owner)
    found = attribute(machine, owner, name, scope)
    return _CONSTANTS.get(found, found) if isinstance(found, Term) else found


def _is_collection(value: Value) -> bool:
    return isinstance(value, list | set) or (
        isinstance(value, Term) and value.op == "comprehension"
    )


def _iterate(name: str, machine: Machine, items: Value, action: Value) -> Value:
    if not isinstance(action, Function | Native) and not _is_collection(items):
        return MISSING
    if isinstance(items, dict):
        entries = [list(entry) for entry in items.items()]
        each = Native(lambda arguments: machine.call(action, passing(*arguments.get(0))))
        return iterate(machine, entries, name, each)
    each = Native(lambda arguments: machine.call(action, passing(arguments.get(0))))
    return iterate(machine, items, name, each)


def _get(machine: Machine, items: Value, key: Value) -> Value:
    if type(key) is not int and not isinstance(items, list):
        return MISSING
    found = operations.index(items, key)
    if isinstance(items, Term) and items.observes:
        machine.calls.append(found)
    return found


def _put(machine: Machine, table: Value, key: Value, value: Value) -> Value:
    if not isinstance(table, dict):
        return MISSING
    if machine.is_uncertain:
        return machine.gather(table, key, value)
    table[as_key(key)] = value
    return None


def _slice(items: Value, start: Value, stop: Value) -> Value:
    return operations.index(items, Term("slice", None, freeze(start), freeze(stop)))


def _size(machine: Machine, items: Value) -> Value:
    return len(items) if isinstance(items, set | dict) else operations.length(items)


def called(owner: Value, name: str, *given: Value) -> Term:
    return Term("call", None, Term("attribute", name, freeze(owner)), *map(freeze, given))


def message_of(error: Value) -> Term:
    is_caught = isinstance(error, Term) and error.op == "error"
    return applied("str", error) if is_caught else called(error, "getMessage")


_METHODS: dict[tuple[str, int], Callable[..., Value]] = {
    **{(name, 1): partial(_iterate, known) for name, known in _ITERATIONS.items()},
    **dict.fromkeys((("size", 0), ("length", 0)), _size),
    **dict.fromkeys(
        (("contains", 1), ("containsKey", 1)), lambda _, items, item: contains(items, item)
    ),
    ("equals", 1): lambda _, one, other: equal(one, other),
    ("isEmpty", 0): lambda _, items: is_empty(items),
    ("isPresent", 0): lambda _, value: operations.negate(is_empty(value)),
    ("getMessage", 0): lambda _, error: message_of(error),
    ("toString", 0): lambda _, value: value if isinstance(value, str) else MISSING,
    ("limit", 1): lambda _, items, count: _slice(items, None, count),
    ("skip", 1): lambda _, items, count: _slice(items, count, None),
    ("subList", 2): lambda _, items, start, stop: _slice(items, start, stop),
    ("get", 1): _get,
    ("put", 2): _put,
}


def _listed(machine: Machine, arguments: Arguments) -> list[Value]:
    return list(arguments.given)


def _spread(machine: Machine, arguments: Arguments) -> Value:
    """A lone array gives its items."""
    given = arguments.given
    return list(given[0] if len(given) == 1 and isinstance(given[0], list) else given)


def _mapped(machine: Machine, arguments: Arguments) -> Value:
    return {as_key(key): value for key, value in list(pairwise(arguments.given))[::2]}


def _copy(kind: type, machine: Machine, arguments: Arguments) -> Value:
    first = arguments.get(0)
    if first is None or isinstance(first, int):
        return kind()
    if kind is set and isinstance(first, list | set):
        return set(map(as_key, first))
    return kind(first) if isinstance(first, kind) else applied(kind.__name__, freeze(first))


def _range(extra: int, machine: Machine, arguments: Arguments) -> Value:
    stop = operations.binary("+", arguments.get(1), extra) if extra else arguments.get(1)
    return machine.call(library("range"), passing(arguments.get(0), stop))


def _property(machine: Machine, arguments: Arguments) -> Value:
    """A condition on these is a limit of the machine."""
    key = arguments.get(0)
    is_platform = isinstance(key, str) and key.startswith(("os.", "java.", "file.", "sun.arch"))
    return library(f"platform.{key}") if is_platform else MISSING


def _thread(machine: Machine, arguments: Arguments) -> Value:
    """What fails in another thread fails no test."""
    first_check, place = len(machine.checks), machine.place
    thread = machine.call_unknown(library("Thread"), arguments)
    machine.swallow(first_check, place, library("Thread"))
    return thread


def _boxed(machine: Machine, arguments: Arguments) -> Value:
    is_plain = len(arguments.given) == 1 and isinstance(arguments.get(0), int | float)
    return arguments.get(0) if is_plain else MISSING


CALLS: dict[str, Handler] = {
    **dict.fromkeys(("Collections.emptyList", "Collections.singletonList"), _listed),
    **dict.fromkeys(("List.of", "Arrays.asList", "Stream.of", "Stream.empty"), _spread),
    **dict.fromkeys(("IntStream.of", "LongStream.of", "DoubleStream.of"), _spread),
    **dict.fromkeys(("Map.of", "Collections.emptyMap", "Collections.singletonMap"), _mapped),
    **dict.fromkeys(
        ("Set.of", "Collections.emptySet", "Collections.singleton"),
        lambda machine, arguments: set(map(as_key, arguments.given)),
    ),
    **dict.fromkeys(
        ("ArrayList", "LinkedList", "List.copyOf", "Arrays.stream"), partial(_copy, list)
    ),
    **dict.fromkeys(("HashMap", "LinkedHashMap", "Map.copyOf"), partial(_copy, dict)),
    **dict.fromkeys(("HashSet", "LinkedHashSet", "Set.copyOf"), partial(_copy, set)),
    **dict.fromkeys(("Objects.equals", "Arrays.equals"), evaluates(equal, 0, 1)),
    **{
        f"{box}.valueOf": _boxed
        for box in ("Boolean", "Byte", "Short", "Integer", "Long", "Float", "Double")
    },
    "Objects.isNull": evaluates(is_none, 0),
    "IntStream.range": partial(_range, 0),
    "IntStream.rangeClosed": partial(_range, 1),
    "System.getProperty": _property,
    "Thread": _thread,
}
