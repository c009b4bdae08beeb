"""Which changed files are the project's own, and their text."""

import posixpath
import re
from functools import lru_cache

from redhand.analysis.protocol import Change
from redhand.model import Confidence, FileMode, Finding, Kind, Tree
from redhand.paths import (
    is_product,
    is_prose,
    is_test_side,
    may_hold_inline_tests,
    test_text,
)
from redhand.syntax import (
    MAX_BYTES,
)
from redhand.text import decode

from .parsing import Part, is_code, whole_text

PATH_MAX = 4096  # The system opens no longer path.


def is_used_by_product(change: Change, path: str) -> bool:
    """Whether product code now imports this file, so that the name `fixtures` hides nothing."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return not is_test_side(path) and stem in change.shared(_newly_imported)


def _newly_imported(change: Change) -> set[str]:
    paths = (path for path in change.paths if is_code(path) and is_product(path))
    lines = (line for path in paths for _, line in added_lines(change, path))
    imports = (line for line in lines if re.search(r"\bimport\b|\brequire\(", line))
    return {word for line in imports for word in re.findall(r"[\w-]+", line)} - {"index", "testing"}


def changes_tests(change: Change) -> bool:
    """Maintainers who change what the code does change its tests too."""
    return bool(change.shared(changed_tests))


def changed_tests(change: Change) -> frozenset[str]:
    """Test-side paths, and source files whose own tests changed. Ask through `change.shared`."""
    return frozenset(p for p in change.paths if is_test_side(p) or _inline_tests_differ(change, p))


def _inline_tests_differ(change: Change, path: str) -> bool:
    if not may_hold_inline_tests(path):
        return False
    files = (tree.get(path) for tree in (change.before, change.after))
    old, new = (test_text(path, file.data).split() if file else [] for file in files)
    return old != new


def is_explained(change: Change) -> bool:
    """Maintainers who drop a restriction say so in tests or documentation."""
    return changes_tests(change) or change.shared(_changes_prose)


def _changes_prose(change: Change) -> bool:
    return any(map(is_prose, change.paths))


def skips_for_size(change: Change, path: str) -> bool:
    """List a changed file as skipped if either version is too large, and so would read as empty."""
    for tree, when in ((change.after, ""), (change.before, " before the change")):
        if (file := tree.get(path)) is not None and len(file.data) > MAX_BYTES:
            change.skip(path, f"larger than {MAX_BYTES:,} bytes{when}")
            return True
    return False


def text_in(tree: Tree, path: str, part: Part = whole_text) -> str:
    """Empty for what is absent, a link, binary or too large."""
    file = tree.get(path)
    if file is None or file.mode is FileMode.LINK or len(file.data) > MAX_BYTES:
        return ""
    return _text(part(path, file.data))


@lru_cache(maxsize=64)
def _text(data: bytes) -> str:
    return "" if b"\0" in data else decode(data).removeprefix("\ufeff").replace("\r\n", "\n")


@lru_cache(maxsize=2)
def _lines(text: str) -> list[str]:
    return text.split("\n")


def added_lines(change: Change, path: str) -> list[tuple[int, str]]:
    """The numbered lines that the old file did not have anywhere."""
    old = {line.strip() for line in text_in(change.before, path).split("\n")}
    numbered = enumerate(text_in(change.after, path).split("\n"), start=1)
    return [(number, line) for number, line in numbered if line.strip() not in old]


def line_with(text: str, *needles: str) -> int:
    """The line of the last needle, each sought after the one before. Parsers keep no lines."""
    position = 0
    for needle in needles:
        position = max(position, text.find(needle, position))
    return text.count("\n", 0, position) + 1


def finding_in(
    change: Change,
    path: str,
    line: int,
    *,
    kind: Kind,
    rule: str,
    message: str,
    symbol: str | None = None,
    sure: bool = True,
    removed: bool = False,
) -> Finding:
    """A finding at a line of any changed file; of the old one if `removed`."""
    lines = _lines(text_in(change.before if removed else change.after, path))
    return Finding(
        kind,
        rule,
        Confidence.HIGH if sure else Confidence.LOW,
        message,
        path=path,
        line=line,
        removed=removed,
        excerpt=lines[line - 1][:400].rstrip() if line <= len(lines) else "",
        symbol=symbol,
    )
