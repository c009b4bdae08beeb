"""Which names a change to a file can affect, so that other tests are not followed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import is_suite_code, test_text

from ..source.parsing import read, whole_text
from .layout import tests_of
from .units import Effect, Reach, Unit, words_of


def reach_of(change: Change, path: str, outside: Iterable[str] = ()) -> Reach:
    """Among the names of the old file. `outside` holds names whose meaning changed in others."""
    part = whole_text if is_suite_code(path) else test_text
    sources = (read(change, tree, path, part) for tree in (change.before, change.after))
    before, after = (source.derived(tests_of(path).units) if source else [] for source in sources)
    old_names = {unit.name for unit in before}
    old_classes = {unit.name for unit in before if unit.is_header} | {""}
    variables = {u.name for u in before if u.name and re.match(rb"\w+ *[:=]", u.text)}
    reach = Reach(set(outside))
    for unit in _changed(before, after):
        if unit.owner in old_classes:
            reach.add(unit)
            reach.all_own |= _heads_any_test(unit) and unit.name in old_names
            # Such as `CASES.pop()`.
            reach.names |= variables & words_of(unit.text) if not unit.name else set()
    _spread(reach, before)
    return reach


def _changed(before: list[Unit], after: list[Unit]) -> list[Unit]:
    """Those that only one side has, unless the other has them in another layout."""
    removed, added = _unmatched(before, after, lambda unit: unit[:-1])
    edited = {unit[:2] for unit in removed} & {unit[:2] for unit in added}

    def as_meant(unit: Unit) -> Hashable:
        return (*unit[:2], unit.meaning()) if unit.meaning and unit[:2] in edited else unit

    return [unit for side in _unmatched(removed, added, as_meant) for unit in side]


def _unmatched(
    before: list[Unit], after: list[Unit], key: Callable[[Unit], Hashable]
) -> tuple[list[Unit], list[Unit]]:
    old, new = ([(key(unit), unit) for unit in side] for side in (before, after))
    counts = Counter(k for k, _ in old)
    counts.subtract(k for k, _ in new)
    return [u for k, u in old if counts[k] > 0], [u for k, u in new if counts[k] < 0]


def reach_of_text(change: Change, tree: Tree, path: str, holds: Callable[[bytes], bool]) -> Reach:
    """What in one file is, or depends on, a declaration whose text `holds` is true of."""
    source = read(change, tree, path, whole_text if is_suite_code(path) else test_text)
    units, reach = source.derived(tests_of(path).units) if source else [], Reach()
    for unit in (unit for unit in units if holds(unit.text)):
        reach.add(unit)
        reach.all_own |= not unit.name or _heads_any_test(unit)
    _spread(reach, units)
    return reach


def only_grew(change: Change, path: str) -> bool:
    old, new = (read(change, tree, path) for tree in (change.before, change.after))
    return old is not None and new is not None and not reach_of(change, path).touches(old.data)


def adds_stand_ins(change: Change, path: str) -> bool:
    """Whether a line that the change added may replace a part of the project."""
    old, new = (getattr(tree.get(path), "data", b"") for tree in (change.before, change.after))
    added = set(new.splitlines()).difference(old.splitlines())
    return tests_of(path).stand_ins.search(b"\n".join(added)) is not None


def users_of(names: set[str], units: list[Unit]) -> set[str]:
    """`names`, and those of the units that depend on them."""
    reach = Reach(names)
    _spread(reach, units)
    return reach.names


def _spread(reach: Reach, units: list[Unit]) -> None:
    """Whatever mentions an affected name is affected."""
    users: dict[str, list[Unit]] = {}
    for unit in units if reach.names and not reach.everything else ():
        for word in words_of(unit.text) - {unit.name}:
            users.setdefault(word, []).append(unit)
    pending = list(reach.names)
    while pending:
        for unit in users.pop(pending.pop(), ()):
            pending += {unit.name, unit.owner} - reach.names
            reach.names.add(unit.owner)
            reach.add(unit)
            reach.all_own |= _heads_any_test(unit)
            if not unit.owner:  # It may be another name for a class of tests.
                reach.classes.add(unit.name)
    reach.names.discard("")


def _heads_any_test(unit: Unit) -> bool:
    """Whether this is the header of a class whose pack does not say which tests it affects."""
    return unit.is_header and unit.effect is not Effect.CLASS
