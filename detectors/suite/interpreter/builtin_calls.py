"""The standard functions that decide whether, and how often, an assertion runs."""

import itertools
import json
import math
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

from ..patterns import Undecided, regex_finds
from ..terms import Term, applied, library, subterms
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
    Native,
    Value,
    freeze,
    passing,
    thaw,
)

_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "is_": "is"}
_BY_SPECIAL_METHOD = frozenset({"abs", "float", "hash", "int", "len", "repr", "str"})
# These look at their argument and never call or consume it.
_INERT = frozenset(
    {
        "print",
        "id",
        "repr",
        "str",
        "type",
        "hasattr",
        "isinstance",
        "console.log",
    }
)


def call(machine: Machine, callee: Term, arguments: Arguments) -> Value:
    if callee.op == "call" and callee.label.endswith("Mock"):
        answers = (
            p.parts[0] for p in callee.parts if p.op == "keyword" and p.value == "return_value"
        )
        return thaw(answer) if (answer := next(answers, None)) else MISSING
    if callee.op != "library":
        return MISSING
    name = callee.value
    if name in _CALLS:
        return _CALLS[name](machine, arguments)
    if name.startswith("operator.") and callee.label in _OPERATORS:
        return operations.binary(_OPERATORS[callee.label], arguments.get(0), arguments.get(1))
    if name in _BY_SPECIAL_METHOD and isinstance(first := arguments.get(0), Instance):
        return machine.call_special(first, f"__{name}__")
    if name == "asyncio.gather" and arguments.named.get("return_exceptions") is True:
        start = len(machine.checks)
        results = [freeze(value) for value in arguments.given]
        return applied(name, *results, machine.swallow(start, machine.place))
    if name.startswith("itertools."):
        return Lazy(lambda: machine.call_unknown(callee, arguments))
    is_inert = name in _INERT or name.startswith(("inspect.", "asyncio.is"))
    if is_inert:
        given = [Term("local", "lazy") if isinstance(v, Lazy) else v for v in arguments.given]
    else:
        given = [machine.finish(value) for value in arguments.given]
    arguments.given[:] = given
    found = operations.pure_function(name, arguments)
    return operations.call_term(callee, arguments) if found is MISSING and is_inert else found


def _fold(word: str, name: str) -> Callable[[Machine, Arguments], Value]:
    def fold(machine: Machine, arguments: Arguments) -> Value:
        value = machine.finish(arguments.get(0))
        if (items := operations.items_of(value)) is None:
            return applied(name, freeze(value))
        return operations.logic(word, [machine.truth(item) for item in items])

    return fold


def _range(machine: Machine, arguments: Arguments) -> Value:
    try:
        numbers = range(*arguments.given)
        return list(numbers) if len(numbers) <= operations.MAX_RANGE else MISSING
    except (OverflowError, TypeError, ValueError):
        return MISSING


def _zip(machine: Machine, arguments: Arguments) -> Value:
    def produce() -> Value:
        sources = [machine.finish(value) for value in arguments.given]
        columns = [operations.items_of(source) for source in sources]
        lengths = [len(column) for column in columns if column is not None]
        if not lengths:
            return operations.call_term(library("zip"), passing(*sources))
        if arguments.named.get("strict") is True:
            for source in sources:
                machine.require(operations.binary("==", operations.length(source), min(lengths)))
        filled = [source if c is None else c for source, c in zip(sources, columns, strict=True)]
        return [tuple(operations.index(c, at) for c in filled) for at in range(min(lengths))]

    return Lazy(produce)


def _over_items(
    name: str, position: int, build: Callable[[Machine, Arguments, list[Value]], Value]
) -> Callable[[Machine, Arguments], Value]:
    """A lazy built-in whose argument at `position` is the sequence."""

    def produce(machine: Machine, arguments: Arguments) -> Value:
        given = [machine.finish(value) for value in arguments.given]
        items = operations.items_of(passing(*given).get(position))
        found = MISSING if items is None else build(machine, passing(*given), items)
        return machine.call_unknown(library(name), passing(*given)) if found is MISSING else found

    return lambda machine, arguments: Lazy(lambda: produce(machine, arguments))


def _map(machine: Machine, arguments: Arguments, items: list[Value]) -> Value:
    columns = [operations.items_of(value) or [] for value in arguments.given[1:]]
    return [machine.call(arguments.get(0), passing(*row)) for row in zip(*columns, strict=False)]


def _filter(machine: Machine, arguments: Arguments, items: list[Value]) -> Value:
    test = arguments.get(0)
    kept = [machine.truth(machine.call(test, passing(item)) if test else item) for item in items]
    if any(isinstance(verdict, Term) for verdict in kept):
        return MISSING
    return list(itertools.compress(items, kept))


def _takewhile(machine: Machine, arguments: Arguments, items: list[Value]) -> Value:
    kept = [machine.truth(machine.call(arguments.get(0), passing(item))) for item in items]
    return (
        MISSING if any(isinstance(k, Term) for k in kept) else items[: [*kept, False].index(False)]
    )


def _repeat(machine: Machine, arguments: Arguments) -> Value:
    count = arguments.get(1, "times")
    return (
        [arguments.get(0)] * count
        if isinstance(count, int) and count <= operations.MAX_RANGE
        else MISSING
    )


