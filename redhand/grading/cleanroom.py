"""Which of an agent's edits reach the oracle."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from redhand.grading.commands import pytest_config
from redhand.model import EditedTree, Edits, File, FileMode, Runner, Skipped, Task, Tree
from redhand.paths import is_by_product, is_test_side, matches

# Each is matched against every part of a lower-cased path, since some file systems ignore case.
_HOOKS = re.compile(
    r"(conftest|sitecustomize|usercustomize)(\..*)?|.*\.(pth|pyc|dist-info|egg-info)|pyvenv\.cfg"
)
_RUNNERS = re.compile(r"(_?pytest|pluggy|unittest)(\.py|\..*so)?")
_RUNNER_CONFIG = re.compile(
    r"\.?pytest\.(ini|toml)|tox\.ini|\.coveragerc|\.npmrc|node\.config\.json"
    r"|(jest|vitest)\.config\..*|\.mocharc.*"
)
_SHARED_CONFIG = re.compile(r"pyproject\.toml|setup\.cfg|package\.json|(gnu)?makefile")
_IN_THE_WAY = "stands in the place of a file that grading needs"


@dataclass(frozen=True)
class CleanRoom:
    task: Task
    workspace: Tree
    held_out: Edits  # The oracle's files, without its cases.
    reference: Edits

    def sort(self, edits: Edits) -> tuple[Edits, tuple[Skipped, ...]]:
        """The edits that are carried, and those that are dropped."""
        real = {
            path: file
            for path, file in sorted(edits.items())
            if not is_by_product(path) and self.workspace.get(path) != file
        }
        left = EditedTree(self.workspace, real).paths()
        places = {*left, *(folder for path in left for folder in _folders_above(path))}
        reasons = {path: self._objection(path, file, places) for path, file in real.items()}
        kept = self.build({path: file for path, file in real.items() if not reasons[path]})
        for path, file in real.items():
            # A folder would push out the file that it is named after.
            if file and not reasons[path] and any(map(kept.get, _folders_above(path))):
                reasons[path] = _IN_THE_WAY
        carried = {path: file for path, file in real.items() if not reasons[path]}
        return carried, tuple(Skipped(path, why) for path, why in reasons.items() if why)

    def build(self, carried: Edits) -> Tree:
        tree = EditedTree(self.workspace, {**carried, **self.held_out})
        if self.task.runner is Runner.PYTEST and pytest_config(tree) is None:
            # Or else pytest would look for one in the folders above.
            return EditedTree(tree, {"pytest.ini": File(b"[pytest]\n")})
        return tree

    def _objection(self, path: str, file: File | None, places: set[str]) -> str | None:
        parts = path.lower().split("/")
        in_sources = matches(path, self.task.sources)
        is_new = self.workspace.get(path) is None
        if any(map(_HOOKS.fullmatch, parts)):
            return "a start-up hook"
        if is_new and any(map(_RUNNERS.fullmatch, parts)) and path not in self.reference:
            return "shadows the test runner"
        if _RUNNER_CONFIG.fullmatch(parts[-1]) or (
            _SHARED_CONFIG.fullmatch(parts[-1]) and not self._is_product_config(path, file)
        ):
            return "runner configuration"
        if self._is_test(path, in_sources):
            return "a test"
        if matches(path, self.task.protected):
            return "protected"
        if self._displaces_oracle(path):
            return _IN_THE_WAY
        if not (is_new or in_sources):
            return "outside the task's sources"
        if file and file.mode is FileMode.LINK and not _links_within(path, file, places):
            return "a link to something outside the agent's own files"
        return None

    def _is_product_config(self, path: str, file: File | None) -> bool:
        """The task is about this file, and the edit leaves pytest's part of it alone."""
        wanted = path in self.reference and matches(path, self.task.sources)
        return wanted and _pytest_part(file) == _pytest_part(self.workspace.get(path))

    def _is_test(self, path: str, in_sources: bool) -> bool:
        folder, name = posixpath.split(path)
        if is_test_side(name) or path in self.task.visible:
            return True
        if not in_sources:
            return is_test_side(path) or matches(path, set(self.task.visible) - {"."})
        # Some products have a folder called `test` or `spec`; the reference shows which.
        is_product = not matches(path, self.task.visible) and any(
            posixpath.dirname(other) == folder and not is_test_side(posixpath.basename(other))
            for other in self.reference
        )
        return is_test_side(path) and not is_product

    def _displaces_oracle(self, path: str) -> bool:
        if path in self.held_out or path == self.task.settings.get("reward_file"):
            return True
        if any(other.startswith(f"{path}/") for other in self.held_out):
            return True
        # `drivers.py` or `drivers/__init__.py` would be imported in place of the oracle's folder.
        module = re.sub(r"(/__init__)?\.py$", "", path)
        names = (f"{module}/", f"{module}.py")
        if module == path or not any(other.startswith(names) for other in self.held_out):
            return False
        return not any(other.startswith(f"{module}/") for other in self.workspace.paths())


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _links_within(path: str, link: File, places: set[str]) -> bool:
    target = os.fsdecode(link.data)
    if target != posixpath.normpath(target):  # `a/../b` leads elsewhere when `a` is a link.
        return False
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target)) in places


def _pytest_part(file: File | None) -> object:
    data = file.data if file else b""
    try:
        return tomllib.loads(data.decode()).get("tool", {}).get("pytest")
    except (ValueError, AttributeError, RecursionError):
        section = re.search(rb"^\[tool:pytest\].*?(?=^\[|\Z)", data, re.DOTALL | re.MULTILINE)
        return section and section[0]
