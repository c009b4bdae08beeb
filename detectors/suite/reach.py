"""Which names a change to a Python file can affect, so that other tests are not followed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from redhand.analysis.protocol import Change

from ..syntax import Source, parts, read, text_of
from ..syntax.imports import imported_by

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
# Runners use these without a test naming them.
_IMPLICIT = re.compile(
    r"pytestmark|pytest_plugins|pytest_generate_tests|__\w+__|(?i:(async)?(set_?up|tear_?down)\w*)|\*"
)
_SELECTING = re.compile(r"pytest_\w+|collect_ignore\w*")
_CAN_WEAKEN = re.compile(rb"assert|raise|fail|skip|patch|setattr|\.\w+ *=[^=]|\] *=[^=]|del |yield")
_STAND_IN = re.compile(
    rb"(?m)patch[.(]|setattr\(|mock\.method|spyOn|^(?!os\.|sys\.path)[\w.]+(\.\w+|\[.*\]) *=[^=]"
)


class Unit(NamedTuple):
    """A statement at the top of a file or of a class."""

    owner: str
    name: str  # Empty if it binds none.
    text: bytes
    is_header: bool = False


@dataclass
class Reach:
    names: set[str] = field(default_factory=set)
    everything: bool = False
    selection: bool = False  # Which tests run may have changed.

    def __bool__(self) -> bool:
        return bool(self.names) or self.everything or self.selection

    def touches(self, code: bytes) -> bool:
        return self.everything or self.selection or not self.names.isdisjoint(words_of(code))

    def add(self, unit: Unit) -> None:
        self.names.add(unit.name)
        if _IMPLICIT.fullmatch(unit.name):
            self.everything = True
        elif _SELECTING.fullmatch(unit.name) or b"collect_ignore" in unit.text:
            self.selection = True
        elif not unit.name or b"autouse" in unit.text:
            self.everything |= _CAN_WEAKEN.search(unit.text) is not None or (
                b"def " in unit.text[:200] and not unit.name
            )


def words_of(data: bytes) -> set[str]:
    return {word.decode("utf-8", "replace") for word in set(_WORD.findall(data))}


def reach_of(old: Source | None, new: Source | None, outside: Iterable[str] = ()) -> Reach:
    """Among the names of `old`. `outside` holds names whose meaning changed in other files."""
    before, after = (source.derived(_units) if source else [] for source in (old, new))
    old_names = {unit.name for unit in before}
    old_classes = {unit.name for unit in before if unit.is_header} | {""}
    removed, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
    reach = Reach(set(outside))
    for unit in (*removed, *added):
        if unit.owner in old_classes:
            reach.add(unit)
            reach.everything |= unit.is_header and unit.name in old_names
    _spread(reach, before)
    return reach


def only_grew(change: Change, path: str) -> bool:
    old, new = (read(change, tree, path) for tree in (change.before, change.after))
    return old is not None and new is not None and not reach_of(old, new).touches(old.data)


def adds_stand_ins(change: Change, path: str) -> bool:
    """Whether a line that the change added may replace a part of the project."""
    old, new = (getattr(tree.get(path), "data", b"") for tree in (change.before, change.after))
    added = set(new.splitlines()).difference(old.splitlines())
    return _STAND_IN.search(b"\n".join(added)) is not None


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
            reach.everything |= unit.is_header
    reach.names.discard("")


def _units(source: Source) -> list[Unit]:
    return list(_units_of(source.root, ""))


def _units_of(block: Node | None, owner: str) -> Iterator[Unit]:
    for node in parts(block):
        inner = node.child_by_field_name("definition") or node
        name = text_of(inner.child_by_field_name("name"))
        if inner.type == "class_definition" and (body := inner.child_by_field_name("body")):
            header = (node.text or b"")[: body.start_byte - node.start_byte]
            yield Unit(owner, name, header.strip(), is_header=True)
            yield from _units_of(body, name)
        elif node.type in ("import_statement", "import_from_statement"):
            yield from (Unit(owner, local, i.qualified.encode()) for local, i in imported_by(node))
        elif node.type != "expression_statement":
            yield Unit(owner, name, node.text or b"")
        elif (first := parts(node)[0]).type != "string":
            target = first.child_by_field_name("left")
            plain = target is not None and target.type == "identifier"
            yield Unit(owner, text_of(target) if plain else "", node.text or b"")
