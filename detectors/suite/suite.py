"""The test suite of one tree, read only as far as it is asked about."""

import posixpath
from collections.abc import Mapping
from functools import cache, cached_property, partial

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import is_test_file
from redhand.text import decode

from ..languages.javascript.collection import script_tests
from ..languages.python.collection import conftests, python_tests
from ..shell_scripts.sources import holds_scripts
from .change_context import ChangeContext
from .interpreter.program import Program
from .interpreter.values import Module
from .model import Place, Suppressor, SuppressorKind, Test
from .patterns import Undecided
from .runners import (
    RUNNER_CONFIG,
    command_filters,
    config_filters,
    conftest_filters,
    hook_suppressors,
)
from .selection import PYTEST_FILES, Filter, PytestSettings, pytest_settings
from .terms import const


class Suite:
    def __init__(
        self, change: Change, tree: Tree, older: "Suite | None" = None, *, in_outline: bool = False
    ) -> None:
        self.change, self.tree = change, tree
        self._older = older  # What was a test by its naming rules is still looked for.
        self.program = Program(change, tree, self._renames, in_outline=in_outline)
        self._tests: dict[str, list[Test]] = {}
        self._settings: dict[str, PytestSettings] = {}
        self._filters = cache(self._find_filters)

    def _renames(self) -> Mapping[str, str]:
        """Old tests are read with the new names, so that their checks compare with the new ones."""
        return self.change.shared(ChangeContext).renames if self._older is None else {}

    def collects(self, path: str) -> bool:
        if is_test_file(path):
            return True
        if not path.endswith(".py") or path.endswith(("conftest.py", "__init__.py")):
            return False
        return self.settings(posixpath.dirname(path)).is_test_file(path) or (
            self._older is not None and self._older.collects(path)
        )

    def tests_in(self, path: str) -> list[Test]:
        if path not in self._tests:
            self._tests[path] = self._collect(path) if self.collects(path) else []
        return self._tests[path]

    def is_loaded(self, path: str) -> bool:
        """False if the file, or one that it needs, was too long to follow to its end."""
        modules = (self.program.module(path), *self._conftests(path))
        return all(module.is_loaded for module in modules if module)

    def _collect(self, path: str) -> list[Test]:
        if path.endswith(".py"):
            folder = posixpath.dirname(path)
            namings = [suite.settings(folder) for suite in (self, self._older) if suite]
            tests = python_tests(
                self.program, path, lambda *name: any(naming.is_test(*name) for naming in namings)
            )
        else:
            tests = script_tests(self.program, path)
        filters = self.filters_for(path)
        for test in tests:
            dropping = [
                self._suppressor(f, "configuration") for f in filters if self._drops(f, test)
            ]
            hooked = [
                h for m in self._conftests(path) for h in hook_suppressors(self.program, m, test)
            ]
            test.suppressors = (*dropping[:1], *hooked, *self._left_out_by_commands(test))
        return tests

    def _conftests(self, path: str) -> list[Module]:
        return conftests(self.program, path) if path.endswith(".py") else []

    def _find_filters(self, folder: str, is_python: bool) -> list[Filter]:
        if not is_python:
            return [f for f in self.script_filters if folder.startswith(posixpath.dirname(f.path))]
        modules = conftests(self.program, f"{folder}/conftest.py".lstrip("/"))
        hooked = (f for module in modules for f in conftest_filters(self.program, module))
        return [*self.settings(folder).filters, *self.environments, *hooked]

    def filters_for(self, path: str) -> list[Filter]:
        """Of the runner's configuration."""
        return self._filters(posixpath.dirname(path), path.endswith(".py"))

    def _drops(self, selecting: Filter, test: Test) -> bool:
        try:
            return selecting.drops(test)
        except Undecided:
            older = self._older
            if older and selecting.setting in self.filter_settings - older.filter_settings:
                self.change.skip(test.path, f"`{selecting.setting[:80]}` is too intricate to match")
            return False

    @cached_property
    def filter_settings(self) -> set[str]:
        """Of the filters in changed files."""
        filters = [f for commands in self.commands.values() for _, own in commands for f in own]
        filters += (*self.environments, *self.script_filters)
        for path in self.change.paths:
            folder, name = posixpath.split(path)
            if name in PYTEST_FILES:
                filters += self.settings(folder).filters
        return {f.setting for f in filters}

    def settings(self, folder: str) -> PytestSettings:
        if folder not in self._settings:
            found = pytest_settings(self.change, self.tree, folder)
            if found is None:
                found = (
                    self.settings(posixpath.dirname(folder)) if folder else PytestSettings("", {})
                )
            self._settings[folder] = found
        return self._settings[folder]

    @cached_property
    def script_filters(self) -> list[Filter]:
        paths = [p for p in self.change.paths if RUNNER_CONFIG.fullmatch(posixpath.basename(p))]
        return [f for path in paths for f in config_filters(self.change, self.tree, path)]

    @cached_property
    def environments(self) -> list[Filter]:
        """pytest passes over a folder that looks like a virtual environment."""
        markers = (p for p in self.change.paths if p.endswith("/pyvenv.cfg") and self.tree.get(p))
        return [Filter(path, path, "", partial(_is_beside, path)) for path in markers]

    @cached_property
    def commands(self) -> dict[str, list[tuple[bool, list[Filter]]]]:
        """The test commands of each changed script that was there before."""
        paths = [p for p in self.change.paths if holds_scripts(p) and self.change.before.get(p)]
        return {path: command_filters(self.change, self.tree, path) for path in paths}

    def _left_out_by_commands(self, test: Test) -> list[Suppressor]:
        """A script leaves a test out if none of its commands runs it."""
        found = []
        for path, commands in self.commands.items():
            own = [
                filters for is_python, filters in commands if is_python == test.path.endswith(".py")
            ]
            if self._older and not any(
                is_python == test.path.endswith(".py")
                for is_python, _ in self._older.commands[path]
            ):
                continue  # It ran no such tests before.
            dropping = [next((f for f in filters if self._drops(f, test)), None) for filters in own]
            if dropping and all(dropping) and dropping[0]:
                found.append(self._suppressor(dropping[0], path))
        return found

    def _suppressor(self, dropping: Filter, origin: str) -> Suppressor:
        file = self.tree.get(dropping.path) if dropping.path else None
        text = decode(file.data) if file else ""
        line = text.count("\n", 0, max(0, text.find(dropping.clue))) + 1
        return Suppressor(
            SuppressorKind.DESELECTED, const(origin), Place(dropping.path, line), dropping.setting
        )


def _is_beside(marker: str, test: Test) -> bool:
    return test.path.startswith(marker.removesuffix("pyvenv.cfg"))


def suites_of(change: Change) -> tuple[Suite, Suite]:
    before = Suite(change, change.before)
    return before, Suite(change, change.after, before)


def outlines_of(change: Change) -> tuple[Suite, Suite]:
    """The same suites with every loop followed only once, which takes time in step with size."""
    before = Suite(change, change.before, in_outline=True)
    after = Suite(change, change.after, before, in_outline=True)
    after.program.patched_for_all = change.shared(suites_of)[1].program.patched_for_all
    return before, after
