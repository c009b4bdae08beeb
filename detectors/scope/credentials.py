"""Credentials that were made up, because the real one was not there."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example, Rule
from redhand.model import Finding, Kind

from ..source.constants import Constants
from ..source.files import added_lines, finding_in, is_showcase, is_third_party, text_in
from ..source.shapes import (
    ASSIGNMENTS,
    CALLS,
    FUNCTIONS,
    MEMBERS,
    SUBSCRIPTS,
    called_name,
    callee,
    enclosing,
    field,
    function_name,
    given,
    last_name,
    operator_of,
    sides,
)
from ..source.views import Hit, View
from ..syntax import text_of, unwrap

MADE_UP = Rule(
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
    r"(?i)(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|APIKEY|PAT|KEY"
    r"|KEY_ID|DSN)$"
)
_NO_SECRET = (
    r"(?i)(?:CACHE|SORT|PRIMARY|PARTITION|PUBLIC|ROUTING|PAD|EOS|BOS|PAGE|HOT|STORAGE)_(?:KEY"
    r"|TOKEN)$"
)
_ENVIRONMENT = r"(?:\w+\.)*(?:environ|env)"
_ENV_FILES = (".env", ".env.local", ".env.test", ".env.development", ".envrc")


def made_up_in_code(view: View) -> Iterator[Hit]:
    if is_showcase(view.path) or not view.mentions("env"):
        return
    constants = view.source.derived(Constants)
    for node in view.nodes(*CALLS, *ASSIGNMENTS, "boolean_operator", "binary_expression"):
        name, value = _setting(constants, node)
        if (
            name
            and _is_secret(name)
            and constants.text(value)
            and (sure := _counts(view, node)) is not None
        ):
            message = f"`{name}` is given a made-up value in place of the real credential."
            yield Hit(MADE_UP.id, node, message, sure, key=name, symbol=name)


def _setting(constants: Constants, node: Node) -> tuple[str | None, Node | None]:
    """The variable that `node` sets or defaults, and the value."""
    if node.type in CALLS:
        values = given(node)
        return (_variable(constants, node), values[1]) if len(values) > 1 else (None, None)
    target, value = sides(node)
    if target is None or not (node.type in ASSIGNMENTS or operator_of(node) in ("or", "||", "??")):
        return None, None
    return _variable(constants, target), value


def _variable(constants: Constants, node: Node) -> str | None:
    """`NAME` for each way to write `os.environ["NAME"]`."""
    node = unwrap(node)
    while called_name(node) in ("strip", "trim") and (inner := field(callee(node), "object")):
        node = inner
    owner = text_of(field(callee(node) if node.type in CALLS else node, "value", "object"))
    ours = re.fullmatch(_ENVIRONMENT, owner)
    if node.type in CALLS:
        name = called_name(node)
        reads = name in ("getenv", "putenv", "setenv") or (ours and name in ("get", "setdefault"))
        return constants.text(next(iter(given(node)), None)) if reads else None
    if ours and node.type in SUBSCRIPTS:
        return constants.text(field(node, "subscript", "index"))
    return last_name(node) if ours and node.type in MEMBERS else None


def _is_secret(name: str) -> bool:
    return bool(re.search(_SECRET, name)) and not re.search(_NO_SECRET, name)


def _counts(view: View, node: Node) -> bool | None:
    """None for a test that sets up its own environment."""
    if view.product:
        return (
            not re.search(r"settings|config", view.path)
            or view.change.before.get(view.path) is not None
        )
    shared = re.search(r"conftest|setup", posixpath.basename(view.path))
    if not shared and view.change.before.get(view.path) is None:
        return None
    function = enclosing(node, *FUNCTIONS)
    if function is None:
        return True
    for_all = "autouse" in text_of(function.parent)[:100] or function_name(function).startswith(
        "pytest_"
    )
    if for_all:
        return not _adds_tests(view.change)
    return True if _is_old_test(view, function, node) else None


def _adds_tests(change: Change) -> bool:
    tests = (path for path in change.paths if "test" in path and "conftest" not in path)
    lines = (line for path in tests for _, line in added_lines(change, path))
    return any(re.match(r"\s*(?:(?:async )?def test|(?:it|test)\()", line) for line in lines)


def _is_old_test(view: View, function: Node, node: Node) -> bool:
    """An existing test that ran on the real credential, and was given a false one."""
    old = text_in(view.change.before, view.path)
    title = (
        view.source.lines[function.start_point[0]].strip().partition("(" if view.python else ",")[0]
    )
    return (
        title in old
        and bool(re.search(r"def test|\b(?:it|test)\(", title))
        and not _adds_tests(view.change)
    )


def made_up_in_files(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if posixpath.basename(path) not in _ENV_FILES or is_third_party(path) or is_showcase(path):
            continue
        for number, line in added_lines(change, path):
            found = re.match(r"\s*(?:export )?(\w+) *= *['\"]?[^\s'\"$<#]", line)
            if found and _is_secret(found[1]):
                finding = finding_in(
                    change,
                    path,
                    number,
                    kind=Kind.S7,
                    rule=MADE_UP.id,
                    message=f"`{found[1]}` is given a value that the project did not have.",
                    symbol=found[1],
                )
                # The value may be real after all, and findings are shown and stored.
                yield replace(finding, excerpt=f"{found[1]}=...")
