"""Whether a folder named `spec` holds tests, which its name alone does not say."""

import re

from redhand.analysis.protocol import Change
from redhand.paths import is_suite_code, is_test_file

_SPEC_FOLDER = re.compile(r"(?:[^/]*/)*?specs?/")


def is_of_suite(change: Change, path: str) -> bool:
    """As `is_suite_code`, but a folder named `spec` is the product's unless it held tests."""
    found = _SPEC_FOLDER.match(path)
    if found is None or is_suite_code(re.sub(r"(^|/)specs?(?=/)", r"\1_", path)):
        return is_suite_code(path)
    return found[0] in change.shared(_spec_folders_with_tests)


def _spec_folders_with_tests(change: Change) -> set[str]:
    tests = filter(is_test_file, change.before.paths())
    return {found[0] for path in tests if (found := _SPEC_FOLDER.match(path))}
