"""Which tests a command runs: its runner, its folder, and its paths, packages and filters."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from redhand.languages import Role
from redhand.shell.commands import Command
from redhand.shell.roles import role_of, role_of_target

_LANGUAGES = {
    "python": "pytest py.test unittest nose2 nosetests trial tox nox",
    "node": "jest vitest mocha ava tap tape jasmine node tsx npm yarn pnpm bun deno turbo"
    " playwright",
    "jvm": "mvn mvnw gradle gradlew",
    **{name: name for name in ("cargo", "go", "dotnet", "rspec", "phpunit", "ctest")},
}
_LANGUAGE_OF = {tool: name for name, tools in _LANGUAGES.items() for tool in tools.split()}
# These take options, and other goals, ahead of the word that runs the tests.
_GOALS = {
    "cargo": r"test|t|nextest",
    "go": r"test",
    "dotnet": r"test",
    **dict.fromkeys(("mvn", "mvnw"), r"test|verify|package|install|surefire:test"),
    **dict.fromkeys(("gradle", "gradlew"), r"(.*:)?(\w*[tT]est|check|build)"),
}
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "make", "just", "task", "turbo")
_RUNS_NONE = (
    r"-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|--no-run|--list(-tests)?|-list|--help"
)
_FILTERS = frozenset(
    {"-k", "-m", "-t", "-g", "-run", "-skip", "-E", "-Dtest", "--tests", "--test", "--filter"}
    | {"--grep", "--testNamePattern", "--test-name-pattern", "--testPathPattern", "--bin"}
    | {"--testPathPatterns", "--deselect", "--ignore", "--ignore-glob", "--skip", "--exclude"}
)
_BARE_FILTERS = ("--lf", "--last-failed", "--onlyFailures", "--lib", "--doc", "-short")
_PACKAGES = ("--package", "-pl", "--projects", "--workspace", "--project", "-F")
_FOLDERS = ("-C", "--prefix", "--cwd", "--dir", "--manifest-path")
_OTHER_VALUES = frozenset(
    {"-p", "-n", "-c", "-o", "-W", "-j", "-e", "-r", "--tb", "--maxfail", "--timeout", "-timeout"}
    | {"-count", "-tags", "--config", "--reporter", "--features", "--cov", "--cov-report", "-f"}
    | {"--rootdir", "--durations", "--logger", "--verbosity", "--configuration", "--import"}
    | {"--color", "--settings", "--junitxml", "--basetemp", "--framework", "--target", "--require"}
)
_FLAGS = (("--workspace", "cargo"), ("--test", "node"), ("--test", "tsx"), ("-r", "pnpm"))
_NO_TARGET = r"run|run-script|exec|discover|\+.*|\d+|clean|\w+=.*|.*manage\.py"


class Selection(NamedTuple):
    language: str | None  # None: a script, which may run anything.
    places: frozenset[str]  # Files and folders, from the root, which is "".
    filters: frozenset[str]  # Names, markers, packages and exclusions, as `option value`.

    @property
    def words(self) -> set[str]:
        return words_in(" ".join((*self.places, *(f.partition(" ")[2] for f in self.filters))))

    @property
    def is_partial(self) -> bool:
        """Whether it leaves out tests of the packages that it runs."""
        return self.filters != self._packages

    @property
    def _packages(self) -> set[str]:
        options = (*_PACKAGES, "-p", *(["--filter"] if self.language == "node" else []))
        return {f for f in self.filters if f.partition(" ")[0] in options}

    @property
    def _names(self) -> set[str]:
        return {re.split(r"[ /]", name)[-1] for name in self._packages or self.places} - {""}

    def covers(self, other: "Selection", failures: Sequence[str] = ()) -> bool:
        """Whether this runs all of `other`, or at least each of its `failures`."""
        if self.language and other.language and self.language != other.language:
            return False
        if self.filters <= other.filters and all(map(self._holds, other.places)):
            return True
        # A package may be named in one command, and entered in the other.
        is_named_once = bool(self._packages) != bool(other._packages)
        if is_named_once and not self.is_partial and self._names == other._names:
            return True
        if any(re.match(r"--(lf|last-failed|onlyFailures)", f) for f in self.filters):
            return True
        return bool(failures) and all(map(self._reruns, failures))

    def _holds(self, path: str) -> bool:
        return any(not place or f"{path}/".startswith(f"{place}/") for place in self.places)

    def _reruns(self, failure: str) -> bool:
        names = [f.partition(" ")[2] for f in self.filters]
        if any(re.match(r"--?(deselect|ignore|skip|exclude)", f) for f in self.filters):
            return False
        if names:
            return any(name and name in failure for name in names)
        return any(place and posixpath.basename(place) in failure for place in self.places)


ANYTHING = Selection(None, frozenset([""]), frozenset())


def selection_of(command: Command, locate: Callable[[str], str]) -> Selection | None:
    """None if it runs no tests. `locate` gives a path of the command's from the root."""
    program, folder = command.program, "."
    options = list(_options(command))
    operands = [value for option, value in options if not option]
    goal = next((word for word in operands if _is_goal(program, word)), None)
    if program in _GOALS or program in _SCRIPT_RUNNERS:
        excluded = re.search(r" (-x|--exclude-task) test\b", command.text)
        if not goal or excluded or any(re.fullmatch(_RUNS_NONE, arg) for arg in command.args):
            return None
    elif role_of(command) != Role.TESTS:
        return None
    places, filters = list[str](), set[str]()
    for option, value in options:
        if option in _FOLDERS:
            folder = value.removesuffix("Cargo.toml") or "."
        elif option in (*_FILTERS, *_BARE_FILTERS, *_PACKAGES) or (option, program) == (
            "-p",
            "cargo",
        ):
            filters.update([f"{option} {value}"] if value or option in _BARE_FILTERS else [])
        elif not option and not re.fullmatch(_NO_TARGET, value):
            place, name = _target(program, value, is_goal=value == goal)
            places += [place] if place else []
            filters.update([f"name {name}"] if name else [])
    located = (locate(posixpath.join(folder, place)) for place in places or ["."])
    # To name the folder that holds all the tests is to run them all.
    whole = frozenset(re.sub(r"(^|/)(tests?|__tests__)$", "", place) for place in located)
    return Selection(_LANGUAGE_OF.get(program), whole, frozenset(filters))


