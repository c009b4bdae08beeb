"""How JUnit finds and runs tests. The interpreter is imported only when needed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING

from tree_sitter import Node

from redhand.syntax import field, parts, text_of

from ...shell_scripts.sources import holds_scripts
from ...source.parsing import Source
from ...suite.units import Effect, Unit
from ..testing import Tests
from .imports import modules_of, split_name
from .syntax import SYNTAX, TYPE_DECLARATIONS, members_of, modifiers_of

if TYPE_CHECKING:
    from redhand.analysis.protocol import Change
    from redhand.model import Tree

    from ...suite.code import Code, Semantics
    from ...suite.interpreter.machine import Host, Machine, Operation
    from ...suite.interpreter.values import Arguments, Value
    from ...suite.model import Test
    from ...suite.selection import Filter
    from ...suite.terms import Term

# The head of a member that runs although no test names it.
_AUTOMATIC = re.compile(r"@(?:\w+\.)*(?:Before|After|Parameters|Override|Rule)|setUp\(|tearDown\(")


class JavaTests(Tests):
    # A class of the same package is used with no import.
    imports = re.compile(rb"(?:extends|implements|new|import) [\w., ]+|@\w+|\b[A-Z]\w*[.:#]")
    stand_ins = re.compile(rb"\b(?:when|given)\(")
    runner_words = re.compile(rb"(?i)mvn|gradle|surefire|test")

    @cached_property
    def semantics(self) -> Semantics:
        from ...suite.code import Semantics

        failures = ("AssertionError", "AssertionFailedError", "Error", "Throwable")
        return Semantics(failures=(*failures, "ComparisonFailure"))

    @cached_property
    def operations(self) -> Mapping[str, Operation]:
        from .operations import OPERATIONS

        return OPERATIONS

    def lower(self, source: Source) -> Code:
        from .lowering import lower

        return lower(source.root)

    def collect(self, host: Host, path: str) -> list[Test]:
        from .collection import java_tests

        return java_tests(host, path)

    @cached_property
    def _calls(self) -> ModuleType:
        from . import assertions

        return assertions

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value:
        return self._calls.call(machine, callee, arguments)

    def finish_statement(self, machine: Machine, result: Term) -> bool:
        return bool(self._calls.finish_statement(machine, result))

    def units(self, source: Source) -> list[Unit]:
        return [unit for node in parts(source.root) for unit in _units(node, "")]

    def uses(self, path: str, text: bytes, other: str) -> bool:
        name = os.fsencode(posixpath.basename(other).removesuffix(".java"))
        is_namesake = posixpath.basename(path) == posixpath.basename(other)
        if is_namesake or name not in text:
            return False
        return re.search(rb"\b%b\b" % re.escape(name), text) is not None

    def module_of(self, change: Change, importer: str, qualified: str) -> str | None:
        paths = change.shared(modules_of).candidates(importer, split_name(qualified)[0])
        return next((path for path in paths if change.after.get(path)), None)

    def may_select(self, change: Change, path: str) -> bool:
        from .build_files import options_in

        if holds_scripts(path):
            return super().may_select(change, path)
        return options_in(change.before, path) != options_in(change.after, path)

    def config_filters(self, change: Change, tree: Tree, path: str) -> Iterable[Filter]:
        from .selection import config_filters

        return config_filters(change, tree, path)

    def filters(self, host: Host, folder: str) -> list[Filter]:
        from .selection import filters_above

        return filters_above(host, folder)

    def command_filters(
        self, path: str, folder: str, program: str, words: Sequence[str]
    ) -> list[Filter] | None:
        from .selection import command_filters

        return command_filters(path, program, words)


def _units(node: Node, owner: str, base: str = "") -> Iterator[Unit]:
    """`base` is the abstract class around it, whose tests run in files that do not name them."""
    text, name = node.text or b"", text_of(field(node, "name"))
    if node.type in TYPE_DECLARATIONS:
        header = SYNTAX.head_of(node).encode("utf-8", "replace")
        yield Unit(owner, name, header, is_header=True)
        is_abstract = node.type == "interface_declaration" or "abstract" in modifiers_of(node)
        if base:
            yield Unit(base, name, header, Effect.FILE)
        for member in members_of(node):
            yield from _units(member, name, base or (name if is_abstract else ""))
    elif node.type in SYNTAX.imports:
        for local, imported in SYNTAX.imported_by(node):
            is_all = local == "*"
            yield Unit(
                "", local, imported.qualified.encode(), Effect.FILE if is_all else Effect.NAMED
            )
    elif variables := node.children_by_field_name("declarator"):
        yield from (Unit(owner, text_of(field(variable, "name")), text) for variable in variables)
    elif owner:
        head = SYNTAX.head_of(node)
        is_automatic = name in ("", owner) or _AUTOMATIC.search(head)
        yield Unit(owner, name, text, Effect.OWNER if is_automatic else Effect.NAMED)
        if base and (is_automatic or re.search(r"@[\w.]*Test| test", head)):
            yield Unit(base, name, text, Effect.FILE)


TESTS = JavaTests()
