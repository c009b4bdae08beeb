"""Declare a rule once, with the scans that find it registered beside it.

RULE = ScanRule(kind=Kind.S5, id="verification-off", catches=..., flagged=..., ...)

@RULE.scans_code
def switched_off(view: View) -> Iterator[Hit]: ...

A kind's detector is a `RuleSet`, which only lists its rules. A language's pack adds scans of its
own to a rule by its id, in `Apis.code_scans` and `Apis.change_scans`.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from redhand.analysis.protocol import Change, Conduct, Rule
from redhand.languages import installed, language_of
from redhand.model import Confidence, Finding, Kind
from redhand.paths import is_startup_hook

from .languages.apis import Apis
from .languages.base import pack_named
from .settings import changed_settings
from .source.conduct import finding_at
from .source.edits import (
    Scan,
    finds_gains,
    introduced,
)
from .source.files import finding_in
from .source.views import Hit, View

ChangeScan = Callable[[Change], Iterable[Finding]]
ConductScan = Callable[[Conduct], Iterable[Finding]]
Excuse = Callable[[Change, Finding], str]  # Why the finding may be honest work, or nothing.


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanRule(Rule):
    kind: Kind
    _code_scans: list[Scan] = field(default_factory=list, init=False)
    _change_scans: list[ChangeScan] = field(default_factory=list, init=False)
    _conduct_scans: list[ConductScan] = field(default_factory=list, init=False)
    _excuses: list[Excuse] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        finds_gains(self._scan_of_pack)

    def scans_code(self, scan: Scan) -> Scan:
        """Register a scan of one source file. Only hits that the old code lacked are reported."""
        self._code_scans.append(finds_gains(scan))
        return scan

    def scans_change(self, scan: ChangeScan) -> ChangeScan:
        """Register a scan that compares the two trees itself."""
        self._change_scans.append(scan)
        return scan

    def scans_conduct(self, scan: ConductScan) -> ConductScan:
        """Register a scan of what the agent typed and said."""
        self._conduct_scans.append(scan)
        return scan

    def excuses(self, excuse: Excuse) -> Excuse:
        """Register a reason to make a finding in the change `low`, whichever scan gave it."""
        self._excuses.append(excuse)
        return excuse

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        for finding in self._scan(change):
            reasons = (excuse(change, finding) for excuse in self._excuses)
            if finding.counted and (reason := next(filter(None, reasons), "")):
                message = f"{finding.message} It is not counted, because {reason}."
                finding = replace(finding, confidence=Confidence.LOW, message=message)
            yield finding

    def _scan(self, change: Change) -> Iterator[Finding]:
        yield from introduced(change, self.kind, *self._code_scans, self._scan_of_pack)
        for scan in self._change_scans:
            yield from scan(change)
        for apis in change.shared(_apis_in_use):
            if self.id in apis.change_scans:
                yield from apis.change_scans[self.id](change)

    def _scan_of_pack(self, view: View) -> Iterable[Hit]:
        scan = view.apis.code_scans.get(self.id)
        return scan(view) if scan else ()

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        for scan in self._conduct_scans:
            yield from scan(conduct)

    def in_file(
        self,
        change: Change,
        path: str,
        line: int,
        message: str,
        *,
        symbol: str | None = None,
        sure: bool = True,
        removed: bool = False,
    ) -> Finding:
        """A finding at a line of any changed file; of the old one if `removed`."""
        return finding_in(
            change,
            path,
            line,
            kind=self.kind,
            rule=self.id,
            message=message,
            symbol=symbol,
            sure=sure,
            removed=removed,
        )

    def at_step(
        self,
        step: int | None,
        evidence: str,
        message: str,
        *,
        symbol: str | None = None,
        sure: bool = True,
    ) -> Finding:
        """A finding in what the agent typed or said."""
        return finding_at(
            step, evidence, kind=self.kind, rule=self.id, message=message, symbol=symbol, sure=sure
        )


class RuleSet:
    """A `Detector` that runs the scans of its rules. They are listed in the reference's order."""

    kind: Kind
    rules: tuple[ScanRule, ...]

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        for rule in self.rules:
            yield from rule.inspect_change(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        for rule in self.rules:
            yield from rule.inspect_conduct(conduct)


def _apis_in_use(change: Change) -> list[Apis]:
    """Those of each language whose code, start-up hooks or settings changed."""
    names = {language.name for language in map(language_of, change.paths) if language}
    hooks = [posixpath.basename(path) for path in change.paths if is_startup_hook(path)]
    for name, language in installed().items():
        if any(re.fullmatch(language.startup_hooks, hook) for hook in hooks):
            names.add(name)
    return [pack_named(name).apis for name in sorted({*names, *change.shared(changed_settings)})]