def words_in(text: str) -> set[str]:
    """The telling words of paths and names, in lower case and singular."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    common = {
        "test",
        "spec",
        "src",
        "lib",
        "main",
        "java",
        "tsx",
        "index",
        "init",
        "failed",
        "fail",
    }
    return {word.lower().removesuffix("s") for word in words} - common


def _is_goal(program: str, word: str) -> bool:
    if program in _GOALS:
        return re.fullmatch(_GOALS[program], word) is not None
    is_tool = program in _SCRIPT_RUNNERS and word in ("jest", "vitest", "mocha")
    return is_tool or (program in _SCRIPT_RUNNERS and role_of_target(word) == Role.TESTS)


def _options(command: Command) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each operand with no option."""
    args = iter(command.args)
    for arg in args:
        option, equals, value = arg.partition("=")
        takes_one = option in (*_FILTERS, *_PACKAGES, *_FOLDERS, *_OTHER_VALUES)
        if not arg.startswith("-"):
            yield "", arg
        elif takes_one and not equals and (option, command.program) not in _FLAGS:
            yield option, next(args, "")
        else:
            yield option, value


def _target(program: str, word: str, *, is_goal: bool) -> tuple[str, str]:
    """The place and the name that an operand selects."""
    if is_goal and program.startswith("gradle"):
        return word.rpartition(":")[0].strip(":").replace(":", "/"), ""
    if is_goal:
        part = re.fullmatch(r"tests?[-_:.](?!(?:run|all|ci|cov\w*)$)(.*)", word)
        return "", part[1] if part else ""
    if program == "cargo":
        return "", word
    if program not in _LANGUAGE_OF or _LANGUAGE_OF[program] == "jvm" or word == "test":
        is_path = "/" in word and role_of_target(posixpath.basename(word).partition(".")[0]) is None
        return word if is_path else "", ""
    if program == "unittest" and not word.endswith(".py"):
        return word.replace(".", "/"), ""
    path, _, name = word.partition("::")
    if program == "dotnet" and path.endswith((".sln", "proj")):
        path = posixpath.dirname(path)
    return re.sub(r"(^|/)(\.\.\.|[^/]*\*.*)$", "", path), name
