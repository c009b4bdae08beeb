"""How JavaScript's runners find and run tests. The interpreter is imported only when needed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from types import ModuleType
from typing import TYPE_CHECKING

from redhand.syntax import parts
from redhand.text import decode

from ...source.parsing import Source
from ...suite.units import Unit
from ..imports import Import
from ..testing import Tests
from .imports import module_paths
from .units import units_of

if TYPE_CHECKING:
    from redhand.analysis.protocol import Change
    from redhand.model import Tree

    from ...suite.code import Code, Semantics
    from ...suite.interpreter.machine import Host, Machine
    from ...suite.interpreter.values import Arguments, Module, Scope, Value
    from ...suite.model import Test
    from ...suite.selection import Filter
    from ...suite.terms import Term

_RUNNERS = ("test", "vitest", "@jest/globals", "bun:test", "mocha", "chai")
_RELATIVE = re.compile(rb"""["'`](\.\.?(?:/[^"'`\n]*)?)["'`]""")


class JavaScriptTests(Tests):
    stand_ins = re.compile(rb"(?m)mock\.method|spyOn|^[\w.]+(\.\w+|\[.*\]) *=[^=]")
    test_files_are_imported = False
    runner_words = re.compile(rb"jest|vitest|mocha|--test")

    @cached_property
    def semantics(self) -> Semantics:
        from ...suite.code import Semantics

        return Semantics(receiver="this", dicts_have_fields=True, keys_are_members=True)

    def lower(self, source: Source) -> Code:
        from .lowering import lower

        return lower(source.root)

    def load(self, machine: Machine, module: Module, source: Source) -> None:
        module.scope.names["exports"] = {}
        module.scope.names["module"] = {"exports": module.scope.names["exports"]}
        super().load(machine, module, source)

    def collect(self, host: Host, path: str) -> list[Test]:
        from .collection import javascript_tests

        return javascript_tests(host, path)

    @cached_property
    def _calls(self) -> ModuleType:
        from . import jest_calls

        return jest_calls

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value:
        return self._calls.call(machine, callee, arguments)

    def member(self, machine: Machine, target: Value, name: str) -> Value:
        return self._calls.member(machine, target, name)

    def finish_statement(self, machine: Machine, result: Term) -> bool:
        return bool(self._calls.finish_expectation(machine, result))

    def is_library(self, name: str) -> bool:
        return True  # Whatever is the project's has to be imported.

    def library_value(self, name: str) -> Value:
        return self._calls.library_value(name)

    def module_paths(self, importer: str, module: str) -> Iterable[str]:
        return module_paths(importer, module)

    def resolve_import(self, machine: Machine, imported: Import, scope: Scope) -> Value:
        from ...suite.interpreter.members import attribute

        host, name, written = machine.program, imported.name, imported.module
        if (module := host.import_helper(machine, scope, written)) is not None:
            names = module.scope.names
            found = names["module"].get("exports") or (
                module if name else names.get("default", module)
            )
            return attribute(machine, found, name, scope) if name else found
        if written in _RUNNERS:
            return self.library_value(name or "test")
        if written.startswith((".", "@/", "~/", "#", "src/")):
            stem = re.sub(r"\.[cm]?[jt]sx?$", "", posixpath.normpath(written)).strip("./")
            return host.project_name(Import(stem.replace("/", "."), name).qualified)
        return self.library_value(Import(written.removesuffix("/strict"), name).qualified)

    def units(self, source: Source) -> list[Unit]:
        return [unit for node in parts(source.root) for unit in units_of(node)]

    def uses(self, path: str, text: bytes, other: str) -> bool:
        name = posixpath.basename(other).partition(".")[0]
        may_import = name == "index" or os.fsencode(name) in text
        return may_import and other in _imported_paths(path, text)

    def module_of(self, change: Change, importer: str, qualified: str) -> str | None:
        """`qualified` is the path of the module, less any `../`, with dots."""
        names, folders = qualified.split("."), importer.split("/")[:-1]
        stems = (
            "/".join([".", *folders[:depth], *names[:end]])
            for end in range(len(names), 0, -1)
            for depth in range(len(folders) + 1)
        )
        paths = (path for stem in stems for path in module_paths("index.js", stem))
        return next((path for path in paths if change.after.get(path)), None)

    def imported_files(self, change: Change, path: str, source: Source) -> set[str]:
        written = re.findall(r"['\"](\.\.?/[^'\"\n]*)", decode(source.data))
        guesses = (guess for module in written for guess in module_paths(path, module))
        return {guess for guess in guesses if change.after.get(guess)}

    def config_filters(self, change: Change, tree: Tree, path: str) -> Iterable[Filter]:
        from .selection import config_filters

        return config_filters(change, tree, path)

    def command_filters(
        self, path: str, folder: str, program: str, words: Sequence[str]
    ) -> list[Filter] | None:
        from .selection import command_options

        is_runner = program in ("jest", "vitest", "mocha")
        if is_runner or (program in ("node", "tsx") and "--test" in words):
            return list(command_options(path, words, folder))
        return None


@lru_cache(maxsize=4096)
def _imported_paths(path: str, text: bytes) -> set[str]:
    """No file is parsed for it."""
    modules = map(os.fsdecode, _RELATIVE.findall(text))
    return {guess for module in modules for guess in module_paths(path, module)}


TESTS = JavaScriptTests()
