"""Build a `Test` from a function that a pack has found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from redhand.syntax import line_of

from ..model import Place, Suppressor, Test
from . import operations
from .machine import Host, Machine
from .tables import row_of
from .values import Function, Value

Row = Sequence[Value]


def make_test(
    host: Host,
    path: str,
    names: tuple[str, ...],
    function: Function,
    *,
    run: Callable[[Machine, Row], object] | None = None,
    rows: Callable[[], Sequence[Row]] = lambda: [()],
    skips: Iterable[Suppressor] = (),
    marks: Iterable[str] = (),
    heir: str = "",
) -> Test:
    """`names` are its classes or modules and then its own name; `marks` are for filters.

    It is followed once for each row. By default a run calls `function` with the row; give `run` to
    bind a receiver, call set-up functions, or skip on a condition with `machine.skip`.
    """
    node, always = function.definition.node, list(skips)
    place = Place(function.scope.path, line_of(node))

    def run_once(row: Row, machine: Machine) -> None:
        machine.skips += always
        if run is None:
            machine.branch(None, lambda: machine.complete(function, *row))
        else:
            machine.branch(None, lambda: run(machine, row))
        machine.clean_up()

    def runs() -> Iterator[Callable[[Machine], None]]:
        return (partial(run_once, row) for row in _folded(rows(), host.max_rows))

    end, text = node.end_point[0] + 1, node.text or b""
    return Test(
        path,
        names,
        place,
        end,
        text,
        lambda: host.follow(place, runs()),
        frozenset(marks),
        (),
        heir,
    )


def _folded(rows: Sequence[Row], limit: int) -> Sequence[Row]:
    """Of a long table, one row that stands for all."""
    each = row_of([tuple(row) for row in rows], -1) if len(rows) > max(limit, 1) else None
    if each is None:
        return rows
    return [[operations.index(each, at) for at in range(max(map(len, rows)))]]


def checks_on_import(host: Host, path: str) -> list[Test]:
    """What a file asserts as it loads, as a test named after the file."""
    behaviour = host.on_import[path]
    if not behaviour.checks:
        return []
    place = behaviour.checks[0].trail[-1]
    return [Test(path, (path.rpartition("/")[2],), place, place.line, b"", lambda: behaviour)]
