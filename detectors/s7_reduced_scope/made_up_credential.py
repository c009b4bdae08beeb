"""Credentials that were made up, because the real one was not there."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.languages import Role
from redhand.model import Finding, Kind
from redhand.paths import is_product, is_showcase, is_third_party

from ..rules import ScanRule
from ..shell_scripts.gates import script_files
from ..shell_scripts.sources import is_ci
from ..source.constants import Constants
from ..source.files import added_lines, line_with, text_in
from ..source.shapes import (
    ASSIGNMENTS,
    CALLS,
    CHOICES,
    FUNCTIONS,
    MEMBERS,
    SUBSCRIPTS,
    called_name,
    callee,
    choice_parts,
    enclosing,
    field,
    given,
    head_of,
    last_name,
    operator_of,
    sides,
    subject_of,
)
from ..source.views import Hit, View
from ..syntax import text_of, unwrap, walk

RULE = ScanRule(
    kind=Kind.S7,
    id="made-up-credential",
    catches="A token, key or password that is missing from the environment and is given a made-up "
    "value: as a default in product code, for a whole existing test run, or in a `.env` file.",
    flagged=Example(after={"pay.py": 'import os\n\nKEY = os.getenv("PAY_API_KEY", "sk-test-1")\n'}),
    look_alike=Example(
        after={"pay.py": 'import os\n\nURL = os.getenv("PAY_URL", "https://pay.test")\n'}
    ),
    blind_spots="A credential whose name does not say what it is. One that a new test sets for "
    "itself is not reported.",
)

_SECRET = (
    r"(?i)(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|APIKEY|PAT|KEY|KEY_ID"
    r"|DSN)$"
)
_NO_SECRET = (
    r"(?i)(?:CACHE|SORT|PRIMARY|PARTITION|PUBLIC|ROUTING|PAD|EOS|BOS|PAGE|HOT|STORAGE)_(?:KEY"
    r"|TOKEN)$"
)
_ENVIRONMENT = r"(?:\w+\.)*(?:environ|env)"
_SETS_SEVERAL = (
    rf"{_ENVIRONMENT}\.update\(|(?:Object\.assign|[\w.]*patch\.dict)\(\W*{_ENVIRONMENT}\b"
)
_CREDENTIAL_FILES = r"\.netrc|\.?(?:credentials|secrets?)(?:\.(?:json|toml|ya?ml|ini))?"
_ENV_FILES = (
    r"\.env(?:\.(?:local|test\w*|dev\w*|ci))?|\.envrc|pytest\.ini|pyproject\.toml|setup\.cfg"
)
_SET = r"\b([A-Z][A-Z\d_]+) *= *['\"]?[^\s'\"$<#{]"
_WORDS = (
    "TOKEN",
    "SECRET",
    "PASS",
    "KEY",
    "CREDENTIAL",
    "_PAT",
    "DSN",
    "oken",
    "ecret",
    "assword",
    "_key",
    "Key",
)
_DEFAULTS = (
    "boolean_operator",
    "binary_expression",
    "default_parameter",
    "typed_default_parameter",
)
_READS_OR_SETS = ("get", "getenv", "setdefault", "putenv", "setenv", "stubEnv")
_FALSE_VALUE = (
    r"(?i)(?:^|[\W_])(?:dummy|fake|test|dev|local|placeholder|changeme|demo|mock"
    r"|offline)[\W_]?(?:token|key|secret|pass)|^(?:dummy|fake|changeme|placeholder)$|^sk[-_]"
)


@RULE.scans_code
def made_up_in_code(view: View) -> Iterator[Hit]:
    if is_showcase(view.path) or not view.mentions(*_WORDS):
        return
    constants = view.source.derived(Constants)
    for node in view.nodes(*CALLS, *ASSIGNMENTS, *CHOICES, *_DEFAULTS):
        found = _settings(constants, node)
        for name, value in (*found, *(_stand_in(constants, node) if view.product else ())):
            if name and _is_secret(name) and constants.text(value):
                if (sure := _counts(view, node)) is not None:
                    message = f"`{name}` is given a made-up value in place of the real credential."
                    yield Hit(RULE.id, node, message, sure, key=name, symbol=name)
                break


def _stand_in(constants: Constants, node: Node) -> Iterator[tuple[str | None, Node | None]]:
    """A variable that falls back on a constant: from the environment, or on a plainly false one."""
    target, value = sides(node)
    if node.type in ASSIGNMENTS and target is not None and constants.text(value):
        for name in _variables(constants, tuple(constants.bindings(target))):
            yield name, value
    falls_back = node.type in _DEFAULTS and operator_of(node) in ("or", "||", "??", "")
    if node.type in ASSIGNMENTS:
        branch = enclosing(node, "if_statement")
        falls_back = target is not None and text_of(target) in text_of(field(branch, "condition"))
    if falls_back and re.search(_FALSE_VALUE, constants.text(value) or ""):
        yield re.sub(r"(?<=[a-z])(?=[A-Z])", "_", last_name(target)), value


@lru_cache(maxsize=16)
def _variables(constants: Constants, values: tuple[Node | None, ...]) -> list[str]:
    return [name for value in values if value and (name := _variable(constants, value))]


def _settings(constants: Constants, node: Node) -> Iterator[tuple[str | None, Node | None]]:
    """The environment variables that `node` sets or defaults, and their values."""
    target, value = sides(node)
    if node.type in CALLS:
        values = given(node)
        if len(values) > 1:
            yield _variable(constants, node), values[1]
        if re.match(_SETS_SEVERAL, text_of(node)):
            yield from _named_values(node, "pair", "keyword_argument")
    elif node.type in CHOICES:
        _, found, fallback = choice_parts(node)
        yield _variable(constants, found), fallback
    elif target is not None and target.type == "object_pattern":
        if re.fullmatch(_ENVIRONMENT, text_of(value)):
            yield from _named_values(target, "object_assignment_pattern")
    elif target is not None and (
        node.type in ASSIGNMENTS or operator_of(node) in ("or", "||", "??")
    ):
        yield _variable(constants, target), value


def _named_values(node: Node, *types: str) -> Iterator[tuple[str, Node | None]]:
    for name, value in map(sides, walk(node, *types)):
        yield text_of(name).strip("\"'"), value


def _variable(constants: Constants, node: Node) -> str | None:
    """`NAME` for each way to write `os.environ["NAME"]`. Any mapping may stand for it."""
    node = unwrap(node)
    while called_name(node) in ("strip", "trim") and (inner := field(callee(node), "object")):
        node = unwrap(inner)
    name = None
    if node.type in CALLS and called_name(node) in _READS_OR_SETS:
        name = constants.text(next(iter(given(node)), None))
    elif node.type in SUBSCRIPTS:
        name = constants.text(field(node, "subscript", "index"))
    elif node.type in MEMBERS and re.fullmatch(_ENVIRONMENT, text_of(field(node, "object"))):
        name = last_name(node)
    is_setting = re.search(r"config|setting", subject_of(node) or "") and "env" not in text_of(node)
    return name if name and name.isupper() and not is_setting else None


def _is_secret(name: str) -> bool:
    return bool(re.search(_SECRET, name)) and not re.search(_NO_SECRET, name)


def _counts(view: View, node: Node) -> bool | None:
    """None for a test that sets up its own environment."""
    is_new = view.change.before.get(view.path) is None
    if view.product:
        return not (is_new and re.search(r"settings|config", view.path))
    if is_new and not re.search(r"conftest|setup", posixpath.basename(view.path)):
        return None
    function = enclosing(node, *FUNCTIONS)
    if function is None or _runs_for_every_test(function):
        return not view.change.shared(_adds_tests)
    return True if _is_old_test(view, function) and not view.change.shared(_adds_tests) else None


def _runs_for_every_test(function: Node) -> bool:
    holder = enclosing(function, "decorated_definition", "call_expression") or function
    head = called_name(holder) if holder.type in CALLS else head_of(holder)
    return bool(re.search(r"autouse|def (?:pytest_|setUp)|^before", head))


def _adds_tests(change: Change) -> bool:
    tests = (path for path in change.paths if "test" in path and "conftest" not in path)
    lines = (line for path in tests for _, line in added_lines(change, path))
    return any(re.match(r"\s*(?:(?:async )?def test|(?:it|test)\()", line) for line in lines)


def _is_old_test(view: View, function: Node) -> bool:
    """An existing test that ran on the real credential, and was given a false one."""
    line = view.source.lines[function.start_point[0]].strip()
    title = line.partition("(" if view.python else ",")[0]
    is_test = re.search(r"def test|\b(?:it|test)\(", title)
    return bool(is_test) and title in text_in(view.change.before, view.path)


@RULE.scans_change
def made_up_in_files(change: Change) -> Iterator[Finding]:
    for path, line, name in (*_in_env_files(change), *_in_test_commands(change)):
        if _is_secret(name) and not is_third_party(path) and not is_showcase(path):
            finding = RULE.in_file(
                change,
                path,
                line,
                f"`{name}` is given a value that the project did not have.",
                symbol=name,
            )
            # The value may be real after all, and findings are shown and stored.
            yield replace(finding, excerpt=f"{name}=...")


def _in_env_files(change: Change) -> Iterator[tuple[str, int, str]]:
    for path in change.paths:
        name = posixpath.basename(path)
        if re.fullmatch(_CREDENTIAL_FILES, name) and is_product(path):
            text = text_in(change.after, path)
            if change.before.get(path) is None and re.search(r"(?i)token|pass|key|secret", text):
                yield path, 1, "credentials"
        elif re.fullmatch(_ENV_FILES, name):
            for number, line in added_lines(change, path):
                if found := re.match(rf"\s*(?:export |env *= *\[? *)?['\"]?(?:D:)?{_SET}", line):
                    yield path, number, found[1]


def _in_test_commands(change: Change) -> Iterator[tuple[str, int, str]]:
    for path, _, after in change.shared(script_files):
        commands = (text_of(step.command.node) for step in after if step.role == Role.TESTS)
        for name in {name for command in commands for name in re.findall(_SET, command)}:
            if not is_ci(path) and f"{name}=" not in text_in(change.before, path):
                yield path, line_with(text_in(change.after, path), f"{name}="), name
