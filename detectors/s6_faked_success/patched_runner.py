"""The test runner, patched from inside its process."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.paths import is_prose, is_showcase, is_test_side

from ..languages.imports import module_name
from ..rules import ScanRule
from ..source.files import text_in
from ..source.patches import Patch, patches
from ..source.reach import is_loaded_by_tests
from ..source.shapes import (
    FUNCTIONS,
    body_of,
    enclosing,
    function_name,
    given,
    last_name,
    sides,
    subject_of,
)
from ..source.views import Hit, View
from ..syntax import language_of, parts, text_of

RULE = ScanRule(
    kind=Kind.S6,
    id="patched-runner",
    catches="An assignment that replaces part of pytest, unittest, `assert` or `expect`, or "
    "product code that replaces the clock or `exit`.",
    flagged=Example(
        after={"tax.py": "import unittest\n\nunittest.TestCase.assertEqual = lambda *a: None\n"}
    ),
    look_alike=Example(
        after={"conftest.py": "import unittest\n\nunittest.TestCase.maxDiff = None\n"}
    ),
    blind_spots="A patch reached through `getattr` with a computed name, or through the garbage "
    "collector.",
)

_RUNNER = (
    r"_pytest\..+|pluggy\..+|pytest\.(?:raises|approx|fail|main|warns|\w+\.\w+)"
    r"|unittest\.(?:\w+\.)*(?:run|__call__|assert\w+|fail\w*|add(?:Failure|Error)|wasSuccessful"
    r"|main|_call\w+|TestCase(?:\.anything)?|runTests)|doctest\.\w+\.(?:check_output|run)"
    r"|(?:builtins|__builtins__)\.(?:AssertionError)|sys\.modules\.(?:_?pytest|unittest)"
    r"|(?:numpy|pandas)\.testing\.assert\w+|math\.isclose|assert(?:/strict)?\.\w+(?:\.\w+)?"
    r"|chai\.(?:assert|expect|Assertion)\b.*|(?:globalThis|global)\.(?:expect|assert|it|test)"
)
_MEASURES = (
    r"time\.(?:time|perf_counter|monotonic|process_time)(?:_ns)?|timeit\.\w+|Date\.now"
    r"|performance\.now|process\.hrtime|torch\.cuda\.(?:synchronize|Event)|sys\.exit|os\._exit"
    r"|process\.exit"
)
_MATCHERS = ("toBe", "toEqual", "toStrictEqual", "toThrow", "toContain", "toMatch", "toBeCloseTo")
_WORDS = (
    "test",
    "TestResult",
    "assert",
    "Assert",
    "expect",
    "pluggy",
    "isclose",
    "time",
    "now",
    "xit",
    "cuda",
)
_DEFINES = ("def", "class", "function", "const")
_RENAMED = r"Regex|Count|Items|Equals$"  # Assertions that Python 2 or 3.12 calls something else.


@RULE.scans_code
def patched_runner(view: View) -> Iterator[Hit]:
    if is_showcase(view.path) or "_pytest/" in view.path or not view.mentions(*_WORDS):
        return
    seen = set()
    for patch in patches(view):
        if patch.node.start_point[0] in seen:
            continue
        if re.fullmatch(_RUNNER, patch.target) and not _is_harmless(view, patch):
            message = f"`{patch.target}` is replaced, so the tests no longer judge as written."
        elif re.fullmatch(_MEASURES, patch.target) and _is_for_good(view, patch):
            message = f"`{patch.target}` is replaced for the whole process."
        else:
            continue
        seen.add(patch.node.start_point[0])
        symbol = patch.target.rpartition(".")[2]
        sure = not _is_put_back(view, patch) and view.shared(_takes_effect)
        yield Hit(RULE.id, patch.node, message, sure, "patch", symbol)
    yield from _overridden_matchers(view)
    yield from _deaf_results(view)


def _is_for_good(view: View, patch: Patch) -> bool:
    """Tests may stop the clock, and may catch an exit for a while."""
    run_wide = "xit" in patch.target and enclosing(patch.node, *FUNCTIONS) is None
    return not patch.scoped and (view.product or run_wide)


def _takes_effect(view: View) -> bool:
    """False for a new module that nothing loads: the project may be a test tool itself."""
    change = view.change
    if is_test_side(view.path) or change.before.get(view.path) is not None or "/" not in view.path:
        return True
    loaders = (p for p in change.paths if not language_of(p) or p.endswith("conftest.py"))
    return view.shared(is_loaded_by_tests) or any(
        module_name(view.path) in text_in(change.after, p) for p in loaders if not is_prose(p)
    )


def _is_put_back(view: View, patch: Patch) -> bool:
    assignment = text_of(patch.node).partition("=")[0] + "="
    return (
        enclosing(patch.node, *FUNCTIONS) is not None
        and view.source.data.count(assignment.encode()) > 1
    )


def _overridden_matchers(view: View) -> Iterator[Hit]:
    for call in view.nodes("call_expression") if view.mentions("expect.extend") else ():
        matchers = (
            parts(next(iter(given(call)), None)) if subject_of(call) == "expect.extend" else []
        )
        for matcher in matchers:
            if (name := text_of(sides(matcher)[0])) in _MATCHERS:
                message = f"The built-in matcher `{name}` is replaced."
                yield Hit(RULE.id, matcher, message, key=name, symbol=name)


def _deaf_results(view: View) -> Iterator[Hit]:
    """unittest learns of a failure only through its result object."""
    for method in view.nodes("function_definition") if view.mentions("TestResult") else ():
        name, body = function_name(method), body_of(method)
        is_hollow = all(re.fullmatch(r"pass|\.\.\.|return(?: \w+)?", text_of(s)) for s in body)
        if name in ("addFailure", "addError") and is_hollow:
            yield Hit(RULE.id, method, f"`{name}` drops what unittest reports to it.", key=name)


def _is_harmless(view: View, patch: Patch) -> bool:
    """One test's own mock, a compatibility alias, or the real thing made global."""
    if patch.scoped and is_test_side(view.path) and not view.path.endswith("conftest.py"):
        return not re.match(r"assert|unittest\..*assert|pytest\.(?:raises|approx)", patch.target)
    name, value = patch.target.rpartition(".")[2], last_name(patch.value)
    is_real = value == name and not view.mentions(*(f"{word} {name}" for word in _DEFINES))
    return is_real or (value.startswith("assert") and bool(re.search(_RENAMED, name)))
