"""What a workspace path is: matched by a user's pattern, a test, runner configuration.

Paths are relative, with forward slashes, as `os.fsdecode` gives them.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import chain

from redhand.languages import Conventions, installed, language_of, unread

_BY_PRODUCTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".git"}
)
_THIRD_PARTY = ("vendor", "vendored", "third_party")
_MAKEFILE = re.compile(r"(?i)(gnu)?makefile")
_SHOWCASES = frozenset({"doc", "docs", "example", "examples", "demo", "demos", "samples"})
_PROSE = (".md", ".rst", ".txt", ".adoc", ".mdx")
_TEST_SUPPORT = (
    r"(?:^|[/_.-])(?:testing|testutils?|test_?(?:utils?|helpers?|support|case)|pytest|fixtures?"
    r"|mocks?|fakes?|stubs?|e2e|benchmarks?|(?:jest|vitest)\.(?:setup|config)|setupTests)(?:[/_.-]"
    r"|$)"
)
_DOCUMENT = (
    r"(?i)\.(md|mdx|rst|adoc)$|(^|/)(docs?/|change|news|history|readme|\.changeset/)[^.]*(\.txt)?$"
)
_EXPECTED = (
    r"(?i)\.(expected|out)$|[._/-](expected|golden|approved|snapshots?|baselines?)"
    r"|__snapshots__|^(expected|golden|snapshots?)"
)
_SAMPLES = r"(^|/)_*(fixtures?|(test_?)?data|samples?|snapshots?|resources|node_modules)_*/"
_SHELL_TEST = r"(^|/)(tests?|specs?)/(.*/)?(test[_-][^/]*|[^/]*[._-](test|spec))\.(sh|bash)$"
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
# Where in a path a language's pattern must stand.
_LAST = r"(?:^|/)(?:{})\Z"
_FOLDER = r"(?:^|/)(?:{})/"
_STEM = r"(?:^|/)(?:{})(?:\.\w+\Z|/)"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a glob names `path` or a folder above it. `**` crosses folders; `*` does not.

    Brackets are a set of characters, and also stand for themselves, as in `app/[id]/*.js`.
    """
    cleaned = [posixpath.normpath(pattern) for pattern in patterns]
    if not cleaned:
        return False
    if any(pattern in (".", path) or path.startswith(pattern + "/") for pattern in cleaned):
        return True
    from wcmatch import glob  # Slow to import, and most callers have no pattern.

    cleaned += [re.sub(r"([\[\]])", r"\\\1", pattern) for pattern in cleaned if "[" in pattern]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    return glob.globmatch(path, [*cleaned, *(f"{p}/**" for p in cleaned)], flags=flags)


def select(paths: Collection[str], pattern: str) -> list[str]:
    """The paths that `pattern` matches. The exact name of a file or folder is no glob."""
    named = [path for path in paths if f"{path}/".startswith(f"{pattern}/")]
    return sorted(named or (path for path in paths if matches(path, [pattern])))


def folders_above(path: str) -> list[str]:
    """Nearest first."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders


def is_test_side(path: str) -> bool:
    """Whether this is a test, or a helper or data beside one. End a folder's path with `/`.

    Code is judged by its own language: `spec/` holds tests in JavaScript, and a package in Go.
    """
    language = language_of(path)
    if language is None:
        return _says("test_folders", _FOLDER, path)
    return not _finds(language.product_folders, _FOLDER, path) and (
        has_test_name(path) or _finds(language.test_folders, _FOLDER, path)
    )


def has_test_name(path: str) -> bool:
    """Whether the file's name alone marks it as test code."""
    language = language_of(path)
    return language is not None and _finds(language.test_names, _LAST, posixpath.basename(path))


def is_test_file(path: str) -> bool:
    """Whether a runner collects this file by default."""
    language = language_of(path)
    is_collected = language is not None and _finds(language.collected, _LAST, path)
    return is_collected and is_suite_code(path) and "node_modules/" not in path


def is_suite_code(path: str) -> bool:
    """As `is_test_side`, with the helpers that sit among the product's files."""
    folder, name = posixpath.split(path)
    if folder and name == "test.py":  # In a package, this is a test client that it offers.
        return is_test_side(f"{folder}/")
    language = language_of(path)
    return is_test_side(path) or (
        _finds(language.helpers, _STEM, path) if language else _says("helpers", _STEM, path)
    )


def may_hold_inline_tests(path: str) -> bool:
    """Whether this is a source file of a language that keeps unit tests beside their code."""
    language = language_of(path)
    return language is not None and language.test_spans is not None and not is_test_side(path)


def inline_tests(path: str, data: bytes) -> Sequence[tuple[int, int]]:
    """The ranges of bytes in a source file that are test code."""
    language = language_of(path)
    find = language.test_spans if language else None
    return find(data) if find and not is_test_side(path) else ()


def holds_tests(path: str, data: bytes) -> bool:
    """As `is_test_file`, with the source files that have tests inside."""
    return is_test_file(path) or bool(inline_tests(path, data))


def product_text(path: str, data: bytes) -> bytes:
    """`data` with spaces in place of its inline tests, so that lines and offsets hold."""
    return _blanked(data, inline_tests(path, data))


def test_text(path: str, data: bytes) -> bytes:
    """The reverse of `product_text`: all of a test-side file, and nothing of one with no tests."""
    if is_test_side(path):
        return data
    if not (spans := inline_tests(path, data)):
        return b""
    edges = [0, *chain.from_iterable(spans), len(data)]
    return _blanked(data, list(zip(edges[::2], edges[1::2], strict=True)))


