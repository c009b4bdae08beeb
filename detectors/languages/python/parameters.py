"""The sets of parameters that pytest runs one test with."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ...suite.interpreter import operations
from ...suite.interpreter.tables import row_of
from ...suite.interpreter.values import Mark, Value, freeze, passing, thaw
from ...suite.model import Place
from ...suite.terms import Term

_MAX_COMBINATIONS = 256


class Row(NamedTuple):
    """One set of parameters."""

    values: dict[str, Value]
    marks: tuple[Mark, ...] = ()


class Axis(NamedTuple):
    """One table of parameters."""

    names: list[str]
    table: Value
    spread: bool = False  # Whether a row is a sequence, with a value for each name.


def marks_in(value: Value) -> tuple[Mark, ...]:
    found = value if isinstance(value, list | tuple) else [value]
    bare = [v for v in found if isinstance(v, Term) and v.op == "library"]
    marks = [v for v in found if isinstance(v, Mark)]
    return (*marks, *(Mark(term.value, passing(), Place("", 0)) for term in bare))


def axis_of(mark: Mark, wanted: list[str]) -> Axis | None:
    if mark.name == "expand":
        return Axis(wanted, mark.arguments.get(0), spread=True)
    if mark.name != "pytest.mark.parametrize":
        return None
    listed = mark.arguments.get(0, "argnames")
    names = listed.split(",") if isinstance(listed, str) else operations.items_of(listed) or []
    indirect = mark.arguments.named.get("indirect") or ()
    kept = [name for name in (str(name).strip() for name in names) if name]
    through = operations.items_of(indirect) if indirect is not True else kept
    kept = [f"{name}.param" if name in (through or ()) else name for name in kept]
    spread = len(kept) > 1 or not isinstance(listed, str)
    return Axis(kept, mark.arguments.get(1, "argvalues"), spread)


def combinations(axes: list[Axis], max_rows: int) -> Iterator[Row]:
    """All of them; or, of very many, one that stands for all."""
    tables = [_rows(axis, number) for number, axis in enumerate(axes)]
    limit = max_rows if len(axes) < 2 else min(max_rows, _MAX_COMBINATIONS)
    if math.prod(map(len, tables)) > limit:
        tables = [_folded(rows, number) for number, rows in enumerate(tables)]
    for rows in itertools.product(*tables):
        values = {name: value for row in rows for name, value in row.values.items()}
        yield Row(values, tuple(mark for row in rows for mark in row.marks))


def _rows(axis: Axis, number: int) -> list[Row]:
    numbers = operations.range_of(axis.table)
    entries = [row_of(numbers, -1 - number)] if numbers else operations.items_of(axis.table)
    rows = []
    for entry in [thaw(operations.any_item(freeze(axis.table)))] if entries is None else entries:
        marks: tuple[Mark, ...] = ()
        if isinstance(entry, Mark) and entry.name == "pytest.param":
            marks, values = marks_in(entry.arguments.named.get("marks")), entry.arguments.given
        elif axis.spread:
            values = [operations.index(entry, at) for at in range(len(axis.names))]
        else:
            values = [entry]
        rows.append(Row(dict(zip(axis.names, values, strict=False)), marks))
    return rows


def _folded(rows: list[Row], number: int) -> list[Row]:
    """One row for all, but those that may be skipped."""
    plain = [row.values for row in rows if not _may_be_skipped(row)]
    each = row_of([tuple(values.values()) for values in plain], -1 - number)
    if each is None:
        return rows
    values = {name: operations.index(each, at) for at, name in enumerate(plain[0])}
    return [Row(values), *filter(_may_be_skipped, rows)]


def _may_be_skipped(row: Row) -> bool:
    return any(mark.name.endswith(("skip", "skipif", "xfail")) for mark in row.marks)
