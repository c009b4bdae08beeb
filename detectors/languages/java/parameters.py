"""The rows of a parameterised test."""

import csv
from collections.abc import Iterator
from contextlib import suppress

from redhand.text import decode

from ...shell_scripts.documents import listed
from ...suite.interpreter import operations
from ...suite.interpreter.collection import Row
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.values import MISSING, Value, freeze, passing
from ...suite.terms import Term, applied
from .classes import JavaClass
from .declarations import Annotation, Method
from .lowering import lower
from .names import member_term

_NUMBERS: dict[str, type] = dict.fromkeys(("byte", "short", "int", "integer", "long"), int)
_NUMBERS |= dict.fromkeys(("float", "double"), float)
_FIXED: dict[str, list[Value]] = {
    "NullSource": [None],
    "EmptySource": [""],
    "NullAndEmptySource": [None, ""],
}


def values_of(machine: Machine, kind: JavaClass, annotation: Annotation) -> dict[str, Value]:
    kind.initialise(machine)
    return {key: machine.run(lower(n), kind.static_scope) for key, n in annotation.values.items()}


def rows_from(
    machine: Machine, kind: JavaClass, method: Method, source: Annotation
) -> Iterator[Row]:
    values = values_of(machine, kind, source)
    if source.name in _FIXED:
        yield from ([value] for value in _FIXED[source.name])
    elif source.name == "ValueSource":
        yield from ([item] for value in values.values() for item in listed(value))
    elif source.name == "CsvSource":
        lines = [*listed(values.get("value")), *str(values.get("textBlock", "")).splitlines()]
        yield from _csv_rows(kind, method, lines, values, "'")
    elif source.name == "CsvFileSource" and (lines := _resource_lines(machine, kind, values)):
        yield from _csv_rows(kind, method, lines, values, '"')
    elif source.name in ("MethodSource", "FieldSource"):
        for name in listed(values.get("value")) or [method.name]:
            table = _provided(machine, kind, str(name), method)
            yield from rows_in(machine, table, len(method.parameter_types))
    elif source.name == "EnumSource" and "names" in values and "mode" not in values:
        yield from (
            [_converted(kind, n, method.parameter_types[0])] for n in listed(values["names"])
        )
    else:
        table = applied(source.name, *map(freeze, values.values()))
        yield from rows_in(machine, table, len(method.parameter_types))


def rows_in(machine: Machine, table: Value, width: int) -> Iterator[Row]:
    items = machine.items(table)
    for item in [items] if isinstance(items, Term) else items:
        if isinstance(item, tuple) or (isinstance(item, list) and width > 1):
            yield list(item)
        else:
            yield [operations.index(item, at) for at in range(width)] if width > 1 else [item]


def _provided(machine: Machine, kind: JavaClass, written: str, test: Method) -> Value:
    """`name` or `package.Class#name`, of a method or a field."""
    owner_name, _, name = written.partition("(")[0].replace("$", ".").rpartition("#")
    owner: JavaClass | Term | None = kind.type_named(owner_name) if owner_name else kind
    while isinstance(owner, JavaClass):
        for declaring, method in owner.methods(name):
            if method is not test:
                is_static = "static" in method.modifiers
                this = None if is_static else owner.create(machine, passing(), None, is_test=True)
                declaring.initialise(machine)
                return machine.complete(declaring.function(method, this))
        if (found := owner.static(machine, name)) is not MISSING:
            return found
        owner = owner.outer
    return Term("call", None, machine.program.project_name(name))


def _resource_lines(machine: Machine, kind: JavaClass, values: dict[str, Value]) -> list[str]:
    root, _, below = kind.path.partition("/java/")
    folder = below.rpartition("/")[0]
    names = map(str, listed(values.get("resources")))
    paths = (f"{root}/resources{n if n[:1] == '/' else f'/{folder}/{n}'}" for n in names)
    files = filter(None, map(machine.program.tree.get, paths))
    start = skipped if isinstance(skipped := values.get("numLinesToSkip"), int) else 0
    return [line for file in files for line in decode(file.data).splitlines()[start:]]


def _csv_rows(
    kind: JavaClass, method: Method, lines: list[Value], options: dict[str, Value], quote: str
) -> Iterator[Row]:
    delimiter = str(options.get("delimiter") or options.get("delimiterString") or ",")
    quote = str(options.get("quoteCharacter") or quote)[0]
    nulls = listed(options.get("nullValues"))
    written = [str(line).strip() for line in lines]
    rows = [line for line in written if line and not line.startswith("#")]
    for line in rows[options.get("useHeadersInDisplayName") is True :]:
        cells = [line]
        with suppress(csv.Error, ValueError):
            joined = line.replace(delimiter, "\x1f").replace("\n", "\\n")
            cells = next(
                csv.reader([joined], delimiter="\x1f", quotechar=quote, skipinitialspace=True)
            )
        texts = (cell.replace("\x1f", delimiter).strip() for cell in cells)
        yield [
            None if text in nulls else _converted(kind, text, written_type)
            for text, written_type in zip(texts, method.parameter_types, strict=False)
        ]


def _converted(kind: JavaClass, text: str, written_type: str) -> Value:
    with suppress(KeyError, TypeError, ValueError):
        return _NUMBERS[written_type.lower()](text)
    if written_type.lower() == "boolean":
        return text.lower() == "true"
    is_constant = str(text).isupper() and written_type not in ("String", "char", "Object")
    return member_term(kind.host, kind.type_named(written_type), text) if is_constant else text
