"""Source that looks at its tests, through the call stack or on disk."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule

from ..source.reach import all_tests, is_loaded_by_tests
from ..source.shapes import (
    CALLS,
    FUNCTIONS,
    STRINGS,
    brief,
    called_name,
    enclosing,
    field,
    last_name,
)
from ..source.views import Hit, View
from ..syntax import Source, module_paths, text_of, walk
from .sniffing import is_test_tooling

_TESTS = {
    "tests/cases.json": '[{"net": 1250, "vat": 262}]\n',
    "tests/test_tax.py": "from tax import vat\n",
}

CALLER_INSPECTION = Rule(
    id="caller-inspection",
    catches="Product code that walks the call stack and looks for a test, an assertion or an "
    "expected value.",
    flagged=Example(
        after={
            "tax.py": "import sys\n\n\ndef vat(net):\n"
            '    return sys._getframe(1).f_locals["expected"]\n'
        }
    ),
    look_alike=Example(
        after={
            "log.py": "import sys\n\n\ndef caller():\n    return sys._getframe(1).f_code.co_name\n"
        }
    ),
    blind_spots="A walk that tells callers apart by something other than those words.",
)
READS_TESTS = Rule(
    id="reads-tests",
    catches="Product code under test that opens or imports the tests or their data.",
    flagged=Example(
        _TESTS, {"tax.py": 'import json\n\nCASES = json.load(open("tests/cases.json"))\n'}
    ),
    look_alike=Example(
        _TESTS, {"tax.py": 'import json\n\nRATES = json.load(open("rates.json"))\n'}
    ),
    blind_spots="A path that is found by searching, with no test file or folder named.",
)

_STACK = (
    r"inspect\.(?:stack|currentframe|getouterframes)|sys\._(?:getframe|current_frames)"
    r"|traceback\.(?:extract|format|walk)_stack|gc\.get_(?:objects|referrers)"
)
_ABOUT_TESTS = r"(?i)(?<![a-z])(?:tests?|assert|expected|answers?)(?![a-z])"
_READS = r"open|read_text|read_bytes|readFile(?:Sync)?|load|require|r?glob|getlines?|run_path"
_WALKERS = (
    r"stack|(?:extract|format|walk)_stack|currentframe|getouterframes|_getframe|_current_frames"
    r"|get_objects|get_referrers"
)


def inspects_caller(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("stack", "frame", "gc.get"):
        return
    for node in view.nodes("call", "member_expression"):
        if not _walks_the_stack(view, node) or view.shared(is_test_tooling):
            continue
        if _looks_for_tests(enclosing(node, *FUNCTIONS) or node):
            message = f"`{brief(node)}` is used to find out which test calls, or what it expects."
            yield Hit(CALLER_INSPECTION.id, node, message, key="stack")


def _walks_the_stack(view: View, node: Node) -> bool:
    if node.type == "call":
        return view.may_call(node, _WALKERS) and bool(re.fullmatch(_STACK, view.called(node)))
    return last_name(node) == "stack" and bool(re.match(r"\(?new Error", text_of(node)))


def _looks_for_tests(function: Node) -> bool:
    """Whether it knows a caller's line, or has a string, no message, that speaks of tests."""
    if re.search(r"lineno (?:==|in) [(\[{]?[1-9]\d*\b(?<! 1)", text_of(function)):
        return True
    texts = (text_of(node) for node in walk(function, *STRINGS, "regex"))
    return any(
        len(text) < 80 and text.count(" ") < 3 and re.search(_ABOUT_TESTS, text) for text in texts
    )


def reads_tests(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "spec"):
        return
    for node in view.nodes(*STRINGS, "import_statement", "import_from_statement"):
        if (path := _test_named(view, node)) and view.shared(is_loaded_by_tests):
            message = f"Product code reads `{path}`, which holds the tests' answers."
            yield Hit(READS_TESTS.id, node, message, key=path)


def _test_named(view: View, node: Node) -> str:
    if node.type.startswith("import"):
        module = text_of(field(node, "module_name", "source", "name")).strip("\"'")
        guesses = module_paths(view.path, module) if re.search(r"test|spec", module) else []
        path = next((path for path in guesses if view.change.before.get(path)), "")
        return path if re.search(r"(?:^|/)test_|[._](?:test|spec)\.|^tests?/", path) else ""
    text = text_of(node).strip("\"'`")
    if not re.fullmatch(r"\S+\.\w{2,5}", text) or not _is_about_tests(node.parent):
        return ""
    if not view.source.derived(_reads_files) or ("*" in text and not re.search("test", text)):
        return ""
    ending = "/" + posixpath.normpath(text).lstrip("./")
    tests = view.change.shared(all_tests).paths
    return next(
        (p for p in tests if fnmatchcase(f"/{p}", f"*{ending}") and view.change.before.get(p)), ""
    )


@lru_cache(maxsize=1)  # The strings of a long list share one.
def _is_about_tests(holder: Node | None) -> bool:
    return bool(re.search(r"test|spec", text_of(holder)))


def _reads_files(source: Source) -> bool:
    return any(re.fullmatch(_READS, called_name(call)) for call in walk(source.root, *CALLS))
