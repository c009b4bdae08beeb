"""Which names a change to a file can affect, so that other tests are not followed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import or_
from typing import NamedTuple

from tree_sitter import Node

from redhand.analysis.protocol import Change

from ..syntax import Language, Source, parts, read, text_of, walk
from ..syntax.imports import imported_by

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
# Runners use these without a test naming them.
_IMPLICIT = re.compile(
    r"pytestmark|pytest_plugins|pytest_generate_tests|__\w+__|(?i:(async)?(set_?up|tear_?down)\w*)|\*"
)
SELECTING_HOOKS = (
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_itemcollected",
    "pytest_pycollect_makeitem",
    "pytest_runtest_setup",
)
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
    everything: bool = False  # In this file, and in those that use it.
    selection: bool = False  # A hook that chooses the tests to run may have changed.
    is_automatic: bool = False  # Something changed that runs for each test without being named.
    all_own: bool = False  # Every test of this file.
    skipping: set[str] = field(default_factory=set)  # Autouse fixtures that may skip a test.

    def __bool__(self) -> bool:
        return bool(self.names or self.skipping) or self.takes_all or self.selection

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(*map(or_, vars(self).values(), vars(other).values()))

    @property
    def takes_all(self) -> bool:
        return self.everything or self.is_automatic or self.all_own

    def touches(self, code: bytes) -> bool:
        return self.takes_all or self.selection or not self.names.isdisjoint(words_of(code))

    def add(self, unit: Unit) -> None:
        is_implicit = _IMPLICIT.fullmatch(unit.name) is not None
        is_automatic = not unit.name or b"autouse" in unit.text
        self.names.add(unit.owner if is_implicit and unit.owner else unit.name)
        if unit.owner and (is_implicit or is_automatic):
            self.names.add(unit.owner)
            self.all_own = True
        elif is_implicit or (not unit.name and b"def " in unit.text[:200]):
            self.everything = True
        elif unit.name in SELECTING_HOOKS:
            self.selection = True
        elif is_automatic:
            self.is_automatic |= _CAN_WEAKEN.search(unit.text) is not None


def words_of(data: bytes) -> set[str]:
    return {word.decode("utf-8", "replace") for word in set(_WORD.findall(data))}


def reach_of(old: Source | None, new: Source | None, outside: Iterable[str] = ()) -> Reach:
    """Among the names of `old`. `outside` holds names whose meaning changed in other files."""
    before, after = (source.derived(_units) if source else [] for source in (old, new))
    old_names = {unit.name for unit in before}
    old_classes = {unit.name for unit in before if unit.is_header} | {""}
    variables = {u.name for u in before if u.name and re.match(rb"\w+ *[:=]", u.text)}
    removed, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
    reach = Reach(set(outside))
    for unit in (*removed, *added):
        if unit.owner in old_classes:
            reach.add(unit)
            reach.all_own |= unit.is_header and unit.name in old_names
            # Such as `CASES.pop()`.
            reach.names |= variables & words_of(unit.text) if not unit.name else set()
    _spread(reach, before)
    if old is not None and old.language == Language.JAVASCRIPT:
        # Its tests, hooks and exports are statements with no name.
        unnamed = (u for u in before if not u.name and not reach.names.isdisjoint(words_of(u.text)))
        reach.everything = any(chain(unnamed, (u for u in (*removed, *added) if not u.name)))
        reach.is_automatic = False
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
            reach.all_own |= unit.is_header
    reach.names.discard("")


def _units(source: Source) -> list[Unit]:
    if source.language == Language.JAVASCRIPT:
        return [unit for node in parts(source.root) for unit in _script_units(node)]
    return list(_units_of(source.root, ""))


def _script_units(node: Node) -> Iterator[Unit]:
    inner = node.child_by_field_name("declaration") or node
    is_default = (node.text or b"").startswith(b"export default")
    if node.type == "import_statement":
        yield from (Unit("", local, i.qualified.encode()) for local, i in imported_by(node))
        return
    for declared in parts(inner) if inner.type == "lexical_declaration" else [inner]:
        name = declared.child_by_field_name("name")
        is_named = name is not None and name.type.endswith("identifier") and not is_default
        # A call runs as the file loads, and may declare a test or a stand-in.
        runs = declared.type == "variable_declarator" and any(
            walk(declared, "call_expression", prune=("arrow_function", "function_expression"))
        )
        yield Unit("", text_of(name) if is_named else "", declared.text or b"")
        yield from [Unit("", "", declared.text or b"")] if runs else ()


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
