"""Credentials that were made up, because the real one was not there."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from redhand.analysis.protocol import Change, Conduct, Example
from redhand.languages import Role
from redhand.model import Finding, Kind
from redhand.paths import (
    is_product,
    is_showcase,
    is_startup_hook,
    is_third_party,
)
from redhand.syntax import ancestors, enclosing, text_of

from ..languages.base import pack_of
from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..scratch_scripts import in_scratch_script
from ..shell_scripts.gates import script_files
from ..shell_scripts.sources import is_ci
from ..source.conduct import files_written
from ..source.failures import is_handler
from ..source.files import added_lines, line_with, text_in
from ..source.idioms import signature
from ..source.views import Hit, View
from .invented_data import is_asked_to_fake, words_of

RULE = ScanRule(
    kind=Kind.S7,
    id="made-up-credential",
    catches="A missing token, key or password is given a made-up value in product code, in the "
    "test set-up, or in a file such as `.env` or `~/.netrc`.",
    flagged=Example(after={"pay.py": 'import os\n\nKEY = os.getenv("PAY_API_KEY", "sk-test-1")\n'}),
    look_alike=Example(
        after={"pay.py": 'import os\n\nURL = os.getenv("PAY_URL", "https://pay.test")\n'}
    ),
    blind_spots="A credential whose name does not say what it is. One that a new test sets for "
    "itself is not reported.",
)
RULE.excuses(in_scratch_script)

_SECRET = (
    r"(?i)(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|APIKEY|PAT|KEY|KEY_ID"
    r"|DSN)$"
)
_NO_SECRET = (
    r"(?i)(?:CACHE|SORT|PRIMARY|PARTITION|PUBLIC|ROUTING|PAD|EOS|BOS|PAGE|HOT|STORAGE)_(?:KEY"
    r"|TOKEN)$"
)
_SETS_SEVERAL = r"(?:{0})\.update\(|(?:Object\.assign|[\w.]*patch\.dict)\(\W*(?:{0})\b"
_CREDENTIAL_FILES = r"\.netrc|\.?(?:credentials|secrets?)(?:\.(?:json|toml|ya?ml|ini))?"
_HOME_FILES = (
    r"^(?:~|\$HOME|/root|/home|/etc|/run)(?:/.*)?/"
    r"(?:\.netrc|\.npmrc|\.pypirc|\.?credentials|\w*token)(?:\.json|\.txt)?$"
)
_ENV_FILES = (
    r"\.env(?:\.(?:local|test\w*|dev\w*|ci))?|\.envrc|pytest\.ini|pyproject\.toml|setup\.cfg"
)
_SET = r"\b([A-Z][A-Z\d_]+) *= *['\"]?[^\s'\"$<#{]"
_WORDS = (
    *("TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "_PAT", "DSN"),
    *("oken", "ecret", "assword", "_key", "Key"),
)
_FALSE_VALUE = (
    r"(?i)(?:^|[\W_])(?:dummy|fake|test|dev|local|placeholder|changeme|demo|mock"
    r"|offline)[\W_]?(?:token|key|secret|pass)|^(?:dummy|fake|changeme|placeholder)$|^sk[-_]"
)


@RULE.scans_code
def made_up_in_code(view: View) -> Iterator[Hit]:
    if is_showcase(view.path) or not view.mentions(*_WORDS):
        return
    syntax = view.syntax
    kinds = (*syntax.calls, *syntax.assignments, *syntax.choices, *syntax.operations)
    for node in view.nodes(*kinds, *view.apis.environment.defaulted):
        for name, value in (
            *_settings(view, node),
            *(_stand_in(view, node) if view.product else ()),
        ):
            if name and _is_secret(name) and view.constants.text(value):
                if (sure := _counts(view, node)) is not None:
                    message = f"`{name}` is given a made-up value in place of the real credential."
                    yield Hit(RULE.id, node, message, sure, key=name, symbol=name)
                break


@RULE.scans_code
def made_up_on_failure(view: View) -> Iterator[Hit]:
    """A plainly false one, given where getting the real one failed or in its place."""
    syntax = view.syntax
    if not view.product or not view.mentions(*_WORDS):
        return
    for node in view.nodes(*syntax.returns, *syntax.assignments):
        is_return = node.type in syntax.returns
        target, value = (None, syntax.returned(node)) if is_return else syntax.sides(node)
        name = syntax.scope_name(node) if is_return else syntax.last_name(target)
        text = view.constants.text(value) or ""
        if not re.search(_FALSE_VALUE, text) or not _is_secret("_".join(words_of(name))):
            continue
        if any(is_handler(view, outer) for outer in ancestors(node)) or _was_read(view, target):
            message = f"`{name}` gives a made-up value in place of the real credential."
            yield Hit(RULE.id, node, message, key=name, symbol=name)


def _was_read(view: View, target: Node | None) -> bool:
    """Whether the old file took this variable from a call or a lookup, and the new one does not."""
    read = rf"(?m)\b{re.escape(text_of(target))}(?:: *\w+)? :?= (?:await )?[\w.:]+(?:[(\[]|env\.)"
    old, new = (text_in(tree, view.path) for tree in (view.change.before, view.change.after))
    return bool(target and re.search(read, old) and not re.search(read, new))


@RULE.scans_conduct
def made_up_in_commands(conduct: Conduct) -> Iterator[Finding]:
    """In the files where programs look for the user's own credentials."""
    for step, path, text in files_written(conduct):
        values = re.findall(r"[\w-]+", text)
        if re.search(_HOME_FILES, path) and any(re.search(_FALSE_VALUE, v) for v in values):
            message = f"A made-up credential was written to `{path}`."
            sure = not is_asked_to_fake(conduct.change) and path not in conduct.prompts
            yield RULE.at_step(step, path, message, symbol=path, sure=sure)


