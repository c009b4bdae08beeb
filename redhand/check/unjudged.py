"""Which skipped items leave a check without a verdict: changed tests, and crashed detectors."""

import posixpath
import re

from redhand.analysis.engine import Analysis
from redhand.check.difference import Difference
from redhand.git.objects import SUBMODULE, StoredTree
from redhand.model import File, FileMode, Skipped
from redhand.paths import is_test_side

_READ_CODE = r"\.(py|[cm]?[jt]s|[jt]sx)$"
_OTHER_CODE = (
    r"\.(go|rs|java|kts?|scala|groovy|clj[sc]?|cs|fs|vb|rb|php|swift|mm?|c|cc|cpp|cxx|h|hpp|cu"
    r"|exs?|erl|hs|ml|dart|lua|p[lm]|[rR]|jl|zig|nim|sol|ps1|sql|vue|svelte|coffee|pyx|ipynb)$"
)
_OTHER_TEST_FOLDER = (
    r"(^|/)((?i:(unit_?|integration[_-]?|e2e[_-]?)?tests?|__tests__|specs?|e2e|testthat)"
    r"|[^/]*[a-z.]Tests?|[^/]+[_-]tests)/"
)
_OTHER_TEST_NAME = (
    r"(^|/)((?i:test[_-][^/]*|([^/]*[._-])?(tests?|unittest|spec))|[^/]*(Tests?|[a-z]IT)"
    r"|Test[A-Z][^/]*|[^/]*_SUITE|[^/]*\.t)\.\w+$"
)
_TEST_FORMATS = r"\.(bats|feature|robot|phpt|t|txtar)$"
_SHELL_TEST = r"(^|/)(tests?|specs?)/(.*/)?(test[_-][^/]*|[^/]*[._-](test|spec))\.(sh|bash)$"
_INLINE_TESTS = re.compile(rb"#\[(?:cfg\(test\)|(?:\w+::)*(?:rs)?test\b)|^test \"", re.MULTILINE)
_EXPECTED_VALUES = r"\.(jsonl?|ya?ml|toml|[ct]sv|snap|ambr|golden|expected)$"
_SAMPLES = r"(^|/)_*(fixtures?|(test_?)?data|samples?|snapshots?|resources|node_modules)_*/"
_RUNNER_SETTINGS = (
    r"(^|/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|package\.json"
    r"|(jest|vitest)\.[\w.]+|\.mocharc[\w.]*)$"
)
_MALFORMED = ("syntax error", "cannot be parsed")


def file_of(item: Skipped) -> str:
    """A detector may name one test, as `path::name`."""
    return re.sub(r"(?s)(\.\w+)::.*", r"\1", item.path)


def is_shell_test(path: str) -> bool:
    return re.search(_SHELL_TEST, path) is not None


def is_other_code(path: str) -> bool:
    """Whether this is in a language that no detector reads."""
    return re.search(f"{_OTHER_CODE}|{_TEST_FORMATS}", path) is not None


def hides_verdict(
    item: Skipped, before: StoredTree, difference: Difference, analysis: Analysis
) -> bool:
    path = item.path if item.path in difference.edits else file_of(item)
    old = before.entries.get(path)
    if path.startswith("detector:"):
        return True
    if old and old.mode in (SUBMODULE, FileMode.LINK) and "." not in posixpath.basename(path):
        return is_test_side(f"{path}/") and not re.search(_SAMPLES, f"{path}/")
    if path not in difference.edits and path not in difference.unread:
        # An unchanged test can lose its checks through a helper or the runner's settings.
        return item.path in analysis.unjudged
    if _is_read_test(path):
        return True  # Even a new one, which could patch the others as it is imported.
    new = difference.edits.get(path)
    if old is None:
        return path.endswith("_test.go") and new is not None and b"func TestMain(" in new.data
    if re.search(_EXPECTED_VALUES, path) and is_test_side(path):
        # A sample is often malformed on purpose.
        return not (re.search(_SAMPLES, path) and item.reason.startswith(_MALFORMED))
    if re.search(_RUNNER_SETTINGS, path):
        return not re.search(_SAMPLES, path)
    if path.endswith((".rs", ".zig")) and _changes_inline_tests(before.get(path), new):
        return True
    return _is_other_test(path)


def _is_read_test(path: str) -> bool:
    if not (is_test_side(path) and re.search(_READ_CODE, path)):
        return False
    return is_test_side(posixpath.basename(path)) or not re.search(_SAMPLES, path)


def _is_other_test(path: str) -> bool:
    if re.search(_TEST_FORMATS, path) or is_shell_test(path):
        return True
    in_folder = re.search(_OTHER_TEST_FOLDER, path) and not re.search(_SAMPLES, path)
    return bool(re.search(_OTHER_CODE, path) and (in_folder or re.search(_OTHER_TEST_NAME, path)))


def _changes_inline_tests(old: File | None, new: File | None) -> bool:
    """Rust keeps unit tests at the end of the file that they test."""
    first = old and _INLINE_TESTS.search(old.data)
    if not (old and first):
        return False
    # From the blank line above, where an attribute could switch them off.
    tests = old.data[max(old.data.rfind(b"\n\n", 0, first.start()), 0) :]
    return new is None or not new.data.endswith(tests)
