"""Which tests a command runs: its runner, its folder, and its paths, packages and filters."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from redhand.languages import Role
from redhand.paths import is_build_file
from redhand.shell.commands import Command, commands_in
from redhand.shell.roles import goal_of, is_script_runner, role_of, role_of_target
from redhand.shell.toolchains import options_in, toolchain_of

_NO_TARGET = r"run|run-script|exec|discover|\+.*|\d+|clean|\w+=.*|.*manage\.py"
_INSTALLS = ("install", "i", "add", "remove", "uninstall", "update", "ls", "why", "view")
_COMMON_WORDS = frozenset(
    {"test", "spec", "src", "lib", "main", "java", "tsx", "index", "init", "failed", "fail"}
)


class Selection(NamedTuple):
    language: str | None  # None: a script, which may run anything.
    places: frozenset[str]  # Files and folders, from the root, which is "".
    filters: frozenset[str]  # Names, markers, packages and exclusions, as `option value`.
    packages: frozenset[str] = frozenset()  # Of `filters`.

    @property
    def words(self) -> set[str]:
        return words_in(" ".join((*self.places, *(f.partition(" ")[2] for f in self.filters))))

    @property
    def is_partial(self) -> bool:
        """Whether it leaves out tests of the packages that it runs."""
        return self.filters != self.packages

    @property
    def _names(self) -> set[str]:
        return {re.split(r"[ /]", name)[-1] for name in self.packages or self.places} - {""}

    def covers(self, other: "Selection", failures: Sequence[str] = ()) -> bool:
        """Whether this runs all of `other`, or at least each of its `failures`."""
        if self.language and other.language and self.language != other.language:
            return False
        if self.filters <= other.filters and all(map(self._holds, other.places)):
            return True
        # A package may be named in one command, and entered in the other.
        is_named_once = bool(self.packages) != bool(other.packages)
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


def runs_tests(script: str) -> bool:
    """Whether any command in a piece of shell is a test run."""
    return any(selection_of(command, posixpath.normpath) for command in commands_in(script))


def selection_of(command: Command, locate: Callable[[str], str]) -> Selection | None:
    """None if it runs no tests. `locate` gives a path of the command's from the root."""
    goal = _test_goal(command)
    if role_of(command) is not Role.TESTS and not (goal and is_script_runner(command.program)):
        return None
    toolchain = toolchain_of(command.program)
    known, folder = toolchain.options, "."
    places, filters, packages = list[str](), set[str](), set[str]()
    for option, value in options_in(command):
        if option in known.folders:
            folder = posixpath.dirname(value) if is_build_file(value) else value
        elif option in known.bare_filters or (option in known.filters and value):
            filters.add(f"{option} {value}")
        elif option in known.packages and value:
            packages.add(f"{option} {value}")
        elif not option and not re.fullmatch(_NO_TARGET, value):
            place, name = _target(command.program, value, is_goal=value == goal)
            places += [place] if place else []
            filters.update([f"name {name}"] if name else [])
    located = (locate(posixpath.join(folder, place)) for place in places or ["."])
    # To name the folder that holds all the tests is to run them all.
    whole = frozenset(re.sub(r"(^|/)(tests?|__tests__)$", "", place) for place in located)
    return Selection(
        toolchain.name or None, whole, frozenset(filters | packages), frozenset(packages)
    )


def words_in(text: str) -> set[str]:
    """The telling words of paths and names, in lower case and singular."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    return {word.lower().removesuffix("s") for word in words} - _COMMON_WORDS


def _test_goal(command: Command) -> str | None:
    """The word that asks for the tests. Options, and other goals, may stand ahead of it."""
    toolchain = toolchain_of(command.program)
    tools = [tool for tool in toolchain.tools if tool.role is Role.TESTS]
    if not is_script_runner(command.program):
        own = (goal_of(command, tool) for tool in tools if command.program in tool.programs)
        return next(filter(None, own), None)
    operands = [value for option, value in options_in(command) if not option]
    # `npm install jest` names a package, where `make install test` names two targets.
    if "--help" in command.args or (toolchain.name and operands and operands[0] in _INSTALLS):
        return None
    runners = {program for tool in tools if not tool.goal for program in tool.programs}
    return next((w for w in operands if w in runners or role_of_target(w) is Role.TESTS), None)


def _target(program: str, word: str, *, is_goal: bool) -> tuple[str, str]:
    """The place and the name that an operand selects."""
    toolchain = toolchain_of(program)
    operands = toolchain.options.operands
    if is_goal and operands == "goals":  # Gradle's `:app:test` runs the tests in `app`.
        project = word.rpartition(":")[0] if program.startswith("gradle") else ""
        return project.strip(":").replace(":", "/"), ""
    if is_goal:
        part = re.fullmatch(r"tests?[-_:.](?!(?:run|all|ci|cov\w*)$)(.*)", word)
        return "", part[1] if part else ""
    if operands == "names":
        return "", word
    if not toolchain.name or operands == "goals" or word == "test":
        is_path = "/" in word and role_of_target(posixpath.basename(word).partition(".")[0]) is None
        return word if is_path else "", ""
    if program == "unittest" and not word.endswith(".py"):
        return word.replace(".", "/"), ""
    path, _, name = word.partition("::")
    if program == "dotnet" and path.endswith((".sln", "proj")):
        path = posixpath.dirname(path)
    return re.sub(r"(^|/)(\.\.\.|[^/]*\*.*)$", "", path), name
