"""What redhand knows of a language without parsing it: its files, its tools and their output.

This is plain data, read at every start. Patterns are regular expressions, and an empty one
matches nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple


class Role(StrEnum):
    """What a command checks."""

    TESTS = "tests"
    LINT = "lint"
    TYPES = "types"
    SECURITY = "security"
    COVERAGE = "coverage"


class Tool(NamedTuple):
    """A way to run a check, such as `pytest` or `go vet`."""

    role: Role
    programs: tuple[str, ...]  # Without their folder: `gradlew` for `./gradlew`.
    goal: str = ""
    """A whole argument that must be given, such as `test` or `--test`. Empty if none is needed."""
    unless: str = ""
    """Whole arguments, joined by spaces, that switch the check off: `--no-run`, `-x test`."""


class Options(NamedTuple):
    """The options of a language's test commands. All but `bare_filters` are followed by a value."""

    filters: tuple[str, ...] = ()  # Select or leave out tests: `-k`, `-run`.
    bare_filters: tuple[str, ...] = ()  # The same, with no value: `--last-failed`, `-short`.
    packages: tuple[str, ...] = ()  # Name a part of the project: `-p`, `-pl`.
    folders: tuple[str, ...] = ()  # Name the folder to run in, or a build file in it.
    others: tuple[str, ...] = ()  # Listed so that their value is not taken for a test.
    operands: Literal["paths", "names", "goals"] = "paths"
    """What the other words are: files and folders, names of tests, or more goals of a build."""


class Output(NamedTuple):
    """Patterns searched for in each line that a test runner prints.

    Lines of plain counts, such as `3 passed, 1 failed`, are understood without any.
    """

    passed: str = ""
    failed: str = ""
    no_tests: str = ""
    failed_test: str = ""  # The whole line that names one failing test. No capturing groups.


class Conventions(NamedTuple):
    """A language, as the entry point `redhand.languages` gives it."""

    name: str  # That of the entry point: `go`.
    title: str  # For people: `Go`.
    grammars: Mapping[str, str]
    """Each suffix, and the function that returns its grammar: `tree_sitter_go:language`."""
    pack: str
    """The module that the detectors import when they meet a file of this language."""

    test_names: str = ""
    """Whole file names that are test code in any folder: `.*_test\\.go`, `conftest\\.py`."""
    test_folders: str = ""
    """Whole folder names, or runs of them, that hold only tests, their helpers and their data:
    `testdata`, `src/test`. They apply to this language's files and to files of no language."""
    product_folders: str = ""
    """Folders, written likewise, below which no name makes this language's file a test."""
    collected: str = ""
    """The ends of the paths that a runner collects by default, from the start of a name."""
    helpers: str = ""
    """Whole names, without a suffix, of files and folders that serve tests from among the
    product's."""
    test_spans: Callable[[bytes], Sequence[tuple[int, int]]] | None = None
    """Where tests may sit inside a source file: their ranges of bytes, in order and apart."""
    doctest_prompt: bytes = b""
    """What starts an example that is run as a test, in a file of any kind: `>>> `."""
    expected_suffixes: tuple[str, ...] = ()
    """Of files that hold expected values, in any folder: `.snap`, `.golden`."""

    runner_files: str = ""
    """Whole names of files that configure only the test runner. They may start with a folder."""
    build_files: str = ""
    """Likewise, files that configure the product as well as its tests: `pom\\.xml`."""
    settings_files: str = ""
    """Likewise, files whose lint, type, coverage or runner settings the pack compares."""
    startup_hooks: str = ""
    """Whole names of files and folders that are run without being imported: `.*\\.pth`."""
    runner_modules: str = ""
    """Whole names of files and folders that would be imported in place of the test runner."""
    third_party: tuple[str, ...] = ()
    """Names of the folders that hold installed dependencies."""

    tools: tuple[Tool, ...] = ()
    script_runners: tuple[str, ...] = ()
    """Programs that run the project's own scripts, whose names say what they check: `npm`."""
    options: Options = Options()
    output: Output = Output()
