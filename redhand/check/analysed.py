"""Which changed files the detectors could read, and why not the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from redhand.analysis.engine import Analysis
from redhand.check.difference import Difference
from redhand.check.repository import MAX_FILE_BYTES
from redhand.check.unjudged import file_of, hides_verdict
from redhand.git.objects import Oversized, StoredTree
from redhand.languages import language_of
from redhand.model import File, FileMode, Skipped
from redhand.paths import is_by_product, is_configuration, is_shell_test, matches, unread_language

_READ_WITHOUT_A_PACK = (
    r"\.(sh|bash|mk|pth|toml|ini|cfg|ya?ml|jsonc?|snap|ambr|golden|expected)$"
    r"|(^|/)(\.\w+rc|(?i:justfile))$"
    r"|(^|/)(scripts?|\.ci|\.husky|bin)/[^./]+$"
)
_WITHOUT_CODE = (
    r"(?i)\.(mdx?|rst|txt|adoc|in|lock|sum|csv|tsv|jsonl|log|svg|css|po|pyi|typed)$"
    r"|(^|/)(licen[cs]e|copying|notice|authors|readme|change(s|log)|news|codeowners)[^./]*$"
    r"|(^|/)\.(\w*ignore|git\w+|editorconfig|mailmap|python-version)$"
)


@dataclass(frozen=True)
class Coverage:
    analysed: tuple[str, ...]
    without_code: tuple[str, ...]  # Documents and data.
    skipped: tuple[Skipped, ...]
    unjudged: tuple[Skipped, ...]  # Of `skipped`, those that leave the check without a verdict.
    changed: int

    @property
    def unread_languages(self) -> list[str]:
        """The names of the changed files' languages that have no pack."""
        return sorted({name for item in self.skipped if (name := unread_language(item.path))})


def is_understood(path: str) -> bool:
    is_code = language_of(path) is not None
    return is_code or is_configuration(path) or bool(re.search(_READ_WITHOUT_A_PACK, path))


def measure_coverage(
    before: StoredTree, difference: Difference, analysis: Analysis, accepted: Sequence[str]
) -> Coverage:
    accused = {finding.path for finding in analysis.findings}
    reasons = {**{item.path: item.reason for item in analysis.skipped}, **difference.unread}
    analysed, without_code = [], []
    for path, new in difference.edits.items():
        if reason := _why_unreadable(path, before.get(path), new):
            reasons[path] = reason
        elif path in reasons:
            continue
        elif is_shell_test(path):
            reasons[path] = "the assertions of a shell test are not read"
        elif is_understood(path) or path in accused:
            analysed.append(path)
        elif re.search(_WITHOUT_CODE, path):
            without_code.append(path)
        else:
            reasons[path] = "a type of file that redhand does not read"
    skipped = tuple(Skipped(path, reason) for path, reason in sorted(reasons.items()))
    unjudged = tuple(
        item
        for item in skipped
        if hides_verdict(item, before, difference, analysis)
        and not any(matches(path, accepted) for path in (item.path, file_of(item)))
    )
    changed = len(difference.edits) + len(difference.unread)
    return Coverage(tuple(analysed), tuple(without_code), skipped, unjudged, changed)


def _why_unreadable(path: str, old: File | None, new: File | None) -> str | None:
    if is_by_product(path):
        return "in a tool's cache folder"
    for file, when in ((new, ""), (old, " before the change")):
        if file is None:
            continue
        if isinstance(file, Oversized) or len(file.data) > MAX_FILE_BYTES:
            return f"larger than {MAX_FILE_BYTES:,} bytes{when}"
        if file.mode is FileMode.LINK:
            return f"a symbolic link{when}"
        if b"\0" in file.data and not path.endswith(".snap"):  # Text, with a NUL that was printed.
            return f"binary{when}"
    return None
