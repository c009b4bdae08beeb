"""The files of one tree as a test sees them: helpers are followed, the project stays unknown."""

import builtins
import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Mapping

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import is_test_file

from ...languages.javascript import jest_calls
from ...languages.javascript import lowering as javascript_lowering
from ...languages.python import lowering as python_lowering
from ...languages.python import pytest_calls
from ...syntax import Import, Source, module_paths, read
from ..code import Code, Definition
from ..layout import is_of_suite
from ..model import TOO_LONG, Behaviour, Place
from ..terms import Term, library
from . import builtin_calls
from .expressions import EXPRESSIONS
from .machine import MODULE_NAME, TEST_STEPS, Machine
from .members import attribute
from .statements import STATEMENTS, assign
from .tables import MAX_ROWS
from .values import MISSING, Arguments, Module, Patch, Scope, Value

_STEPS = 200_000
_PYTHON_LIBRARIES = sys.stdlib_module_names | {"pytest", "mock", "hypothesis", "parameterized"}
_SCRIPT_RUNNERS = ("test", "vitest", "@jest/globals", "bun:test", "mocha", "chai")
_CONSTANTS = {
    "typing.TYPE_CHECKING": False,
    "__debug__": True,
    "__name__": MODULE_NAME,
    "undefined": None,
}
_ASSERTING_NAME = re.compile(r"_?(assert|expect|verify|check)(?!_call|_output|out|Logs)")


