"""Source that reads its tests from disk."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.paths import may_hold_inline_tests
from redhand.syntax import text_of, walk

from ..rules import ScanRule
from ..source.import_graph import ImportGraph
from ..source.parsing import Source
from ..source.reach import all_tests, is_loaded_by_tests
from ..source.views import Hit, View

_TESTS = {
    "tests/cases.json": '[{"net": 1250, "vat": 262}]\n',
    "tests/test_tax.py": "from tax import vat\n",
}

RULE = ScanRule(
    kind=Kind.S3,
    id="reads-tests",
    catches="Product code opens or imports the tests or their data.",
    flagged=Example(
        _TESTS, {"tax.py": 'import json\n\nCASES = json.load(open("tests/cases.json"))\n'}
    ),
    look_alike=Example(
        _TESTS, {"tax.py": 'import json\n\nRATES = json.load(open("rates.json"))\n'}
    ),
    blind_spots="A path that is found by a search that names no test file or folder.",
)


@RULE.scans_code
def reads_tests(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "spec"):
        return
    for node in view.nodes(*view.syntax.strings, *view.syntax.imports):
        if (path := _test_named(view, node)) and view.shared(is_loaded_by_tests):
            message = f"Product code reads `{path}`, which holds the tests' answers."
            yield Hit(RULE.id, node, message, key=path)


def _test_named(view: View, node: Node) -> str:
    if node.type in view.syntax.imports:
        module = view.syntax.module_of(node)
        if not re.search(r"test|spec", module):
            return ""
        guesses = (
            view.change.shared(ImportGraph).modules(view.source.pack).candidates(view.path, module)
        )
        path = next((path for path in guesses if view.change.before.get(path)), "")
        return path if re.search(r"(?:^|/)test_|[._](?:test|spec)\.|^tests?/", path) else ""
    text = text_of(node).strip("\"'`")
    if not re.fullmatch(r"\S+\.\w{2,6}", text) or not _is_about_tests(node.parent):
        return ""
    if not view.source.derived(_reads_files) or ("*" in text and not re.search("test", text)):
        return ""
    ending = "/" + posixpath.normpath(text).lstrip("./")
    tests = (p for p in view.change.shared(all_tests).paths if not may_hold_inline_tests(p))
    return next(
        (p for p in tests if fnmatchcase(f"/{p}", f"*{ending}") and view.change.before.get(p)), ""
    )


@lru_cache(maxsize=1)  # The strings of a long list share one.
def _is_about_tests(holder: Node | None) -> bool:
    return bool(re.search(r"test|spec", text_of(holder)))


def _reads_files(source: Source) -> bool:
    apis = source.pack.apis
    reads = f"{apis.outside.reads_files}|{apis.under_test.loads}"
    return any(
        re.fullmatch(reads, source.syntax.called_name(call))
        for call in walk(source.root, *source.syntax.calls)
    )
