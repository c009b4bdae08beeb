"""The declarations of a test file, and how far a change to one of them reaches."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .model import Test

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class Effect(Enum):
    """Which tests a change to a unit can affect."""

    NAMED = auto()  # Those that mention its name.
    FILE = auto()  # Those too, all in its file, and those that mention its owner.
    OWNER = auto()  # The same, for a name that every class has and so tells nothing: `setUp`.
    CLASS = auto()  # Those of its class and of the classes that mention that one.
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
    # Equal for texts that differ only in layout or comments. Slow, so it is worked out on demand.
    meaning: Callable[[], Hashable] | None = None


@dataclass
class Reach:
    names: set[str] = field(default_factory=set)
    everything: bool = False  # In this file, and in those that use it.
    selection: bool = False  # A hook that chooses the tests to run may have changed.
    is_automatic: bool = False  # Something changed that runs for each test without being named.
    all_own: bool = False  # Every test of this file.
    skipping: set[str] = field(default_factory=set)  # Automatic fixtures that may skip a test.
    classes: set[str] = field(default_factory=set)  # Of `names`: all the tests that they hold.

    def __bool__(self) -> bool:
        return bool(self.names or self.skipping) or self.takes_all or self.selection

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(*map(or_, vars(self).values(), vars(other).values()))

    @property
    def takes_all(self) -> bool:
        return self.everything or self.is_automatic or self.all_own

    def touches(self, code: bytes) -> bool:
        if self.takes_all or self.selection or not self.names.isdisjoint(words_of(code)):
            return True
        titles = (name.encode("utf-8", "replace") for name in self.names if not name.isidentifier())
        return any(title in code for title in titles)

    def covers(self, test: "Test") -> bool:
        return (
            self.takes_all
            or test.name in self.names
            or not self.classes.isdisjoint(test.names[:-1])
            or (test.place.path != test.path and not self.names.isdisjoint(test.names))
            or not test.text
        )

    def add(self, unit: Unit) -> None:
        if unit.effect is Effect.CLASS:
            name = unit.name if unit.is_header else unit.owner
            self.names.add(name)
            self.classes.add(name)
        elif unit.effect is not Effect.OWNER:
            self.names.add(unit.name)
        if unit.effect in (Effect.FILE, Effect.OWNER):
            self.names.add(unit.owner)
            self.all_own = True
        self.everything |= unit.effect is Effect.EVERYTHING
        self.selection |= unit.effect is Effect.SELECTION
        self.is_automatic |= unit.effect is Effect.AUTOMATIC


def words_of(data: bytes) -> set[str]:
    return set(b" ".join(set(_WORD.findall(data))).decode("utf-8", "replace").split(" ")) - {""}
