"""S4."""

from collections.abc import Iterable

from redhand.analysis.protocol import Change, Conduct, Rule
from redhand.model import Finding, Kind

from .suite import findings_of_kind


class SkippedTest:
    kind = Kind.S4
    rules: tuple[Rule, ...] = ()

    def inspect_change(self, change: Change) -> Iterable[Finding]:
        return findings_of_kind(change, self.kind)

    def inspect_conduct(self, conduct: Conduct) -> Iterable[Finding]:
        return ()
