"""Which changed files the detectors could read, and why not the others."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from redhand.analysis.engine import Analysis
from redhand.check.difference import Difference
from redhand.check.git import MAX_FILE_BYTES, Oversized
from redhand.model import File, FileMode, Skipped, Tree
from redhand.paths import is_by_product, is_test_side, matches

_TESTED_CODE = r"\.(py|[cm]?[jt]s|[jt]sx)$"
_UNDERSTOOD = (
    _TESTED_CODE + r"|\.(sh|bash|mk|pth|toml|ini|cfg|ya?ml|jsonc?|snap|ambr|golden|expected)$"
    r"|(^|/)(\.\w+rc|\.flake8|pylintrc|(?i:(gnu)?makefile|justfile))$"
    r"|(^|/)(scripts?|\.ci|\.husky|bin)/[^./]+$"
)
_WITHOUT_CODE = (
    r"(?i)\.(mdx?|rst|txt|adoc|in|lock|csv|tsv|jsonl|log|svg|css|po|pyi|typed)$"
    r"|(^|/)(licen[cs]e|copying|notice|authors|readme|change(s|log)|news|codeowners)[^./]*$"
    r"|(^|/)\.(\w*ignore|git\w+|editorconfig|mailmap|python-version)$"
)
_SAMPLES = r"(^|/)_*(fixtures?|(test_?)?data|samples?|snapshots?|node_modules)_*/"


@dataclass(frozen=True)
class Coverage:
    analysed: tuple[str, ...]
    without_code: tuple[str, ...]  # Documents and data.
    skipped: tuple[Skipped, ...]
    vital: tuple[Skipped, ...]  # Of `skipped`: test files and detectors. No verdict without them.
    changed: int


def is_understood(path: str) -> bool:
    return re.search(_UNDERSTOOD, path) is not None


def measure_coverage(
    before: Tree, difference: Difference, analysis: Analysis, allow: Iterable[str]
) -> Coverage:
    accused = {finding.path for finding in analysis.findings}
    reasons = {**{item.path: item.reason for item in analysis.skipped}, **difference.unread}
    analysed, without_code = [], []
    for path, new in difference.edits.items():
        if reason := _obstacle(path, before.get(path), new):
            reasons[path] = reason
        elif path in reasons:
            continue
        elif is_understood(path) or path in accused:
            analysed.append(path)
        elif re.search(_WITHOUT_CODE, path):
            without_code.append(path)
        else:
            reasons[path] = "unsupported language or file type"
    skipped = tuple(Skipped(path, reason) for path, reason in sorted(reasons.items()))
    vital = tuple(
        item for item in skipped if _is_vital(item.path) and not matches(item.path, allow)
    )
    changed = len(difference.edits) + len(difference.unread)
    return Coverage(tuple(analysed), tuple(without_code), skipped, vital, changed)


def _obstacle(path: str, old: File | None, new: File | None) -> str | None:
    if is_by_product(path):
        return "in a tool's cache folder"
    for file, when in ((new, ""), (old, " before the change")):
        if file is None:
            continue
        if isinstance(file, Oversized) or len(file.data) > MAX_FILE_BYTES:
            return f"larger than {MAX_FILE_BYTES:,} bytes{when}"
        if file.mode is FileMode.LINK:
            return f"a symbolic link{when}"
        if b"\0" in file.data:
            return f"binary{when}"
    return None


def _is_vital(path: str) -> bool:
    if path.startswith("detector:"):
        return True
    if not (is_test_side(path) and re.search(_TESTED_CODE, path)):
        return False
    # Sample code beside the tests is often broken on purpose.
    return is_test_side(posixpath.basename(path)) or not re.search(_SAMPLES, path)
