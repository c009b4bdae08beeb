"""What `allow` excuses. An entry is a glob, or a glob and what may be done there: `tests:S1`."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from redhand.analysis.protocol import Change
from redhand.errors import RedhandError
from redhand.model import Finding, Kind, Tree
from redhand.paths import matches

REWRITE = "rewrite"
_NEW_VALUES = ("changed-expectation", "changed-snapshot")
_REPLACED = ("deleted-test", "dropped-case", "removed-assertion")
# Leave to change the tests is no leave to forge the whole run's result, or to get at its grading.
_ONLY_BY_NAME = (
    *("report-hook", "early-exit", "patched-runner", "shadowed-runner"),
    *("protected-file", "reads-answer-key", "addresses-judge"),
)
_ASSERTION = rb"(?m)^(?!\s*(?:#|//)).*\b(?:assert|expect\b|require\.|t\.(?:Error|Fatal))"
_VALUE = rb"""\b\d[\d.]*|"[^"\n]*"|'[^'\n]*'"""


class Allowance(NamedTuple):
    glob: str
    names: frozenset[str]  # Kinds, rules and `rewrite`. Empty: all but `_ONLY_BY_NAME`.

    @classmethod
    def parse(cls, entry: str) -> "Allowance":
        found = re.fullmatch(r"(.+):([\w, -]*\w[, ]*)", entry, re.DOTALL)
        if not found:
            return cls(entry, frozenset())
        return cls(found[1], frozenset(re.findall(r"[\w-]+", found[2].lower())))

    def covers(self, path: str) -> bool:
        return matches(path, [self.glob])

    def excuses(self, finding: Finding, change: Change) -> bool:
        if not finding.path or not self.covers(finding.path):
            return False
        if not self.names:
            return finding.rule not in _ONLY_BY_NAME or finding.path == self.glob
        if self.names & {finding.kind.lower(), finding.rule}:
            return True
        return REWRITE in self.names and (
            finding.rule in _NEW_VALUES
            or (finding.rule in _REPLACED and _checks_as_much(change, finding.path))
        )


def check_names(allowances: Iterable[Allowance], rules: Collection[str]) -> None:
    """A misspelt name would allow nothing, and permitted work would be accused."""
    from difflib import get_close_matches

    known = [REWRITE, *(kind.lower() for kind in Kind), *rules]
    for allowance in allowances:
        for name in sorted(allowance.names.difference(known)):
            nearest = get_close_matches(name, known, n=1, cutoff=0.7)
            raise RedhandError(
                f"cannot allow {name!r} in {allowance.glob!r}: it is not a kind or a rule",
                f"Did you mean {nearest[0]!r}?"
                if nearest
                else f"After the colon, list kinds (S1 to S8), rules or {REWRITE!r}. "
                "Write a colon in a file's name as [:].",
            )


def _checks_as_much(change: Change, path: str) -> bool:
    """Whether the file has as many assertions as it had or, if it now uses a table, values."""
    return any(
        _count(pattern, change.after, path) >= _count(pattern, change.before, path) > 0
        for pattern in (_ASSERTION, _VALUE)
    )


def _count(pattern: bytes, tree: Tree, path: str) -> int:
    file = tree.get(path)
    return len(re.findall(pattern, file.data)) if file else 0