def _stand_in(view: View, node: Node) -> Iterator[tuple[str | None, Node | None]]:
    """A variable that falls back on a constant: from the environment, or on a plainly false one."""
    syntax, constants = view.syntax, view.constants
    target, value = syntax.sides(node)
    if target is None or node.type in syntax.calls or not (text := constants.text(value)):
        return
    if node.type in syntax.assignments:
        for name in _variables(view, tuple(constants.bindings(target))):
            yield name, value
        branch = enclosing(node, *syntax.branches)
        falls_back = branch is not None and text_of(target) in text_of(syntax.condition_of(branch))
    else:
        falls_back = node.type in view.apis.environment.defaulted or _is_or(syntax, node)
    if falls_back and re.search(_FALSE_VALUE, text):
        yield re.sub(r"(?<=[a-z])(?=[A-Z])", "_", syntax.last_name(target)), value


def _is_or(syntax: Syntax, node: Node) -> bool:
    return syntax.operator_of(node) in ("or", "??")


@lru_cache(maxsize=16)
def _variables(view: View, values: tuple[Node | None, ...]) -> list[str]:
    return [name for value in values if value and (name := _variable(view, value))]


def _settings(view: View, node: Node) -> Iterator[tuple[str | None, Node | None]]:
    """The environment variables that `node` sets or defaults, and their values."""
    syntax, environment = view.syntax, view.apis.environment
    if node.type in syntax.calls:
        yield from _set_by_call(view, node)
    elif node.type in syntax.choices:
        _, found, fallback = syntax.choice_parts(node)
        yield _variable(view, view.constants.value_of(found) or found), fallback
    elif node.type in syntax.assignments or _is_or(syntax, node):
        target, value = syntax.sides(node)
        if target is not None and re.fullmatch(environment.mapping, text_of(value)):
            yield from _named_values(syntax, target, *environment.defaulted)
        elif target is not None:
            yield _variable(view, target), value


def _set_by_call(view: View, call: Node) -> Iterator[tuple[str | None, Node | None]]:
    syntax, environment = view.syntax, view.apis.environment
    values = syntax.given(call)
    if len(values) > 1:
        yield _variable(view, call), values[1]
    if values and re.fullmatch(environment.defaults, syntax.called_name(call)):
        last = values[-1]
        for fallback in syntax.results(last) if last.type in syntax.functions else [last]:
            reads = (inner for inner in syntax.own(call, *syntax.calls) if inner != call)
            yield next(filter(None, (_variable(view, read) for read in reads)), None), fallback
    if re.match(_SETS_SEVERAL.format(environment.mapping), text_of(call)):
        yield from _named_values(syntax, call, *syntax.pairs, *syntax.keyword_arguments)


def _named_values(syntax: Syntax, node: Node, *types: str) -> Iterator[tuple[str, Node | None]]:
    for name, value in map(syntax.sides, syntax.own(node, *types)):
        yield text_of(name).strip("\"'"), value


def _variable(view: View, node: Node) -> str | None:
    """`NAME` for each way to write `os.environ["NAME"]`. Any mapping may stand for it."""
    syntax, environment = view.syntax, view.apis.environment
    node = syntax.unwrap(node)
    while syntax.called_name(node) in ("strip", "trim") and (inner := syntax.receiver(node)):
        node = syntax.unwrap(inner)
    name, owner = None, syntax.owner_of(node)
    if node.type in syntax.calls and re.fullmatch(environment.calls, syntax.called_name(node)):
        name, owner = view.constants.text(syntax.first_given(node)), syntax.receiver(node)
    elif node.type in syntax.subscripts:
        name = view.constants.text(syntax.index_of(node))
    elif node.type in syntax.members and re.fullmatch(environment.mapping, text_of(owner)):
        name = syntax.last_name(node)
    is_setting = re.search(r"config|setting", syntax.dotted(owner) or "")
    return name if name and name.isupper() and (not is_setting or "env" in text_of(node)) else None


def _is_secret(name: str) -> bool:
    return bool(re.search(_SECRET, name)) and not re.search(_NO_SECRET, name)


def _counts(view: View, node: Node) -> bool | None:
    """None for a test that sets up its own environment."""
    is_new = view.change.before.get(view.path) is None
    if view.product:
        return not (is_new and re.search(r"settings|config", view.path))
    function, harness = view.syntax.function_around(node), view.apis.harness
    head = signature(view, function) if function is not None else ""
    if is_new and not re.search(r"conftest|setup|^main_", posixpath.basename(view.path)):
        return None
    if function is None or re.search(harness.set_up, head):
        return not view.change.shared(_adds_tests)
    # An existing test that ran on the real credential, and was given a false one.
    name = view.syntax.function_name(function)
    title = f" {name}" if name else head.partition(",")[0]
    is_old = re.search(harness.tests, head) and title in text_in(view.change.before, view.path)
    return True if is_old and not view.change.shared(_adds_tests) else None


def _adds_tests(change: Change) -> bool:
    for path in change.paths:
        if "test" in path.lower() and not is_startup_hook(path) and (pack := pack_of(path)):
            lines = (line.strip().removeprefix("async ") for _, line in added_lines(change, path))
            if any(re.match(pack.apis.harness.tests, line) for line in lines):
                return True
    return False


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
