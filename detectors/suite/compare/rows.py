"""A check that was followed once for a whole table, written out for each of its rows."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ..facts import Fact
from ..interpreter import operations
from ..interpreter.tables import Filler, rows_in
from ..interpreter.values import Value, freeze
from ..model import Check, Suppressor, SuppressorKind
from ..terms import Term, render, subterms

MAX_NUMBERS = 5000  # Of a range, and of the combinations of several tables.


class Rows:
    """The rows at which some checks are compared: the same choice for all of them.

    That is every row of a list. Of a long range it is the start, the end, and each number that a
    check or another range names. Where there are too many combinations of tables, each row is
    taken once with the other tables unknown, and only rows that a check names are combined.
    """

    def __init__(self, checks: Collection[Check]) -> None:
        tables = [rows_in(*check.terms) for check in checks]
        ranges = {r for own in tables for t in own if isinstance(r := t.value.rows, range)}
        terms = subterms(*(term for check in checks for term in check.terms))
        self._named = {term for term in terms if term.op == "const"}
        self._numbers = _telling_numbers(ranges, self._named) if any(map(_is_long, ranges)) else []
        self._fill = Filler()
        several = [own for own in tables if len(own) > 1]
        self._to_combine = next(
            choose
            for choose in (self._of, self._named_in, lambda table: ())
            if all(math.prod(len(choose(table)) for table in own) <= MAX_NUMBERS for own in several)
        )

    def _named_in(self, table: Term) -> Sequence[Value]:
        return [row for row in self._of(table) if not self._named.isdisjoint(subterms(freeze(row)))]

    def _of(self, table: Term) -> Sequence[Value]:
        rows: Sequence[Value] = table.value.rows
        return [number for number in self._numbers if number in rows] if _is_long(rows) else rows

    def written_out(self, check: Check) -> Iterator[Check]:
        tables = rows_in(*check.terms)
        if not tables:
            yield check
            return
        choose = self._to_combine if len(tables) > 1 else self._of
        combinations = itertools.product(*map(choose, tables))
        choices: Iterable[dict[Term, Value]]
        choices = (dict(zip(tables, rows, strict=True)) for rows in combinations)
        if choose != self._of:
            unknown: dict[Term, Value] = {t: Term("any", at) for at, t in enumerate(tables)}
            alone = (unknown | {table: row} for table in tables for row in self._of(table))
            choices = itertools.chain(choices, alone)
        yield from filter(None, (self._at(check, rows) for rows in choices))

    def _at(self, check: Check, rows: dict[Term, Value]) -> Check | None:
        """None if these rows do not reach the check, or it is about nothing but them."""
        suppressors: list[Suppressor] = []
        for suppressor in check.suppressors:
            if suppressor.condition is None or not suppressor.condition.has_rows:
                suppressors.append(suppressor)
                continue
            holds = operations.truth(self._fill(suppressor.condition, rows))
            if isinstance(holds, Term):
                suppressors.append(replace(suppressor, condition=holds))
            elif suppressor.kind is not SuppressorKind.GUARD:
                suppressors += [replace(suppressor, condition=None)] if holds else []
            elif not holds:
                return None
        relation, *terms = check.fact
        fact = Fact(relation, *(freeze(self._fill(t, rows)) if t.has_rows else t for t in terms))
        if fact.subject.is_literal and fact.expected.is_literal:
            return None
        return Check(fact, check.trail, 0, frozenset(suppressors), check.incidental)


def sampled_conditions(checks: Iterable[Check]) -> set[str]:
    """The conditions that are tried on only some numbers of a range, as written for any range."""
    conditions = {s.condition for check in checks for s in check.suppressors if s.condition}
    sampled = (c for c in conditions if any(_is_long(t.value.rows) for t in rows_in(c)))
    return {render(condition, 1000) for condition in sampled}


def _is_long(rows: Sequence[Value]) -> bool:
    return isinstance(rows, range) and bool(rows[MAX_NUMBERS:])


def _telling_numbers(ranges: Iterable[range], constants: Iterable[Term]) -> list[int]:
    named = (term.value for term in constants if type(term.value) is int)
    near = {number + step for number in named for step in (-1, 0, 1)}
    return sorted(near.union(*((*numbers[:MAX_NUMBERS], numbers[-1]) for numbers in ranges)))