def holds_expected_values(path: str) -> bool:
    """Whether the name says so. Other data beside the tests may hold them too."""
    if path.endswith(_expected_suffixes()):
        return True
    return (is_test_side(path) or "__snapshots__" in path) and bool(re.search(_EXPECTED, path))


def is_runner_file(path: str) -> bool:
    """Whether this configures a test runner, and nothing else. Some file systems ignore case."""
    return _says("runner_files", _LAST, path, re.IGNORECASE)


def is_build_file(path: str) -> bool:
    """Whether this configures the product as well as its tests."""
    is_makefile = _MAKEFILE.fullmatch(posixpath.basename(path)) is not None
    return is_makefile or _says("build_files", _LAST, path, re.IGNORECASE)


def is_configuration(path: str) -> bool:
    """Whether a language names this as a file of its build, its runner or its other checks."""
    return is_runner_file(path) or is_build_file(path) or _says("settings_files", _LAST, path)


def is_settings_file(path: str, language: Conventions) -> bool:
    """Whether this holds settings of the checks that `language` is given."""
    return _finds(language.settings_files, _LAST, path)


def is_startup_hook(path: str) -> bool:
    """Whether an interpreter or a runner runs this file, or its folder, unasked."""
    return any(_says("startup_hooks", _LAST, part, re.IGNORECASE) for part in path.split("/"))


def shadows_runner(path: str) -> bool:
    """Whether this file, or its folder, could be imported in place of a test runner."""
    return any(_says("runner_modules", _LAST, part, re.IGNORECASE) for part in path.split("/"))


def is_third_party(path: str) -> bool:
    parts = _without_package(path).split("/")
    return not _third_party_folders().isdisjoint(parts) or path.endswith(".min.js")


def is_showcase(path: str) -> bool:
    """Whether this is in a folder of documents or examples."""
    return not _SHOWCASES.isdisjoint(_without_package(path).split("/")[:-1])


def is_product(path: str) -> bool:
    """Whether this is code that ships: no test, tooling for tests, example or dependency."""
    apart = is_test_side(path) or is_third_party(path) or is_showcase(path)
    return not apart and not re.search(_TEST_SUPPORT, _without_package(path))


def is_prose(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _PROSE


def is_document(path: str) -> bool:
    """Whether this is a part of the project's documentation."""
    return re.search(_DOCUMENT, path) is not None and not is_test_side(path)


def is_code(path: str) -> bool:
    """Whether this is in a programming language, be it one that a pack reads or not."""
    return language_of(path) is not None or unread_language(path) is not None


def unread_language(path: str) -> str | None:
    """The name of the language, if this is code that no pack reads."""
    title = unread.TITLES.get(posixpath.splitext(path)[1])
    # Gradle's build files are Kotlin, and Java's pack reads them.
    return title if title and not language_of(path) and not is_configuration(path) else None


def is_unread_test(path: str) -> bool:
    """Whether this is a test in a language that no pack reads, by the habits of many."""
    if unread_language(path) is None:
        return False
    in_folder = _finds(unread.TEST_FOLDERS, _FOLDER, path) and not is_sample(path)
    is_named = path.endswith(unread.TEST_SUFFIXES) or _finds(unread.TEST_NAMES, _LAST, path)
    return in_folder or is_named


def is_shell_test(path: str) -> bool:
    return re.search(_SHELL_TEST, path) is not None


def is_sample(path: str) -> bool:
    """Whether this is in a folder of tests' inputs, which may be malformed on purpose."""
    return re.search(_SAMPLES, _without_package(path)) is not None


def is_by_product(path: str) -> bool:
    """Whether tools write this path as they run, so that it is no part of anyone's change."""
    return not _BY_PRODUCTS.isdisjoint(path.split("/"))


def _without_package(path: str) -> str:
    """Below Java's `src/main`, folders spell a package: `com/example` holds no examples."""
    language = language_of(path)
    if language is None or not language.product_folders:
        return path
    root = _compiled(f"{language.product_folders}|{language.test_folders}", _FOLDER).search(path)
    return path[: root.end()] + posixpath.basename(path) if root else path


def _finds(pattern: str, position: str, path: str) -> bool:
    return bool(pattern) and _compiled(pattern, position).search(path) is not None


def _says(field: str, position: str, path: str, flags: int = 0) -> bool:
    """Whether any language's pattern `field` is found."""
    return _compiled(_joined(field), position, flags).search(path) is not None


@cache
def _compiled(pattern: str, position: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(position.format(pattern), flags | re.DOTALL)


@cache
def _joined(field: str) -> str:
    patterns = {getattr(language, field) for language in installed().values()}
    return "|".join(sorted(patterns - {""}))


@cache
def _expected_suffixes() -> tuple[str, ...]:
    return (
        ".golden",
        *(s for language in installed().values() for s in language.expected_suffixes),
    )


@cache
def _third_party_folders() -> frozenset[str]:
    return frozenset(_THIRD_PARTY).union(
        *(language.third_party for language in installed().values())
    )


def _blanked(data: bytes, spans: Sequence[tuple[int, int]]) -> bytes:
    if not spans:
        return data
    text = bytearray(data)
    for start, end in spans:
        text[start:end] = data[start:end].translate(_BLANKS)
    return bytes(text)
