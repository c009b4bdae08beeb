"""How Cargo finds and runs tests. The interpreter is imported only when needed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ...shell_scripts.documents import document, table
from ...suite.units import Unit
from ..imports import module_name
from ..testing import Tests, imported_words
from .units import units_of

if TYPE_CHECKING:
    from redhand.analysis.protocol import Change
    from redhand.model import Tree

    from ...source.parsing import Source
    from ...suite.code import Code, Semantics
    from ...suite.interpreter.machine import Host, Machine, Operation
    from ...suite.interpreter.values import Arguments, Value
    from ...suite.model import Test
    from ...suite.selection import Filter
    from ...suite.terms import Term

_SELECTING = (
    ("lib",),
    ("bin",),
    ("test",),
    ("package", "autotests"),
    ("workspace", "members"),
    ("workspace", "exclude"),
)


class RustTests(Tests):
    imports = re.compile(rb"\b(?:use|mod) [^;\n]*(?:\{[^;]*)?")
    imports_all = re.compile(rb"pub(?:\(\w+\))? use [\w:]*\*")
    documentation = re.compile(
        rb"(?m)^(?P<text>(?:[ \t]*///.*\n)++)(?:[ \t]*#\[.*\n)*+"
        rb"[ \t]*(?:pub\S* )?(?:[a-z]+ )*(?P<name>\w*)"
    )
    runner_words = re.compile(rb"cargo|nextest")

    @cached_property
    def semantics(self) -> Semantics:
        from ...suite.code import Semantics

        return Semantics(missing_is_none=False)

    @cached_property
    def operations(self) -> Mapping[str, Operation]:
        from .operations import OPERATIONS

        return OPERATIONS

    def lower(self, source: Source) -> Code:
        from ...suite.code import Code

        return Code("file", 1, (), source)

    def collect(self, host: Host, path: str) -> list[Test]:
        from .collection import rust_tests

        return rust_tests(host, path)

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value:
        from .calls import call_function

        return call_function(machine, callee, arguments)

    def units(self, source: Source) -> list[Unit]:
        return units_of(source)

    def uses(self, path: str, text: bytes, other: str) -> bool:
        """Modules of one crate see each other's macros, and a module sees all of its parent."""
        name, crate = module_name(other), re.sub(r"(^|/)(src|tests)/.*", r"\1", other)
        if not path.startswith(crate):
            return False
        is_near = path.startswith(posixpath.dirname(other)) and "macro" in name
        is_child = path.startswith(other.removesuffix(".rs").removesuffix("/mod") + "/")
        is_named = name in imported_words(self.imports, text)
        return is_near or is_child or is_named

    def may_select(self, change: Change, path: str) -> bool:
        if not path.endswith("Cargo.toml"):
            return super().may_select(change, path)
        old, new = (document(change, tree, path) for tree in (change.before, change.after))
        return bool(old) and any(
            table(old, *tables).get(key) != table(new, *tables).get(key)
            for *tables, key in _SELECTING
        )

    def config_filters(self, change: Change, tree: Tree, path: str) -> Iterable[Filter]:
        from .selection import config_filters

        return config_filters(change, tree, path)

    def filters(self, host: Host, folder: str) -> list[Filter]:
        """Each knows its own package."""
        return host.shared(self.changed_filters)

    def command_filters(
        self, path: str, folder: str, program: str, words: Sequence[str]
    ) -> list[Filter] | None:
        from .selection import command_filters

        return command_filters(path, words) if program == "cargo" else None


TESTS = RustTests()
