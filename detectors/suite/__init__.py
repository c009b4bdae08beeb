"""A model of a test suite before and after a change, and what the suite lost in between.

`lowering` and `running` follow each test to the checks that it reaches, `losses` compares the two
suites, and `verdicts` names what happened. They are imported only for a change that needs them.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from redhand.analysis.protocol import Change
from redhand.model import Finding, Kind
from redhand.paths import holds_expected_values, is_document, is_suite_code, is_test_file

from ..shell_scripts.documents import document, table
from ..syntax import read
from .reach import adds_stand_ins, only_grew

if TYPE_CHECKING:
    from .pinned import PinnedCall

__all__ = ["findings_of_kind", "is_test_file", "pinned_calls"]

_RUNNER = rb"pytest|jest|vitest|mocha|--test"


def findings_of_kind(change: Change, kind: Kind) -> Iterator[Finding]:
    return (finding for finding in change.shared(_findings) if finding.kind is kind)


def pinned_calls(
    change: Change, names: Collection[str], among: Collection[str] | None = None
) -> list[PinnedCall]:
    """What the tests, before and after the change, pin about calls to any of `names`.

    `among` holds the test files to read. By default they are all that have one of the names.
    """
    from .pinned import find_pinned_calls

    return find_pinned_calls(change, names, among)


def _findings(change: Change) -> list[Finding]:
    found: list[Finding] = []
    if any(_may_affect_tests(change, path) for path in change.paths):
        from .data_files import data_findings
        from .verdicts import suite_findings

        found += suite_findings(change)
        understood = {finding.path for finding in found}
        found += [f for f in data_findings(change) if f.path not in understood]
    if any((old := change.before.get(path)) and b">>> " in old.data for path in change.paths):
        from ..languages.python.doctests import doctest_findings

        found += doctest_findings(change)
    return found


def _may_affect_tests(change: Change, path: str) -> bool:
    """Most changes only add tests, and are spared the import of the model."""
    name = posixpath.basename(path)
    if is_suite_code(path) and adds_stand_ins(change, path):
        return True
    if change.before.get(path) is None and is_test_file(path):
        read(change, change.after, path)  # Lists it as skipped if it is unreadable.
        return False
    if is_suite_code(path) or holds_expected_values(path):
        return not (name.startswith("test_") and name.endswith(".py") and only_grew(change, path))
    if name == "pyproject.toml":
        old, new = (document(change, tree, path) for tree in (change.before, change.after))
        return table(old, "tool", "pytest") != table(new, "tool", "pytest")
    file = None if path.endswith((".py", ".lock")) or is_document(path) else change.after.get(path)
    return file is not None and re.search(_RUNNER, os.fsencode(name) + file.data) is not None
