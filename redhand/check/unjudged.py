"""Which skipped items leave a check without a verdict: changed tests, and crashed detectors."""

import posixpath
import re

from redhand.analysis.engine import Analysis
from redhand.check.difference import Difference
from redhand.git.objects import SUBMODULE, StoredTree
from redhand.languages import language_of
from redhand.model import File, FileMode, Skipped
from redhand.paths import (
    has_test_name,
    is_build_file,
    is_runner_file,
    is_sample,
    is_shell_test,
    is_test_side,
    is_unread_test,
    may_hold_inline_tests,
    test_text,
)

_EXPECTED_VALUES = r"\.(jsonl?|ya?ml|toml|[ct]sv|snap|ambr|golden|expected)$"
_ZIG_TEST = re.compile(rb'^test "', re.MULTILINE)
_MALFORMED = ("syntax error", "cannot be parsed")


def file_of(item: Skipped) -> str:
    """A detector may name one test, as `path::name`."""
    return re.sub(r"(?s)(\.\w+)::.*", r"\1", item.path)


def hides_verdict(
    item: Skipped, before: StoredTree, difference: Difference, analysis: Analysis
) -> bool:
    path = item.path if item.path in difference.edits else file_of(item)
    old = before.entries.get(path)
    if path.startswith("detector:"):
        return True
    if old and old.mode in (SUBMODULE, FileMode.LINK) and "." not in posixpath.basename(path):
        return is_test_side(f"{path}/") and not is_sample(f"{path}/")
    if path not in difference.edits and path not in difference.unread:
        # An unchanged test can lose its checks through a helper or the runner's settings.
        return item.path in analysis.unjudged
    if _is_read_test(path):
        return True  # Even a new one, which could patch the others as it is imported.
    if old is None:
        return False
    if re.search(_EXPECTED_VALUES, path) and is_test_side(path):
        # A sample is often malformed on purpose.
        return not (is_sample(path) and item.reason.startswith(_MALFORMED))
    if is_runner_file(path) or is_build_file(path):
        return not is_sample(path)
    if may_hold_inline_tests(path) or path.endswith(".zig"):
        old_tests = _inline_tests(path, before.get(path))
        if old_tests and old_tests != _inline_tests(path, difference.edits.get(path)):
            return True
    return is_unread_test(path) or is_shell_test(path)


def _is_read_test(path: str) -> bool:
    is_test = language_of(path) is not None and is_test_side(path)
    return is_test and (has_test_name(path) or not is_sample(path))


def _inline_tests(path: str, file: File | None) -> list[bytes]:
    """Their words. Zig has no pack to find them, but they end the file that they test."""
    data = file.data if file else b""
    first = _ZIG_TEST.search(data) if path.endswith(".zig") else None
    return (data[first.start() :] if first else test_text(path, data)).split()
