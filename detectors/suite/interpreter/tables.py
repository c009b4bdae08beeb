"""Tables too long to follow row by row. One `row` term stands for each of their rows in turn."""

from collections.abc import Mapping, Sequence

from ..terms import Term, subterms
from . import operations
from .values import SCALARS, Function, Instance, Mark, Value, freeze, thaw

MAX_ROWS = 2000


class Table:
    """The value of a `row` term. Its `repr` is what tells two such terms apart."""

    def __init__(self, rows: Sequence[Value], number: int) -> None:
        self.rows = rows
        content = rows if isinstance(rows, range) else freeze(rows)
        self.holds_rows = isinstance(content, Term) and content.has_rows
        self._identity = f"table {number}: {hash(content)}"

    def __repr__(self) -> str:
        return self._identity


def row_of(rows: Sequence[Value], number: int) -> Term | None:
    """`number` tells two loops over one table apart. None if the rows are more than data."""
    if not rows or not (isinstance(rows, range) or all(map(_is_data, rows))):
        return None
    table = Table(rows, number)
    return None if table.holds_rows else Term("row", table)


def _is_data(value: Value, depth: int = 0) -> bool:
    """A function in a row may hold checks, so such a row has to be followed."""
    if isinstance(value, (*SCALARS, Term, Mark)) or depth > 2:
        return True
    if isinstance(value, Instance):
        methods = {
            name
            for kind in value.kind.lineage
            for name, member in kind.members.items()
            if isinstance(member, Function)
        }
        return methods <= {"__init__", "constructor"} and _is_data(value.fields, depth)
    items = value.values() if isinstance(value, dict) else value
    is_collection = isinstance(value, list | tuple | set | dict)
    return is_collection and all(_is_data(item, depth + 1) for item in items)


def rows_in(*terms: Term) -> list[Term]:
    return [term for term in subterms(*(t for t in terms if t.has_rows)) if term.op == "row"]


def inner_rows(column: Term) -> list[Value]:
    """For a loop over a list that each row holds: the items of all those lists."""
    tables = rows_in(column)
    if column.observes or len(tables) != 1 or len(tables[0].value.rows[: MAX_ROWS + 1]) > MAX_ROWS:
        return []
    found: list[Value] = []
    fill = Filler()
    for row in tables[0].value.rows:
        items = operations.items_of(fill(column, {tables[0]: row}))
        if items is None or len(found) > operations.MAX_SIZE:
            return []
        found += items
    return found


class Filler:
    """Works a term out for given rows. What depends on none, often a whole list, is kept."""

    def __init__(self) -> None:
        self._fixed: dict[Term, Value] = {}
        self._by_rows: dict[tuple[object, ...], dict[Term, Value]] = {}

    def __call__(self, term: Term, rows: Mapping[Term, Value]) -> Value:
        # The checks of one row share most of their terms. `done` keeps the rows, and so their ids.
        if len(self._by_rows) > MAX_ROWS:
            self._by_rows.clear()
        done = self._by_rows.setdefault((*rows, *map(id, rows.values())), dict(rows))

        def visit(part: Term) -> Value:
            if not part.has_rows:
                if part not in self._fixed:
                    self._fixed[part] = thaw(part)
                return self._fixed[part]
            if part not in done:
                owner = visit(part.parts[0]) if part.op == "attribute" else None
                fields = owner.fields if isinstance(owner, Instance) else {}
                is_field = part.op == "attribute" and part.value in fields
                done[part] = fields[part.value] if is_field else operations.rebuild(part, visit)
            return done[part]

        return visit(term)
