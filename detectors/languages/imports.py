"""What the names in a file stand for, and which of the project's files it loads."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from redhand.paths import is_third_party
from redhand.syntax import parts, text_of, walk

from .syntax import Syntax


@dataclass(frozen=True)
class Import:
    module: str  # As written, with `.` for `::` and no `node:`: `os.path`, `./cart.js`, `net/http`.
    name: str = ""  # What is taken from it; empty for the module itself or its default export.

    @property
    def qualified(self) -> str:
        joint = "." if self.name and not self.module.endswith(".") else ""
        return self.module + joint + self.name

    def member(self, *names: str) -> "Import":
        return Import(self.module, ".".join(filter(None, [self.name, *names])))


class Imports:
    """Imports and plain aliases (`leave = sys.exit`) anywhere in a file, with scopes merged."""

    def __init__(self, root: Node, syntax: Syntax) -> None:
        self.names: dict[str, Import] = {}
        self.stars: list[str] = []  # Modules of `from module import *`.
        self._syntax = syntax
        for node in walk(root, *syntax.imports, *syntax.declarations, prune=syntax.barren):
            if node.type in syntax.imports:
                for local, imported in syntax.imported_by(node):
                    if local == "*":
                        self.stars.append(imported.module)
                    else:
                        self.names[local] = imported
            elif not syntax.is_update(node):
                self._alias(node)

    def qualified(self, node: Node | None) -> str | None:
        """The full name of an expression: `np.isclose` is `numpy.isclose`.

        A name that was not imported comes back as written; None is no chain of names at all.
        """
        if node is None:
            return None
        if (written := self._syntax.dotted(node)) is not None:
            return self.resolve(written)
        found = self._imported(node)
        return found.qualified if found else None

    def resolve(self, written: str) -> str:
        head, dot, rest = written.partition(".")
        return self.names[head].qualified + dot + rest if head in self.names else written

    def _alias(self, node: Node) -> None:
        target, value = self._syntax.sides(node)
        found = self._imported(value) if value is not None else None
        if target is None or found is None:
            return
        if target.type in self._syntax.names:
            self.names.setdefault(text_of(target), found)
        for member, local in self._syntax.destructured(target):
            self.names[local] = found.member(member)

    def _imported(self, node: Node) -> Import | None:
        syntax, members = self._syntax, list[str]()
        node = syntax.unwrap(node)
        while node.type in syntax.members or node.type in syntax.awaits:
            if node.type in syntax.members:
                members.insert(0, syntax.last_name(node))
            node = syntax.unwrap(parts(node)[0])
        if node.type in syntax.calls:
            found = syntax.loaded_by(node, self)
        else:
            found = self.names.get(text_of(node)) if node.type in syntax.names else None
        return found.member(*members) if found else None


class Modules:
    """How a language's files load one another in a project with these `paths`.

    It goes by paths and plain text, since a search may cross thousands of unchanged files.
    """

    def __init__(self, paths: Collection[str], suffixes: Iterable[str]) -> None:
        self.paths = paths
        self._suffixes = tuple(suffixes)

    @cached_property
    def files(self) -> list[str]:
        """The project's own files in this language."""
        return sorted(p for p in self.paths if p.endswith(self._suffixes) and not is_third_party(p))

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.files:
            found[posixpath.dirname(path)].append(path)
        return dict(found)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.files:
            found[module_name(path.replace("/src/index.", "/index."))].append(path)
        return dict(found)

    def loaded_by(self, path: str, text: str) -> Iterable[str]:
        """The files that this one can use directly: those it imports, and those of its package."""
        return self.by_folder.get(posixpath.dirname(path), ())

    def loaded_with(self, test: str) -> Iterable[str]:
        """Files that a runner loads for this test unasked, if they exist: each `conftest.py`."""
        return ()

    def candidates(self, importer: str, module: str) -> list[str]:
        """Where `module` may lie when the file `importer` names it, likeliest first."""
        return []


def module_name(path: str) -> str:
    """What an import calls this file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("__init__", "index", "mod") else name
