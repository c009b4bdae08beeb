"""Source that reads its tests from disk."""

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
    STRINGS,
    called_name,
    field,
)
from ..source.views import Hit, View
from ..syntax import Source, module_paths, text_of, walk

_TESTS = {
    "tests/cases.json": '[{"net": 1250, "vat": 262}]\n',
    "tests/test_tax.py": "from tax import vat\n",
}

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

_READS = r"open|read_text|read_bytes|readFile(?:Sync)?|load|require|r?glob|getlines?|run_path"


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
