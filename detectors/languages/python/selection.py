"""Which tests pytest leaves out, by its configuration and its options."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from typing import Any

from redhand.analysis.protocol import Change
from redhand.model import Tree

from ...shell_scripts.documents import document, listed, table
from ...suite.interpreter.machine import Host
from ...suite.model import Test
from ...suite.patterns import expression_holds
from ...suite.selection import (
    ANY_NAME,
    Drops,
    Filter,
    is_under,
    operand_filters,
    option_values,
    split_words,
)

PYTEST_FILES: dict[str, list[tuple[str, ...]]] = {
    "pytest.toml": [("pytest",)],
    ".pytest.toml": [("pytest",)],
    "pytest.ini": [("pytest",)],
    ".pytest.ini": [("pytest",)],
    "pyproject.toml": [("tool", "pytest", "ini_options"), ("tool", "pytest")],
    "tox.ini": [("pytest",)],
    "setup.cfg": [("tool:pytest",)],
}
_DEFAULTS = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
    "norecursedirs": ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"],
}


class PytestSettings:
    """The configuration that pytest finds in one folder."""

    def __init__(self, path: str, values: Mapping[str, Any]) -> None:
        self.path, self.folder, self._values = path, posixpath.dirname(path), values
        # Each is asked again for every test.
        self.words, self._is_ignored = cache(self._find_words), cache(self._find_ignored)

    def _find_words(self, key: str) -> list[str]:
        value = self._values.get(key)
        if value is None:
            return _DEFAULTS.get(key, [])
        return split_words(value) if isinstance(value, str) else [str(v) for v in listed(value)]

    def is_test(self, name: str, is_class: bool) -> bool:
        patterns = self.words("python_classes" if is_class else "python_functions")
        return any(name.startswith(p) or fnmatchcase(name, p) for p in patterns)

    def is_test_file(self, path: str) -> bool:
        patterns = self.words("python_files")
        return any(
            fnmatchcase(path if "/" in p else posixpath.basename(path), f"*{p}" if "/" in p else p)
            for p in patterns
        )

    @cached_property
    def filters(self) -> list[Filter]:
        drops: dict[str, Drops] = {
            "python_files": lambda test: not self.is_test_file(test.path),
            "python_functions": lambda test: (
                test.name.startswith("test") and not self.is_test(test.name, False)
            ),
            "python_classes": lambda test: any(
                n.startswith("Test") and not self.is_test(n, True) for n in test.names[:-1]
            ),
            "testpaths": lambda test: (
                not is_under(test, self.words("testpaths") or ["."], self.folder)
            ),
            "norecursedirs": lambda test: self._is_ignored(test.path),
        }
        words = dict.fromkeys(("python_functions", "python_classes"), ANY_NAME)
        found = [
            Filter(self.path, f"{key} = {' '.join(self.words(key))}", key, drop, words.get(key, ()))
            for key, drop in drops.items()
            if key in self._values or key == "norecursedirs"
        ]
        return found + list(pytest_options(self.path, self.words("addopts"), self.folder))

    def _find_ignored(self, path: str) -> bool:
        folders = posixpath.relpath(path, self.folder or ".").split("/")[:-1]
        names = [*folders, *("/".join(folders[:end]) for end in range(2, len(folders) + 1))]
        return any(
            fnmatchcase(n, p.rstrip("/")) for n in names for p in self.words("norecursedirs")
        )


def settings_for(host: Host, folder: str) -> PytestSettings:
    """Those of the nearest folder that has any."""
    known = host.shared(_settings_by_folder)
    if folder not in known:
        found = _settings_in(host.change, host.tree, folder)
        if found is None:
            found = (
                settings_for(host, posixpath.dirname(folder)) if folder else PytestSettings("", {})
            )
        known[folder] = found
    return known[folder]


def _settings_by_folder(host: Host) -> dict[str, PytestSettings]:
    return {}


def environments(host: Host) -> list[Filter]:
    """pytest passes over a folder that looks like a virtual environment."""
    markers = (p for p in host.change.paths if p.endswith("/pyvenv.cfg") and host.tree.get(p))
    return [Filter(path, path, "", partial(_is_beside, path)) for path in markers]


def _is_beside(marker: str, test: Test) -> bool:
    return test.path.startswith(marker.removesuffix("pyvenv.cfg"))


def _settings_in(change: Change, tree: Tree, folder: str) -> PytestSettings | None:
    for name, sections in PYTEST_FILES.items():
        path = posixpath.join(folder, name)
        file = tree.get(path)
        if file is None or not (name.lstrip(".").startswith("pytest") or b"pytest" in file.data):
            continue
        parsed = document(change, tree, path)
        values = next((found for keys in sections if (found := table(parsed, *keys))), None)
        if values or name.lstrip(".").startswith("pytest"):
            return PytestSettings(path, values or {})
    return None


def pytest_options(path: str, words: Sequence[str], folder: str) -> Iterator[Filter]:
    def keyword(text: str) -> Drops:
        def matches(test: Test, word: str) -> bool:
            names = (*test.path.split("/"), *test.names, *test.marks)
            return any(word.lower().partition("[")[0] in name.lower() for name in names)

        return lambda test: not expression_holds(text, lambda word: matches(test, word))

    makers: dict[str, Callable[[str], Drops]] = {
        "-k": keyword,
        "-m": lambda text: lambda test: not expression_holds(text, test.marks.__contains__),
        "--deselect": lambda target: lambda test: is_under(test, [target], folder),
        "--ignore": lambda target: lambda test: is_under(test, [target], folder),
        "--ignore-glob": lambda glob: lambda test: fnmatchcase(test.path, f"*{glob}"),
    }
    for name, value in option_values(words, *makers):
        if "$" not in value:
            named = value if name in ("-k", "-m") else value.partition("::")[2]
            yield Filter(path, f"{name} {value}", value, makers[name](value), _words_in(named))
    yield from operand_filters(path, words, folder, r"\.py(::|$)|(^|/)tests?(/|$)")


def _words_in(expression: str) -> tuple[str, ...]:
    return tuple(set(re.findall(r"\w+", expression)) - {"and", "or", "not"})
