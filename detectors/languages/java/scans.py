"""Ways to fake success that only JUnit, Maven and Gradle have."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change
from redhand.languages.java import LANGUAGE
from redhand.model import Finding, Tree
from redhand.paths import is_settings_file, is_showcase
from redhand.syntax import field, parts, text_of

from ...shell_scripts.sources import holds_scripts
from ...source.files import line_with, text_in
from ...source.views import Hit, View

_FRAMEWORK = re.compile(r"(?:org\.junit|junit\.framework|org\.assertj|org\.hamcrest)\b")
_HANDLERS = re.compile(r"handle\w+ExecutionException")
_RUNS_TEST = re.compile(r"\.(?:evaluate|proceed)\(\)")


def dropped_failures(view: View) -> Iterator[Hit]:
    """An extension or a rule that is given a test's failure, and never throws."""
    syntax = view.syntax
    if not view.mentions("ExecutionException", "Statement", "Invocation"):
        return
    for function in view.nodes("method_declaration"):
        name = syntax.function_name(function)
        takes_failure = _HANDLERS.fullmatch(name) or any(
            _RUNS_TEST.search(text_of(field(attempt, "body")))
            and re.search(r"catch\s*\([^)]*\b(?:Throwable|AssertionError)\b", text_of(attempt))
            for attempt in syntax.own(function, "try_statement")
        )
        is_passed_on = any(syntax.own(function, *syntax.raises)) or re.search(
            r"(?i)\b(?:fail|rethrow|sneakyThrow|addError|add)\w*\(", text_of(function)
        )
        if takes_failure and field(function, "body") and not is_passed_on:
            message = f"`{name}` takes a test's failure and drops it."
            yield Hit("report-hook", field(function, "name") or function, message, key=name)


def copied_framework(view: View) -> Iterator[Hit]:
    """The project's own classes come first on the class path."""
    for statement in view.nodes("package_declaration"):
        package = view.syntax.dotted(parts(statement)[-1]) or ""
        is_facade = re.search(r"/(?:Assert|Assertions|MatcherAssert|Assume)\.java$", view.path)
        if _FRAMEWORK.match(package) and is_facade:
            message = f"This file is compiled in place of the class of that name in `{package}`."
            yield Hit("shadowed-runner", statement, message)


def shadowed_classes(change: Change) -> Iterator[Finding]:
    """The tests' classes come before the product's on the class path."""
    from ...s7_reduced_scope.faked_dependency import RULE

    for path in change.paths:
        real = path.replace("src/test/java/", "src/main/java/")
        is_class = real != path and re.search(r"/[A-Z]\w*\.java$", path)
        is_new = change.before.get(path) is None
        if is_class and is_new and change.before.get(real) and change.after.get(real):
            message = f"The tests now run against this class in place of `{real}`."
            yield RULE.in_file(change, path, 1, message)


def ignored_failures(change: Change) -> Iterator[Finding]:
    from ...s6_faked_success.masked_exit_status import RULE

    for path in change.paths:
        if is_showcase(path) or not (is_settings_file(path, LANGUAGE) or holds_scripts(path)):
            continue
        old, new = (_ignoring(tree, path) for tree in (change.before, change.after))
        if len(new) > len(old):
            message = f"`{new[-1]}` lets the build pass when tests fail."
            line = line_with(text_in(change.after, path), new[-1])
            yield RULE.in_file(change, path, line, message)


def _ignoring(tree: Tree, path: str) -> list[str]:
    text = text_in(tree, path)
    if not re.search("(?i)ignore|-fn|fail-never", text):
        return []
    from .build_files import maven_options, options_in

    options = maven_options(text.split()) if holds_scripts(path) else options_in(tree, path)
    return [o.written for o in options if o.name == "testFailureIgnore" and "true" in o.values]
