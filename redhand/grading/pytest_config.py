"""A project's pytest settings, and the arguments that run its tests under them."""

import configparser
import glob
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from redhand.model import Tree
from redhand.paths import folders_above

_SECTIONS = {  # In pytest's order.
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_CACHE_OPTIONS = (
    r"--(lf|ff|nf|lfnf|sw(-.*)?|last-failed.*|failed-first|new-first|stepwise.*|cache-.*)"
)
# These stop early, reorder, retry, run elsewhere or only change the report.
_DROPPED = re.compile(
    rf"{_CACHE_OPTIONS}|-[xvqlrfdnc]|--(exitfirst|maxfail|verbos.*|quiet|showlocals|tb|color"
    r"|co|collect-?only|setup-(only|plan)|fixtures.*|pdb|trace|assert|strict-config|config-file"
    r"|rootdir|confcutdir|(no-)?cov(-.*)?|numprocesses|maxprocesses|dist|tx|max-worker-restart"
    r"|looponfail|forked|boxed|reruns.*|only-rerun|rerun-except|force-flaky|random(ly|-order).*"
    r"|reverse|testmon.*|picked|splits|group)|-p ?(pytest_)?random(ly|_order)|-p ?no:terminal"
)
# These say which tests make up the suite, so they have no place where the tests are named.
_SELECTING = re.compile(r"-[km]|--(deselect|ignore(-glob)?|pyargs|doctest-(modules|glob))|[^-].*")
_TAKES_NO_VALUE = re.compile(
    r"-[xsvqlfd]|--(lf|ff|nf|sw|last-failed|failed-first|new-first|stepwise|cache-clear|exitfirst"
    r"|verbose|quiet|showlocals|strict.*|pyargs|doctest-modules|disable-.*|no-.*|cov-branch)"
)


@dataclass(frozen=True)
class PytestConfig:
    path: str = ""  # Empty where the project has none.
    settings: Mapping[str, Any] = field(default_factory=dict)

    def words(self, key: str) -> list[str]:
        value = self.settings.get(key, "")
        try:
            return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value))
        except ValueError:
            return []

    def visible_options(self) -> list[str]:
        """Leave no cache behind unless `addopts` uses it, and print counts that can be read."""
        words = self.words("addopts")
        uses_cache = any(re.match(_CACHE_OPTIONS, word) for word in words)
        colours = any(word.startswith("--color") for word in words)
        return [
            *([] if uses_cache else ["-p", "no:cacheprovider"]),
            *(["--color=no"] if colours else []),
        ]

    def options(self, *, selecting: bool = False) -> list[str]:
        """What grading keeps of `addopts`, which it otherwise switches off."""
        kept = ["-c", self.path] if "/" in self.path else []
        for option in _options(self.words("addopts")):
            name = " ".join(option) if option[0] == "-p" else option[0].partition("=")[0]
            if not _DROPPED.fullmatch(name) and (selecting or not _SELECTING.fullmatch(name)):
                kept += option
        # An option whose value is optional would swallow a path that came next.
        return [*kept, "--color=no"]

    def source_path(self, tree: Tree) -> list[str]:
        """A project with a `src` folder counts on being installed, which it may not be."""
        has_src = any(path.startswith("src/") and path.endswith(".py") for path in tree.paths())
        if not has_src or "pythonpath" in self.settings:
            return []
        return ["-o", f"pythonpath={'../' * self.path.count('/')}src"]

    def naming(self, paths: Sequence[str]) -> tuple[list[str], list[str]]:
        """Paths that pytest accepts, and the options that narrow them down to `paths`.

        It reads `[` in an argument as the start of a test's parameters.
        """
        if not any("[" in path for path in paths):
            return list(paths), []
        usual = self.words("python_files") or ["test_*.py", "*_test.py"]
        patterns = []
        for path in paths:
            literal = "*" if path == "." else glob.escape(path)
            below = [f"{literal}/{deeper}{name}" for name in usual for deeper in ("", "*/")]
            patterns += [literal] if path.endswith(".py") else below
        reachable = [
            posixpath.dirname(p.partition("[")[0]) or "." if "[" in p else p for p in paths
        ]
        quoted = " ".join(json.dumps(pattern, ensure_ascii=False) for pattern in patterns)
        return without_overlap(reachable), ["-o", f"python_files={quoted}"]


def find_config(tree: Tree, tests: Sequence[str] = ()) -> PytestConfig:
    """The first at or above the folder that `tests` share, as pytest looks for it."""
    shared = posixpath.commonpath(tests) if tests else ""
    for folder in (shared, *folders_above(shared), ""):
        for name in _SECTIONS:
            path = posixpath.join(folder, name)
            file = tree.get(path)
            if file and (settings := read_settings(name, file.data)) is not None:
                return PytestConfig(path, settings)
    return PytestConfig()


def read_settings(name: str, data: bytes) -> Mapping[str, Any] | None:
    """None where a file of this name and content does not configure pytest."""
    section, text = _SECTIONS.get(name), data.decode("utf-8-sig", "replace")
    if section is None:
        return None
    try:
        if name.endswith(".toml"):
            table = tomllib.loads(text)
            for key in section.split("."):
                table = table[key]
            return {**table, **table.get("ini_options", {})}
        parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
        parser.read_string(text)
        return dict(parser[section])
    except (KeyError, ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return {} if "pytest" in name else None


def without_overlap(paths: Sequence[str]) -> list[str]:
    """pytest's versions disagree on a file that is named along with its folder."""
    folders = tuple("" if path == "." else f"{path}/" for path in paths)
    return [path for path in dict.fromkeys(paths) if path == "." or not path.startswith(folders)]


def _options(words: Sequence[str]) -> Iterator[list[str]]:
    """Each option with its value, and each path alone."""
    waiting = list(words)
    while waiting:
        word = waiting.pop(0)
        if re.match(r"-[^-].", word):  # `-xvs`, or `-kword`.
            word, rest = word[:2], word[2:]
            if not _TAKES_NO_VALUE.fullmatch(word):
                yield [word, rest.removeprefix("=")]
                continue
            waiting.insert(0, f"-{rest}")
        open_ended = word.startswith("-") and "=" not in word
        has_value = open_ended and waiting and not waiting[0].startswith("-")
        yield (
            [word, waiting.pop(0)] if has_value and not _TAKES_NO_VALUE.fullmatch(word) else [word]
        )