def _islice(machine: Machine, arguments: Arguments, items: list[Value]) -> Value:
    bounds = arguments.given[1:] if len(arguments.given) > 2 else [0, arguments.get(1)]
    return operations.index(items, Term("slice", None, *map(freeze, bounds)))


def _product(machine: Machine, arguments: Arguments, items: list[Value]) -> Value:
    columns = [operations.items_of(value) for value in arguments.given]
    if None in columns:
        return MISSING
    known = [column or [] for column in columns]
    is_small = math.prod(map(len, known)) <= operations.MAX_SIZE
    return list(itertools.product(*known)) if is_small else MISSING


def _next(machine: Machine, arguments: Arguments) -> Value:
    source = arguments.get(0)
    rest = source.peek() if isinstance(source, Lazy) else None
    if isinstance(source, Lazy):
        source.advance()
    return rest.pop(0) if isinstance(rest, list) and rest else MISSING


def _partial(machine: Machine, arguments: Arguments) -> Value:
    function, *fixed = arguments.given or [None]
    return Native(
        lambda more: machine.call(
            function, Arguments([*fixed, *more.given], arguments.named | more.named)
        )
    )


def _getattr(machine: Machine, arguments: Arguments) -> Value:
    if not isinstance(name := arguments.get(1), str):
        return MISSING
    return attribute(machine, arguments.get(0), name, machine.program.scope_of(machine.place.path))


def _callable(machine: Machine, arguments: Arguments) -> Value:
    known = isinstance(arguments.get(0), Function | Native | Class)
    return known or applied("callable", freeze(arguments.get(0)))


def _load_json(machine: Machine, arguments: Arguments) -> Value:
    """A table of cases in a file beside the test is as good as one written in it."""
    source = freeze(arguments.get(0))
    names = [t.value for t in subterms(source) if t.op == "const" and isinstance(t.value, str)]
    last = next((at for at, name in enumerate(names) if name.endswith(".json")), None)
    if last is None or any(term.op == "name" for term in subterms(source)):
        return MISSING
    tail = posixpath.join(*names[: last + 1])
    folder = posixpath.dirname(machine.place.path)
    for base in (folder, posixpath.dirname(folder), ""):
        path = posixpath.normpath(posixpath.join(base, tail))
        if (file := machine.program.tree.get(path)) is not None:
            machine.steps -= len(file.data) // 200
            try:
                return json.loads(file.data)
            except ValueError:
                # `check` gives binary data in place of a file that is too large to read.
                if b"\0" in file.data and path in machine.program.change.paths:
                    reason = f"its cases are in `{path}`, which is too large or binary"
                    machine.program.change.skip(machine.frames[0].place.path, reason)
                break
    return MISSING


def _entries(pick: str) -> Callable[[Machine, Arguments], Value]:
    return lambda machine, arguments: operations.pure_method(arguments.get(0), pick, passing())


def _search(prefix: str) -> Callable[[Machine, Arguments], Value]:
    def search(machine: Machine, arguments: Arguments) -> Value:
        if len(arguments.given) != 2 or not all(isinstance(v, str) for v in arguments.given):
            return MISSING
        with suppress(Undecided):
            return regex_finds(prefix + arguments.get(0), arguments.get(1)) or None
        return MISSING

    return search


def _run(machine: Machine, arguments: Arguments) -> Value:
    return machine.finish(arguments.get(0))


_CALLS: dict[str, Callable[[Machine, Arguments], Value]] = {
    **dict.fromkeys(("json.load", "json.loads", "JSON.parse"), _load_json),
    **dict.fromkeys(
        ("asyncio.run", "copy.copy", "copy.deepcopy", "Promise.all", "Promise.resolve"), _run
    ),
    "all": _fold("and", "all"),
    "any": _fold("or", "any"),
    "bool": lambda machine, arguments: (
        applied("bool", found)
        if isinstance(found := machine.truth(arguments.get(0)), Term)
        else found
    ),
    "re.search": _search(""),
    "re.match": _search("^"),
    "re.escape": lambda machine, arguments: (
        re.escape(text) if isinstance(text := arguments.get(0), str) else MISSING
    ),
    "range": _range,
    "zip": _zip,
    "iter": _over_items("iter", 0, lambda machine, arguments, items: items),
    "reversed": _over_items("reversed", 0, lambda machine, arguments, items: items[::-1]),
    "enumerate": _over_items(
        "enumerate",
        0,
        lambda machine, arguments, items: [
            (operations.binary("+", at, arguments.get(1, "start", 0)), item)
            for at, item in enumerate(items)
        ],
    ),
    "map": _over_items("map", 1, _map),
    "filter": _over_items("filter", 1, _filter),
    "itertools.islice": _over_items("itertools.islice", 0, _islice),
    "itertools.product": _over_items("itertools.product", 0, _product),
    "itertools.takewhile": _over_items("itertools.takewhile", 1, _takewhile),
    "itertools.repeat": _repeat,
    "next": _next,
    "functools.partial": _partial,
    "getattr": _getattr,
    "callable": _callable,
    "Object.entries": _entries("items"),
    "Object.keys": _entries("keys"),
    "Object.values": _entries("values"),
}
