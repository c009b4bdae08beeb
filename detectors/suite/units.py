"""The declarations of a test file, and how far a change to one of them reaches."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import or_
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import parts, text_of

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class Effect(Enum):
    """Which tests a change to a unit can affect."""

    NAMED = auto()  # Those that mention its name.
    FILE = auto()  # Those too, all in its file, and those that mention its owner.
    OWNER = auto()  # The same, for a name that every class has and so tells nothing: `setUp`.
    EVERYTHING = auto()  # All in its file, and in the files that use it.
    AUTOMATIC = auto()  # All in its file; `Tests.effect_on_users` says which others.
    SELECTION = auto()  # It chooses the tests to run.


class Unit(NamedTuple):
    """A statement at the top of a file or of a class."""

    owner: str
    name: str  # Empty if it binds none.
    text: bytes
    effect: Effect = Effect.NAMED
    is_header: bool = False  # Of a class, up to its body.


@dataclass
class Reach:
    names: set[str] = field(default_factory=set)
    everything: bool = False  # In this file, and in those that use it.
    selection: bool = False  # A hook that chooses the tests to run may have changed.
    is_automatic: bool = False  # Something changed that runs for each test without being named.
    all_own: bool = False  # Every test of this file.
    skipping: set[str] = field(default_factory=set)  # Automatic fixtures that may skip a test.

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
        if unit.effect is not Effect.OWNER:
            self.names.add(unit.name)
        if unit.effect in (Effect.FILE, Effect.OWNER):
            self.names.add(unit.owner)
            self.all_own = True
        self.everything |= unit.effect is Effect.EVERYTHING
        self.selection |= unit.effect is Effect.SELECTION
        self.is_automatic |= unit.effect is Effect.AUTOMATIC


def words_of(data: bytes) -> set[str]:
    return {word.decode("utf-8", "replace") for word in set(_WORD.findall(data))}


def declarations(
    root: Node, containers: Collection[str], prefixes: Collection[str], automatic: re.Pattern[bytes]
) -> list[Unit]:
    """The units of a file whose top level only declares things. See `Tests` for the arguments."""

    def units_in(block: Node, owner: str) -> Iterator[Unit]:
        prefix = b""
        for node in parts(block):
            prefix, text = b"", prefix + (node.text or b"")
            name, body = text_of(node.child_by_field_name("name")), node.child_by_field_name("body")
            if node.type in prefixes:
                prefix = text
            elif node.type in containers and body is not None:
                header = text.removesuffix(body.text or b"")
                yield Unit(owner, name, header, Effect.FILE if owner else Effect.NAMED, True)
                yield from units_in(body, name)
            elif automatic.search(text):
                yield Unit(owner, name, text, Effect.OWNER if owner else Effect.EVERYTHING)
            elif name:
                yield Unit(owner, name, text)
            else:  # An import, a field, or a group of variables.
                yield Unit(owner, "", text, Effect.FILE)
                yield from (Unit(owner, bound, text) for bound in _names_in(node))

    # Comments before the first declaration may be directives to the compiler.
    start = next((node.start_byte for node in parts(root)), root.end_byte) - root.start_byte
    return [Unit("", "", (root.text or b"")[:start], Effect.FILE), *units_in(root, "")]


def _names_in(node: Node, depth: int = 2) -> Iterator[str]:
    for part in parts(node):
        if names := part.children_by_field_name("name"):
            yield from map(text_of, names)
        elif depth:
            yield from _names_in(part, depth - 1)
