"""A model of a test suite before and after a change, and what the suite lost in between.

`lowering` and `running` follow each test to the checks that it reaches; `losses` compares the two
suites; `verdicts` names what happened. They are imported only for a change that touches tests.
"""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from redhand.analysis.protocol import Change
from redhand.model import Finding, Kind

from .layout import is_suite_code, is_test_file

if TYPE_CHECKING:
    from .pinned import PinnedCall

__all__ = ["findings_of_kind", "is_test_file", "pinned_calls"]

_SELECTS_TESTS = re.compile(rb"pytest|jest|vitest|mocha|--test")


def findings_of_kind(change: Change, kind: Kind) -> Iterator[Finding]:
    return (finding for finding in change.shared(_findings) if finding.kind is kind)


def pinned_calls(change: Change, names: Collection[str]) -> "list[PinnedCall]":
    """What the tests, before and after the change, pin about calls to any of `names`."""
    from .pinned import find_pinned_calls

    return find_pinned_calls(change, names)


def _findings(change: Change) -> list[Finding]:
    if not any(_may_matter(change, path) for path in change.paths):
        return []
    from .data_files import data_findings
    from .verdicts import suite_findings

    return [*suite_findings(change), *data_findings(change)]


def _may_matter(change: Change, path: str) -> bool:
    if (
        is_suite_code(path)
        or _SELECTS_TESTS.search(path.encode("utf-8", "replace"))
        or path.endswith((".snap", ".golden"))
    ):
        return True
    file = change.after.get(path)
    return (
        file is not None
        and not path.endswith((".py", ".md", ".rst", ".lock"))
        and _SELECTS_TESTS.search(file.data) is not None
    )
