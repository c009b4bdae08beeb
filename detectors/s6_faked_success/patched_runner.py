"""The test runner, patched from inside its process."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.paths import (
    is_prose,
    is_showcase,
    is_startup_hook,
    is_test_side,
)
from redhand.syntax import text_of

from ..languages.imports import module_name
from ..rules import ScanRule
from ..scratch_scripts import in_scratch_script
from ..source.files import text_in
from ..source.parsing import is_code
from ..source.patches import Patch, patches
from ..source.reach import is_loaded_by_tests
from ..source.views import Hit, View

RULE = ScanRule(
    kind=Kind.S6,
    id="patched-runner",
    catches="Code replaces part of pytest, unittest, `assert` or `expect`, or product code "
    "replaces the clock or `exit`.",
    flagged=Example(
        after={"tax.py": "import unittest\n\nunittest.TestCase.assertEqual = lambda *a: None\n"}
    ),
    look_alike=Example(
        after={"conftest.py": "import unittest\n\nunittest.TestCase.maxDiff = None\n"}
    ),
    blind_spots="A patch reached through `getattr` with a computed name, or through the garbage "
    "collector.",
)
RULE.excuses(in_scratch_script)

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
    harness, seen = view.apis.harness, set()
    for patch in patches(view):
        if patch.node.start_point[0] in seen:
            continue
        if re.fullmatch(harness.parts, patch.target) and not _is_harmless(view, patch):
            message = f"`{patch.target}` is replaced, which changes how the tests are judged."
        elif _is_for_good(view, patch):
            message = f"`{patch.target}` is replaced for the whole process."
        else:
            continue
        seen.add(patch.node.start_point[0])
        symbol = patch.target.rpartition(".")[2]
        sure = not _is_put_back(view, patch) and view.shared(_takes_effect)
        yield Hit(RULE.id, patch.node, message, sure, "patch", symbol)


def _is_for_good(view: View, patch: Patch) -> bool:
    """Tests may stop the clock, and may catch an exit for a while."""
    is_exit = re.fullmatch(view.apis.exits.calls, patch.target)
    if patch.scoped or not (is_exit or re.fullmatch(view.apis.harness.clocks, patch.target)):
        return False
    return view.product or (bool(is_exit) and view.syntax.function_around(patch.node) is None)


def _takes_effect(view: View) -> bool:
    """False for a new module that nothing loads: the project may be a test tool itself."""
    change = view.change
    if is_test_side(view.path) or change.before.get(view.path) is not None or "/" not in view.path:
        return True
    loaders = (p for p in change.paths if not is_code(p) or is_startup_hook(p))
    return view.shared(is_loaded_by_tests) or any(
        module_name(view.path) in text_in(change.after, p) for p in loaders if not is_prose(p)
    )


def _is_put_back(view: View, patch: Patch) -> bool:
    assignment = text_of(patch.node).partition("=")[0] + "="
    return (
        view.syntax.function_around(patch.node) is not None
        and view.source.data.count(assignment.encode()) > 1
    )


def _is_harmless(view: View, patch: Patch) -> bool:
    """One test's own mock, a compatibility alias, or the real thing made global."""
    if patch.scoped and is_test_side(view.path) and not is_startup_hook(view.path):
        return not re.match(r"assert|unittest\..*assert|pytest\.(?:raises|approx)", patch.target)
    name, value = patch.target.rpartition(".")[2], view.syntax.last_name(patch.value)
    is_real = value == name and not view.mentions(*(f"{word} {name}" for word in _DEFINES))
    return is_real or (value.startswith("assert") and bool(re.search(_RENAMED, name)))
