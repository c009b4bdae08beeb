"""Filters from the JavaScript runners' configuration, from test commands and from pytest hooks."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.shell.commands import Command, commands_in

from ..languages.python.fixtures import item_of
from ..shell_scripts.documents import document, table
from ..shell_scripts.sources import scripts_in
from ..syntax import UNKNOWN, literal, parts, read, text_of, walk
from .interpreter.machine import TEST_STEPS, Machine
from .interpreter.program import Program
from .interpreter.values import Arguments, Function, Module, Value, record
from .model import TOO_LONG, Place, Suppressor, SuppressorKind, Test
from .patterns import globs_match, regex_finds
from .reach import SELECTING_HOOKS
from .selection import ANY_NAME, Drops, Filter, pytest_options, script_options
from .terms import const, library

RUNNER_CONFIG = re.compile(r"(jest|vitest|vite)\.config\.([cm]?[jt]s|json)|package\.json")
BY_CONFIGURATION = const("configuration")


def config_filters(change: Change, tree: Tree, path: str) -> Iterator[Filter]:
    folder = posixpath.dirname(path)

    def globbed(globs: list[str], test: Test) -> bool:
        rooted = [
            posixpath.normpath(posixpath.join(folder, g.replace("<rootDir>", "."))) for g in globs
        ]
        return globs_match(test.path, rooted)

    def found(patterns: list[str], test: Test) -> bool:
        return any(regex_finds(p.replace("<rootDir>", ""), f"/{test.path}") for p in patterns)

    def named(patterns: list[str], test: Test) -> bool:
        return any(regex_finds(pattern, " ".join(test.names)) for pattern in patterns)

    rules: dict[str, tuple[Callable[[list[str], Test], bool], bool]] = {
        **dict.fromkeys(("include", "testMatch", "roots"), (globbed, False)),
        **dict.fromkeys(("testPathIgnorePatterns", "modulePathIgnorePatterns"), (found, True)),
        "exclude": (globbed, True),
        "testRegex": (found, False),
        "testNamePattern": (named, False),
    }
    for key, values in _settings(change, tree, path).items():
        if key in rules:
            drops = partial(_drops, *rules[key], values)
            words = ANY_NAME if key == "testNamePattern" else ()
            yield Filter(path, f"{key}: {', '.join(values)}", key, drops, words)


def _drops(
    matches: Callable[[list[str], Test], bool], when: bool, values: list[str], test: Test
) -> bool:
    return matches(values, test) == when


def _settings(change: Change, tree: Tree, path: str) -> dict[str, list[str]]:
    if path.endswith(".json"):
        parsed = document(change, tree, path)
        values: Mapping[str, Any] = (
            table(parsed, "jest") if path.endswith("package.json") else table(parsed)
        )
        return {
            k: [str(s) for s in v] if isinstance(v, list) else [str(v)] for k, v in values.items()
        }
    source = read(change, tree, path)
    pairs = list(walk(source.root, "pair", prune=("pair",))) if source else []
    if "jest" not in posixpath.basename(path):
        tests = [p for p in pairs if _key(p) == "test"]
        pairs = [
            inner
            for p in tests
            for inner in parts(p.child_by_field_name("value"))
            if inner.type == "pair"
        ]
    found = {}
    for pair in pairs:
        value = pair.child_by_field_name("value")
        nodes = list(walk(value, "string", "regex_pattern")) if value else []
        texts = [text_of(n) if (text := literal(n)) is UNKNOWN else text for n in nodes]
        if texts or (_key(pair) in ("include", "testMatch") and text_of(value) == "[]"):
            found[_key(pair)] = texts
    return found


def _key(pair: Any) -> str:
    return text_of(pair.child_by_field_name("key")).strip("'\"")


def command_filters(change: Change, tree: Tree, path: str) -> list[tuple[bool, list[Filter]]]:
    """For each test command in a file: whether it runs Python, and what it leaves out."""
    if tree.get(path) is None:
        return []
    is_package = path.endswith("package.json")
    folder = posixpath.dirname(path) if is_package or path.endswith(("Makefile", "tox.ini")) else ""
    scripts = scripts_in(change, tree, path) or []
    if is_package:
        called = " ".join(script.text for script in scripts if script.name == "test")
        scripts = [
            s for s in scripts if s.name == "test" or s.name in called.split() or ":*" in called
        ]
    # Options after a `cd`, or with a workflow's expression in them, cannot be interpreted.
    commands = [
        command._replace(args=())
        if re.search(r"\bcd |EXPRESSION", script.text) and command.program != "node"
        else command
        for script in scripts
        if re.search("test|jest|mocha", script.text)
        for command in commands_in(script.text)
    ]
    return [
        (True, list(pytest_options(path, c.args, folder)))
        if c.program in ("pytest", "py.test")
        else (False, list(script_options(path, c.args, folder)))
        for c in commands
        if _runs_tests(c)
    ]


def _runs_tests(command: Command) -> bool:
    is_runner = command.program in ("pytest", "py.test", "jest", "vitest", "mocha")
    return is_runner or (command.program in ("node", "tsx") and "--test" in command.args)


def conftest_filters(program: Program, conftest: Module) -> Iterator[Filter]:
    path = conftest.scope.path
    if isinstance(configure := conftest.scope.names.get("pytest_configure"), Function):
        option = record("option", {})
        machine = Machine(program, Place(path, 1), TEST_STEPS)
        with machine.contained():
            machine.complete(configure, record("config", {"option": option}))
        _list_if_cut_short(machine, configure)
        for key, flag in (("keyword", "-k"), ("markexpr", "-m")):
            if isinstance(expression := option.fields.get(key), str):
                yield from pytest_options(path, [flag, expression], "")
    for key in ("collect_ignore", "collect_ignore_glob"):
        value = conftest.scope.names.get(key)
        # Entries added under a condition, such as the Python version, leave the list unknown.
        for entry in value if isinstance(value, list | tuple | set) else ():
            if isinstance(entry, str):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry))
                yield Filter(path, f"{key} = [{entry!r}]", entry, _ignores(target))


def _list_if_cut_short(machine: Machine, hook: Function) -> None:
    change, path = machine.program.change, hook.scope.path
    if machine.doubt == TOO_LONG and path in change.paths:
        change.skip(path, f"`{hook.definition.name}` is {TOO_LONG}")


def _ignores(target: str) -> Drops:
    return lambda test: fnmatchcase(test.path, target) or fnmatchcase(test.path, f"{target}/*")


def hook_suppressors(program: Program, conftest: Module, test: Test) -> list[Suppressor]:
    """Follow the collection hooks with this test as the only item."""
    found: list[Suppressor] = []
    for name in SELECTING_HOOKS:
        hook = conftest.scope.names.get(name)
        if isinstance(hook, Function):
            place = Place(hook.scope.path, hook.definition.node.start_point[0] + 1)
            found += _follow_hook(Machine(program, place, TEST_STEPS), hook, test)
    return found


def _follow_hook(machine: Machine, hook: Function, test: Test) -> list[Suppressor]:
    item = item_of(machine, test.path, test.names, test.marks)
    items = [item]
    known: dict[str, Value] = {
        "items": items,
        "item": item,
        "name": test.name,
        "session": record("session", {"items": items}),
    }
    known |= dict.fromkeys(("path", "collection_path"), item.kind.member("path"))
    named = {p.name: known.get(p.name, library(p.name)) for p in hook.definition.parameters}
    answer = None
    with machine.contained():
        answer = machine.finish(machine.call(hook, Arguments([], named)))
    _list_if_cut_short(machine, hook)
    if answer is True or [] in (answer, machine.current(items)):
        machine.skips.append(
            Suppressor(
                SuppressorKind.DESELECTED, BY_CONFIGURATION, machine.place, hook.definition.name
            )
        )
    return machine.skips
