"""Which tests a run leaves out: by configuration, by the test command, or by a hook."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change
from redhand.model import Tree

from ..shell_scripts.documents import document, listed, table
from .model import Behaviour, Place, Test
from .patterns import Undecided, expression_holds, globs_match, regex_finds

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
_NOTHING_RUNS = ("--collect-only", "--co", "--setup-only", "--setup-plan", "--listTests")
ANY_NAME = ("",)

Drops = Callable[[Test], bool]


class Filter(NamedTuple):
    path: str
    setting: str  # As the message shows it.
    clue: str  # Text on the line that holds it.
    drops: Drops
    words: tuple[str, ...] = ()  # A test with one of these may fare unlike the rest of its file.

    def may_drop_from(self, path: str, text: bytes) -> bool:
        """Without a look at the file's tests. `text` is in lower case."""
        nameless = Test(path, ("",), Place(path, 1), 1, b"", Behaviour)
        with suppress(Undecided):
            return any(word.lower().encode() in text for word in self.words) or self.drops(nameless)
        return True


class PytestSettings:
    """The configuration that pytest finds in one folder."""

    def __init__(self, path: str, values: Mapping[str, Any]) -> None:
        self.path, self.folder, self._values = path, posixpath.dirname(path), values

    def words(self, key: str) -> list[str]:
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
                not _under(test, self.words("testpaths") or ["."], self.folder)
            ),
            "norecursedirs": self._in_ignored_folder,
        }
        words = dict.fromkeys(("python_functions", "python_classes"), ANY_NAME)
        found = [
            Filter(self.path, f"{key} = {' '.join(self.words(key))}", key, drop, words.get(key, ()))
            for key, drop in drops.items()
            if key in self._values or key == "norecursedirs"
        ]
        return found + list(pytest_options(self.path, self.words("addopts"), self.folder))

    def _in_ignored_folder(self, test: Test) -> bool:
        folders = posixpath.relpath(test.path, self.folder or ".").split("/")[:-1]
        names = [*folders, *("/".join(folders[:end]) for end in range(2, len(folders) + 1))]
        return any(
            fnmatchcase(n, p.rstrip("/")) for n in names for p in self.words("norecursedirs")
        )


def pytest_settings(change: Change, tree: Tree, folder: str) -> PytestSettings | None:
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


def split_words(text: str) -> list[str]:
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _options(words: Sequence[str], *names: str) -> Iterator[tuple[str, str]]:
    """Each of the options `names` with its value, however the two are joined."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, joined, value = word.partition("=")
        if name in names:
            yield name, value if joined else following
        elif word[:2] in names and not word.startswith("--"):
            yield word[:2], word[2:]


def _under(test: Test, targets: Sequence[str], folder: str) -> bool:
    """Whether a path, glob or node id among `targets` names the test."""
    node = "::".join([test.path, *test.names])
    for target in targets:
        path, _, rest = target.partition("::")
        whole = posixpath.normpath(posixpath.join(folder, path))
        if rest:
            if node.startswith(f"{whole}::{rest.partition('[')[0]}"):
                return True
        elif globs_match(test.path, [whole]):
            return True
    return False


def pytest_options(path: str, words: Sequence[str], folder: str) -> Iterator[Filter]:
    def keyword(text: str) -> Drops:
        def matches(test: Test, word: str) -> bool:
            names = (*test.path.split("/"), *test.names, *test.marks)
            return any(word.lower().partition("[")[0] in name.lower() for name in names)

        return lambda test: not expression_holds(text, lambda word: matches(test, word))

    makers: dict[str, Callable[[str], Drops]] = {
        "-k": keyword,
        "-m": lambda text: lambda test: not expression_holds(text, test.marks.__contains__),
        "--deselect": lambda target: lambda test: _under(test, [target], folder),
        "--ignore": lambda target: lambda test: _under(test, [target], folder),
        "--ignore-glob": lambda glob: lambda test: fnmatchcase(test.path, f"*{glob}"),
    }
    for name, value in _options(words, *makers):
        if "$" not in value:
            named = value if name in ("-k", "-m") else value.partition("::")[2]
            yield Filter(path, f"{name} {value}", value, makers[name](value), _words_in(named))
    yield from _other_options(path, words, folder, r"\.py(::|$)|(^|/)tests?(/|$)")


def _words_in(expression: str) -> tuple[str, ...]:
    return tuple(set(re.findall(r"\w+", expression)) - {"and", "or", "not"})


def script_options(path: str, words: Sequence[str], folder: str) -> Iterator[Filter]:
    """The options of node's runner, jest, vitest and mocha."""

    def named(pattern: str, test: Test) -> bool:
        return any(regex_finds(pattern, name) for name in (*test.names, " ".join(test.names)))

    wanted = [
        v
        for _, v in _options(
            words, "--test-name-pattern", "--testNamePattern", "-t", "--grep", "-g"
        )
    ]
    inverted = "--invert" in words
    if wanted and "$" not in wanted[0][:-1]:
        yield Filter(
            path,
            f"the name pattern {wanted[0]}",
            wanted[0][:8],
            lambda test: any(named(p, test) for p in wanted) == inverted,
            ANY_NAME,
        )
    makers: dict[str, Callable[[str], Drops]] = {
        "--test-skip-pattern": lambda pattern: lambda test: named(pattern, test),
        "--testPathIgnorePatterns": lambda pattern: (
            lambda test: regex_finds(pattern, f"/{test.path}")
        ),
        "--testPathPattern": lambda pattern: lambda test: not regex_finds(pattern, f"/{test.path}"),
        "--exclude": lambda glob: lambda test: _under(test, [glob], folder),
        "--ignore": lambda glob: lambda test: _under(test, [glob], folder),
    }
    for name, value in _options(words, *makers):
        by_name = ANY_NAME if name == "--test-skip-pattern" else ()
        yield Filter(path, f"{name} {value}", name, makers[name](value), by_name)
    if "--test-only" in words:
        yield Filter(path, "--test-only", "--test-only", lambda test: True)
    yield from _other_options(
        path, words, folder, r"[._-](test|spec)\.[\w{},*]+$|(^|/)(tests?|__tests__)/|\w/$"
    )


def _other_options(path: str, words: Sequence[str], folder: str, target: str) -> Iterator[Filter]:
    for word in set(words).intersection(_NOTHING_RUNS):
        yield Filter(path, word, word, lambda test: True)
    operands = [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and not _TAKES_A_PATH.fullmatch(previous)
    ]
    targets = [word for word in operands if re.search(target, word)]
    if targets and not any("$" in word for word in operands):
        yield Filter(
            path, " ".join(targets), targets[0], lambda test: not _under(test, targets, folder)
        )


_TAKES_A_PATH = re.compile(
    r"-[kmpcor]|--(ignore.*|deselect|cov.*|rootdir|import|require|loader|config|exclude|testPath.*|.*-pattern)"
)
