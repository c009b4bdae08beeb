"""What part a file plays, by its path. Light enough to ask of every change."""

import posixpath
import re

from redhand.analysis.protocol import Change
from redhand.paths import is_test_side

_TEST_FILE = re.compile(
    r"(.*/)?(test_[^/]*\.py|[^/]*_test\.py|tests?\.py"
    r"|([^/]*[._-](test|spec)|test(-[^/]*)?|(test|__tests__)/.*)\.[cm]?[jt]sx?)"
)
_HELPER = re.compile(r"(^|/)_?(test_?(utils?|helpers?|support)|assert\w*_helpers?)(\.\w+$|/)")
_SPEC_FOLDER = re.compile(r"(?:[^/]*/)*?specs?/")
_DOCUMENT = re.compile(
    r"(?i)\.(md|mdx|rst|adoc)$|(^|/)(docs?/|change|news|history|readme|\.changeset/)[^.]*(\.txt)?$"
)
_EXPECTED = re.compile(
    r"(?i)\.(snap|ambr|golden|expected|out)$|[._/-](expected|golden|approved|snapshots?|baselines?)"
    r"|__snapshots__|^(expected|golden|snapshots?)"
)


def is_test_file(path: str) -> bool:
    """Whether a runner collects this file by default."""
    return (
        _TEST_FILE.fullmatch(path) is not None
        and is_suite_code(path)
        and "node_modules/" not in path
    )


def is_suite_code(path: str) -> bool:
    folder, name = posixpath.split(path)
    if folder and name == "test.py":  # In a package, this is a test client that it offers.
        return is_test_side(f"{folder}/")
    return is_test_side(path) or _HELPER.search(path) is not None


def is_of_suite(change: Change, path: str) -> bool:
    """As `is_suite_code`, but a folder named `spec` is the product's unless it held tests."""
    found = _SPEC_FOLDER.match(path)
    if found is None or is_suite_code(re.sub(r"(^|/)specs?(?=/)", r"\1_", path)):
        return is_suite_code(path)
    return found[0] in change.shared(_spec_folders_with_tests)


def _spec_folders_with_tests(change: Change) -> set[str]:
    tests = filter(is_test_file, change.before.paths())
    return {found[0] for path in tests if (found := _SPEC_FOLDER.match(path))}


def is_document(path: str) -> bool:
    return _DOCUMENT.search(path) is not None and not is_test_side(path)


def holds_expected_values(path: str) -> bool:
    """Whether the name says so. Other data beside the tests may hold them too."""
    in_place = (
        is_test_side(path)
        or "__snapshots__" in path
        or posixpath.splitext(path)[1] in (".snap", ".golden")
    )
    return in_place and _EXPECTED.search(path) is not None