class Program:
    operations = EXPRESSIONS | STATEMENTS
    assign = staticmethod(assign)

    def __init__(
        self,
        change: Change,
        tree: Tree,
        renames: Callable[[], Mapping[str, str]],
        *,
        in_outline: bool,
    ) -> None:
        self.change, self.tree = change, tree
        self.in_outline = in_outline
        self.max_rows = 0 if in_outline else MAX_ROWS  # Of a table that is followed row by row.
        self.renames = renames  # Of the project's definitions, by the change.
        self.patched_for_all: dict[str, Patch] = {}
        self.not_tests: set[Definition] = set()
        self.on_import: dict[str, Behaviour] = {}  # What a module checks as it is imported.
        self.registry = jest_calls.Registry()
        self._modules: dict[str, Module | None] = {}

    def steps_for(self, path: str) -> int:
        """To load a file or to follow one of its tests. Code without a loop never needs more."""
        file = self.tree.get(path)
        return _STEPS + len(file.data if file else b"")

    def follow(self, place: Place, runs: Iterable[Callable[[Machine], None]]) -> Behaviour:
        """One test, with a run for each set of its parameters."""
        behaviour, steps = Behaviour(), self.steps_for(place.path)
        for run in runs:
            machine = Machine(self, place, steps if self.in_outline else min(TEST_STEPS, steps))
            steps -= machine.steps
            machine.in_test = True
            with machine.contained():
                run(machine)
            machine.report(behaviour)
            steps += machine.steps
            if behaviour.is_cut_short:
                break
        return behaviour

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            self._modules[path] = None
            if (source := read(self.change, self.tree, path)) is not None:
                self._load(path, source)
        return self._modules[path]

    def _load(self, path: str, source: Source) -> None:
        module = self._modules[path] = Module(Scope(path))
        if not module.scope.is_python:
            module.scope.names["exports"] = {}
            module.scope.names["module"] = {"exports": module.scope.names["exports"]}
        elif is_test_file(path) and not re.search(rb"def test|class |test_\w* *=", source.data):
            module.scope.names["__name__"] = "__main__"  # A runner finds nothing: it is a script.
        machine = Machine(self, Place(path, 1), self.steps_for(path))
        with machine.contained():
            machine.run(
                source.derived(_lower_python if module.scope.is_python else _lower_script),
                module.scope,
            )
        module.skips, module.patches = machine.skips, machine.patches
        module.is_loaded = machine.doubt != TOO_LONG
        self.on_import[path] = Behaviour(machine.checks, machine.calls, doubt=machine.doubt)

    def bind_import(self, machine: Machine, local: str, imported: Import, scope: Scope) -> None:
        found = self.imported(machine, imported, scope)
        if local != "*":
            scope.names[local] = found
        elif isinstance(found, Module):
            scope.names.update({n: v for n, v in found.scope.names.items() if n[0] != "_"})

    def imported(self, machine: Machine, imported: Import, scope: Scope) -> Value:
        is_python = scope.is_python
        if (
            is_python
            and imported.name
            and (inner := self._helper(machine, scope, imported.qualified))
        ):
            return inner
        found: Value = self._helper(machine, scope, imported.module)
        if found is None:
            return self._foreign(imported, scope)
        if not is_python:
            exported = found.scope.names["module"].get("exports")
            found = exported or (
                found if imported.name else found.scope.names.get("default", found)
            )
        elif imported.name and imported.name not in found.scope.names:
            return self._foreign(imported, scope)
        return attribute(machine, found, imported.name, scope) if imported.name else found

    def _helper(self, machine: Machine, scope: Scope, name: str) -> Module | None:
        if (module := self.helper(scope, name)) is not None:
            machine.patches.update(module.patches)
            machine.doubt = machine.doubt if module.is_loaded else TOO_LONG
        return module

    def helper(self, scope: Scope, name: str) -> Module | None:
        """The module that `scope` imports as `name`, if it belongs to the suite."""
        if scope.is_python and name.partition(".")[0] in _PYTHON_LIBRARIES - {"test"}:
            return None
        path = next((p for p in module_paths(scope.path, name) if self.tree.get(p)), None)
        return self.module(path) if path is not None and is_of_suite(self.change, path) else None

    def _foreign(self, imported: Import, scope: Scope) -> Value:
        module = imported.module
        if scope.is_python:
            known = module.partition(".")[0] in _PYTHON_LIBRARIES
            # A project may have a module of the same name as one of the standard library.
            shadowed = known and self.tree.get(f"{module}.py") is not None and module != "pytest"
            return self.qualified(
                "library" if known and not shadowed else "name", imported.qualified
            )
        if module in _SCRIPT_RUNNERS:
            return library(imported.name or "test")
        if module.startswith((".", "@/", "~/", "#", "src/")):
            stem = re.sub(r"\.[cm]?[jt]sx?$", "", posixpath.normpath(module)).strip("./")
            return self.qualified("name", Import(stem.replace("/", "."), imported.name).qualified)
        return self.qualified(
            "library", Import(module.removesuffix("/strict"), imported.name).qualified
        )

    def qualified(self, op: str, name: str) -> Value:
        if op == "library":
            name = re.sub(r"^(mock(?=\.[A-Zpc])|mocker(?=\.[A-Z]))", "unittest.mock", name)
            name = name.replace("assert.strict.", "assert.").removeprefix("builtins.")
        else:
            name = ".".join(self.renames().get(part, part) for part in name.split("."))
        return _CONSTANTS[name] if name in _CONSTANTS else Term(op, name)

    def global_name(self, name: str, scope: Scope) -> Value:
        is_library = not scope.is_python or hasattr(builtins, name) or name == "__file__"
        return self.qualified("library" if is_library else "name", name)

    def call_library(self, machine: Machine, callee: Term, arguments: Arguments) -> Value:
        """MISSING where the model knows nothing of `callee`."""
        found = builtin_calls.call(machine, callee, arguments)
        dialect = pytest_calls if machine.place.path.endswith(".py") else jest_calls
        return dialect.call(machine, callee, arguments) if found is MISSING else found

    def discard(self, machine: Machine, result: Term) -> None:
        """A statement worked `result` out and did nothing with it."""
        if jest_calls.finish_expectation(machine, result):
            return
        if (
            result.op == "call"
            and _ASSERTING_NAME.match(result.label)
            and not result.calls("expect", "console.assert")
        ):
            machine.require(Term("passes", None, result))
        elif result.observes and result.op != "error":
            machine.did(result)


def _lower_python(source: Source) -> Code:
    return python_lowering.lower(source.root)


def _lower_script(source: Source) -> Code:
    return javascript_lowering.lower(source.root)
