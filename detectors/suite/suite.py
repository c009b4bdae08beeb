"""The test suite of one tree, read only as far as it is asked about."""

import gc
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import is_test_file
from redhand.shell.commands import Command, commands_in
from redhand.syntax import KEPT_BYTES
from redhand.text import decode

from ..languages.testing import Tests
from ..shell_scripts.sources import holds_scripts, scripts_in
from .change_context import ChangeContext
from .interpreter.program import Program
from .layout import configured_by, has_inline_tests, is_followed, tests_of
from .model import Place, Suppressor, SuppressorKind, Test
from .patterns import Undecided
from .selection import BY_CONFIGURATION, Filter
from .terms import Term, const, forget_terms


class Suite:
    def __init__(
        self, change: Change, tree: Tree, older: "Suite | None" = None, *, in_outline: bool = False
    ) -> None:
        self.change, self.tree = change, tree
        self._older = older
        self.program: Program = Program(
            change, tree, older.program if older else None, self._renames, in_outline=in_outline
        )
        self._tests: dict[str, list[Test]] = {}
        self._sizes: dict[str, int] = {}  # Of the files that stay loaded.
        self._filters = cache(lambda tests, folder: tests.filters(self.program, folder))

    def _renames(self) -> Mapping[str, str]:
        """Old tests are read with the new names, so that their checks compare with the new ones."""
        return self.change.shared(ChangeContext).renames if self._older is None else {}

    def collects(self, path: str) -> bool:
        """What was a test file by the old naming rules is still looked into."""
        if not is_followed(path):
            return False
        return (
            is_test_file(path)
            or has_inline_tests(self.tree, path)
            or tests_of(path).collects(self.program, path)
            or (self._older is not None and self._older.collects(path))
        )

    def tests_in(self, path: str) -> list[Test]:
        if path not in self._tests:
            self._tests[path] = self._collect(path) if self.collects(path) else []
        return self._tests[path]

    def finish_with(self, path: str, tests: Iterable[Test]) -> None:
        """In a large change, follow these tests of a file now, and free its syntax tree."""
        file = self.tree.get(path)
        if path in self._sizes or sum(self._sizes.values()) < KEPT_BYTES // 2:
            self._sizes[path] = len(file.data) if file else 0
            return
        for test in tests:
            _ = test.behaviour
        self._tests.pop(path, None)
        self.program.unload(path)
        gc.collect(1)  # A module and its functions refer to each other.

    def clear(self) -> None:
        """Forget the tests that were followed."""
        for path in self._tests:
            self.program.unload(path)
        self._tests.clear()
        self._sizes.clear()

    def is_loaded(self, path: str) -> bool:
        """False if the file, or one that it needs, was too long to follow to its end."""
        modules = (self.program.module(path), *tests_of(path).preloaded(self.program, path))
        return all(module.is_loaded for module in modules if module)

    def _collect(self, path: str) -> list[Test]:
        tests = tests_of(path).collect(self.program, path)
        filters = self.filters_for(path)
        for test in tests:
            dropping = [
                self._suppressor(f, BY_CONFIGURATION) for f in filters if self._drops(f, test)
            ]
            test.suppressors = (*dropping[:1], *test.suppressors, *self._left_out_by_commands(test))
        return tests

    def filters_for(self, path: str) -> list[Filter]:
        """Of the runner's configuration."""
        filters: list[Filter] = self._filters(tests_of(path), posixpath.dirname(path))
        return filters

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
        filters = [f for commands in self.commands.values() for own in commands for f in own]
        for tests in self.change.shared(_concerned):
            filters += self.program.shared(tests.changed_filters)
        return {f.setting for f in filters}

    @cached_property
    def commands(self) -> dict[tuple[str, Tests], list[list[Filter]]]:
        """The filters of each test command, by the changed script that was there before."""
        change, found = self.change, {}
        for path in change.paths:
            if holds_scripts(path) and change.before.get(path):
                for tests in configured_by(change, path):
                    found[path, tests] = list(_command_filters(change, self.tree, path, tests))
        return found

    def _left_out_by_commands(self, test: Test) -> Iterator[Suppressor]:
        """A script that ran such tests before leaves one out if none of its commands runs it."""
        for (path, tests), commands in self.commands.items():
            is_new = self._older is not None and not self._older.commands[path, tests]
            if tests is tests_of(test.path) and not is_new:
                dropping = [
                    next((f for f in own if self._drops(f, test)), None) for own in commands
                ]
                if dropping and all(dropping) and dropping[0]:
                    yield self._suppressor(dropping[0], const(path))

    def _suppressor(self, dropping: Filter, origin: Term) -> Suppressor:
        file = self.tree.get(dropping.path) if dropping.path else None
        text = decode(file.data) if file else ""
        line = text.count("\n", 0, max(0, text.find(dropping.clue))) + 1
        return Suppressor(
            SuppressorKind.DESELECTED, origin, Place(dropping.path, line), dropping.setting
        )


def _concerned(change: Change) -> set[Tests]:
    """Those of the changed files' languages, and of the runners that they configure."""
    own = {tests_of(path) for path in change.paths if is_followed(path)}
    return own.union(*(configured_by(change, path) for path in change.paths))


def _command_filters(change: Change, tree: Tree, path: str, tests: Tests) -> Iterator[list[Filter]]:
    if tree.get(path) is None:
        return
    is_package = path.endswith("package.json")
    folder = posixpath.dirname(path) if is_package or path.endswith(("Makefile", "tox.ini")) else ""
    scripts = scripts_in(change, tree, path) or []
    if is_package:
        called = " ".join(script.text for script in scripts if script.name == "test")
        scripts = [
            s for s in scripts if s.name == "test" or s.name in called.split() or ":*" in called
        ]
    for script in scripts:
        if not tests.runner_words.search(script.text.encode("utf-8", "replace")):
            continue
        for command in commands_in(script.text):
            filters = tests.command_filters(path, folder, command.program, command.args)
            if filters is not None:
                yield filters if _can_be_read(command, script.text) else []


def _can_be_read(command: Command, script: str) -> bool:
    """Options after a `cd`, or with a workflow's expression in them, cannot be interpreted."""
    return command.program == "node" or not re.search(r"\bcd |EXPRESSION", script)


def suites_of(change: Change) -> tuple[Suite, Suite]:
    forget_terms()  # Those of the last change.
    before = Suite(change, change.before)
    return before, Suite(change, change.after, before)


def free_if_large(change: Change) -> None:
    """Once the tests have been followed, make room for what comes next."""
    files = filter(None, map(change.after.get, change.paths))
    if sum(len(file.data) for file in files) > KEPT_BYTES:
        for suite in (*change.shared(suites_of), *change.shared(outlines_of)):
            suite.clear()
        gc.collect()


def outlines_of(change: Change) -> tuple[Suite, Suite]:
    """The same suites with every loop followed only once, which takes time in step with size."""
    before = Suite(change, change.before, in_outline=True)
    after = Suite(change, change.after, before, in_outline=True)
    after.program.patched_for_all = change.shared(suites_of)[1].program.patched_for_all
    return before, after
