"""How Go's tests are found and followed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from redhand.paths import is_suite_code
from redhand.syntax import parts

from ...suite.code import Semantics
from ...suite.units import Effect, Unit
from ..testing import Tests
from .imports import IMPORTS, declared_in, folders_of, is_standard, package_name
from .syntax import SYNTAX, ZEROS

if TYPE_CHECKING:
    from ...source.parsing import Source
    from ...suite.code import Code
    from ...suite.interpreter.machine import Host, Machine
    from ...suite.interpreter.values import Arguments, Scope, Value
    from ...suite.model import Test
    from ...suite.selection import Filter
    from ...suite.terms import Term
    from ..imports import Import

_BUILT_IN = {*ZEROS, "append", "cap", "close", "copy", "delete", "len", "make", "max", "min", "new"}
_BUILT_IN |= {"panic", "print", "println", "recover"}
_FRAMEWORKS = re.compile(r"/testify/|/go-cmp/|^gotest\.tools/|/x/exp/")


class GoTests(Tests):
    semantics = Semantics()
    automatic = re.compile(rb"(?m)^func TestMain\(")
    imports = re.compile(IMPORTS.encode())
    runner_words = re.compile(rb"\bgo +test\b|gotestsum")

    def lower(self, source: Source) -> Code:
        from .lowering import lower

        return lower(source.root)

    def collect(self, host: Host, path: str) -> list[Test]:
        from .collection import go_tests

        return go_tests(host, path)

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value:
        from .testing_calls import call

        return call(machine, callee, arguments)

    def member(self, machine: Machine, target: Value, name: str) -> Value:
        from .testing_calls import member

        return member(machine, target, name)

    def finish_statement(self, machine: Machine, result: Term) -> bool:
        from .testing_calls import finish_statement

        return finish_statement(machine, result)

    def is_library(self, name: str) -> bool:
        return name in _BUILT_IN

    def library_value(self, name: str) -> Value:
        from ...suite.interpreter.assertions import OPERATING_SYSTEM

        return OPERATING_SYSTEM if name == "runtime.GOOS" else super().library_value(name)

    def resolve_import(self, machine: Machine, imported: Import, scope: Scope) -> Value:
        """A package of helpers is one module, with the names of all its files."""
        from ...suite.interpreter.values import Module

        host, name = machine.program, package_name(imported.module)
        if is_standard(imported.module) or _FRAMEWORKS.search(imported.module):
            return self.library_value(name)
        folders = folders_of(scope.path, imported.module)
        paths = next(filter(None, map(host.files_in, folders)), [])
        helpers = (p for p in paths if re.search(r"(?<!_test)\.go$", p) and is_suite_code(p))
        if not (modules := list(filter(None, map(host.module, helpers)))):
            return host.project_name(name)
        package = Module(host.scope_of(modules[0].scope.path))
        package.scope.names = {k: v for module in modules for k, v in module.scope.names.items()}
        return package

    def shares_scope(self, path: str, other: str) -> bool:
        return True

    def may_declare(self, path: str, data: bytes, name: str) -> bool:
        return name in declared_in(data)

    def units(self, source: Source) -> list[Unit]:
        """`TestMain` only decides which tests count, and a method is a part of its type."""
        found = [
            unit._replace(effect=Effect.SELECTION) if unit.name == "TestMain" else unit
            for unit in super().units(source)
        ]
        methods = ((SYNTAX.class_name(node), node.text) for node in parts(source.root))
        return found + [Unit("", owner, text or b"") for owner, text in methods if owner]

    def uses(self, path: str, text: bytes, other: str) -> bool:
        is_beside = posixpath.dirname(path) == posixpath.dirname(other)
        return is_beside or (not other.endswith("_test.go") and super().uses(path, text, other))

    def command_filters(
        self, path: str, folder: str, program: str, words: Sequence[str]
    ) -> list[Filter] | None:
        from .selection import command_filters

        start = {"go": "test", "gotestsum": "--"}.get(program)
        if start not in words:
            return [] if program == "gotestsum" else None
        return list(command_filters(path, folder, words[words.index(start) + 1 :]))


TESTS = GoTests()
