"""The tests, old and new, that a change can have affected."""

import os
import posixpath

from redhand.analysis.protocol import Change

from ..syntax import Language, language_of, read
from .layout import is_suite_code
from .model import Test
from .reach import Reach, adds_stand_ins, reach_of, words_of
from .runners import RUNNER_CONFIG
from .selection import PYTEST_FILES
from .suite import Suite, suites_of

MAX_UNCHANGED_FILES = 300
_TOO_MANY = f"the change reaches more than {MAX_UNCHANGED_FILES} unchanged test files"
_EVERYWHERE = ""  # As the path of a file that every other one uses: its name is in any text.


class Scope:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.before, self.after = change.shared(suites_of)
        self.old: list[Test] = []
        self.new: list[Test] = []
        self.unloaded: set[str] = set()  # Files whose tests may not all have been found.
        self._gathered: list[str] = []
        self._reaches: dict[str, Reach] = {}
        code = list(filter(_is_code, change.paths))
        for path in code:
            self._reach_changed(path)
        mocking = [path for path in code if adds_stand_ins(change, path)]
        self._reach_unchanged(code, self._patched_on_import(mocking))
        touched = [
            path for path, reach in self._reaches.items() if self._touches_old_code(path, reach)
        ]
        for path in touched:
            self._gather(path, self._reaches[path])
        if self.old:  # A lost check may have moved into a file that only grew.
            for path in sorted(set(code) - set(touched) - set(change.skipped)):
                self._gather(path, Reach())
        self.added_with_stand_ins = [test for path in mocking for test in self._added_tests(path)]

    def _added_tests(self, path: str) -> list[Test]:
        known = {test.names for test in self.before.tests_in(path)}
        return [test for test in self.after.tests_in(path) if test.names not in known]

    def _patched_on_import(self, paths: list[str]) -> set[str]:
        """pytest imports every file first, so what one replaces as it loads is replaced for all."""
        for path in paths:
            if path.endswith("__init__.py") or (path.endswith(".py") and self.after.collects(path)):
                old, new = (suite.program.module(path) for suite in (self.before, self.after))
                known = old.patches if old else {}
                patches = new.patches if new else {}
                self.after.program.patched_for_all |= {
                    n: p for n, p in patches.items() if n not in known
                }
        return {name.removesuffix(".*") for name in self.after.program.patched_for_all}

    def unaffected(self, words: set[str]) -> list[Test]:
        """The other tests of the affected files that mention one of `words`."""
        taken = set(self.new)
        tests = (test for path in self._gathered for test in self.after.tests_in(path))
        return [test for test in tests if test not in taken and words & words_of(test.text)]

    def _reach_changed(self, path: str) -> None:
        change = self.change
        old, new = (read(change, tree, path) for tree in (change.before, change.after))
        if path in change.skipped or (old is None and not path.endswith("conftest.py")):
            return
        is_python = path.endswith(".py")
        self._reaches[path] = reach_of(old, new) if is_python else Reach(everything=True)

    def _reach_unchanged(self, code: list[str], patched: set[str]) -> None:
        """Through conftest.py, shared helpers, data files and the runner's configuration."""
        change, shared, narrowed = self.change, self._shared(patched), self._narrowed()
        if not shared and not narrowed:
            return
        paths = sorted(filter(_is_code, change.before.paths()))
        # Helpers first, since tests reach other helpers through them.
        for path in sorted(paths, key=self.before.collects):
            reach = self._reach_through(path, shared)
            reach.selection |= narrowed
            if not reach or path in change.skipped:
                continue
            if len(self._reaches) >= len(code) + MAX_UNCHANGED_FILES:
                change.skip("test suite", _TOO_MANY)
                return
            self._reaches[path] = reach
            if not self.before.collects(path) and (reach.names or reach.everything):
                shared[path] = reach

    def _shared(self, patched: set[str]) -> dict[str, Reach]:
        """The changed files that others may use: helpers, tables and base classes."""
        shared = {_EVERYWHERE: Reach(patched)} if patched else {}
        for path, reach in self._reaches.items():
            if reach and (not self.before.collects(path) or b"class " in self._old_data(path)):
                shared[path] = reach
        for path in self.change.paths:
            if path.endswith(".json") and is_suite_code(path) and self._old_data(path):
                shared[path] = Reach(everything=True)
        return shared

    def _old_data(self, path: str) -> bytes:
        file = self.change.before.get(path)
        return file.data if file else b""

    def _reach_through(self, path: str, shared: dict[str, Reach]) -> Reach:
        own, data = self._reaches.get(path, Reach()), self._old_data(path)
        found = Reach(set(), own.everything, own.selection)
        for other, reach in shared.items():
            if other != path and _may_use(path, data, other):
                found.names |= reach.names
                found.everything |= reach.everything
                found.selection |= reach.selection
        if found.everything or not found.names or not (used := found.names & words_of(data)):
            return Reach(own.names, found.everything, found.selection)
        change = self.change
        spread = reach_of(read(change, change.before, path), read(change, change.after, path), used)
        spread.selection |= found.selection
        return spread

    def _narrowed(self) -> bool:
        """Whether the runner's configuration or a test command has a filter that it had not."""

        def settings(suite: Suite) -> set[str]:
            filters = [
                f for commands in suite.commands.values() for _, own in commands for f in own
            ]
            filters += suite.environments
            for path in self.change.paths:
                folder, name = posixpath.split(path)
                if name in PYTEST_FILES:
                    filters += suite.settings(folder).filters
                elif RUNNER_CONFIG.fullmatch(name):
                    filters += suite.script_filters
            return {f.setting for f in filters}

        return bool(settings(self.after) - settings(self.before))

    def _touches_old_code(self, path: str, reach: Reach) -> bool:
        file = self.change.before.get(path)
        return file is not None and reach.touches(file.data)

    def _gather(self, path: str, reach: Reach) -> None:
        self._gathered.append(path)
        old, new = self.before.tests_in(path), self.after.tests_in(path)
        if self.before.collects(path) and not all(
            s.is_loaded(path) for s in (self.before, self.after)
        ):
            self.unloaded.add(path)
        hindrances = {test.names: set(test.hindrances) for test in new}
        affected = {
            test.names
            for test in old
            if reach.everything
            or test.name in reach.names
            or not test.text
            or hindrances.get(test.names) != set(test.hindrances)
        }
        kept = {test.names for test in old} - affected
        self.old += [test for test in old if test.names in affected]
        self.new += [test for test in new if test.names not in kept]


def _is_code(path: str) -> bool:
    return language_of(path) in (Language.PYTHON, Language.JAVASCRIPT) and is_suite_code(path)


def _may_use(path: str, data: bytes, other: str) -> bool:
    folder, name = posixpath.split(other)
    if name == "conftest.py" and path.endswith(".py") and f"/{path}".startswith(f"/{folder}"):
        return True
    is_package = name.startswith(("__init__.", "index."))
    return os.fsencode(posixpath.basename(folder) if is_package else name.partition(".")[0]) in data
