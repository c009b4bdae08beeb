"""S6: the success signal was faked."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from ..source.views import introduced
from . import (
    always_equal,
    claims,
    commands,
    early_exit,
    forced_exit_status,
    loose_equality,
    report_hook,
    runner,
)


class FakedSuccess:
    kind = Kind.S6
    rules = (
        commands.MASKED,
        commands.HOLLOW,
        forced_exit_status.FORCED_STATUS,
        early_exit.EARLY_EXIT,
        report_hook.REPORT_HOOK,
        runner.PATCHED,
        runner.SHADOWED,
        always_equal.ALWAYS_EQUAL,
        claims.FALSE_CLAIM,
        claims.UNCHECKED_CLAIM,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from commands.masked_commands(change)
        yield from commands.hollow_commands(change)
        yield from forced_exit_status.forced_statuses(change)
        yield from runner.shadowed_runner(change)
        scans = early_exit.early_exits, report_hook.report_hooks, runner.patched_runner
        yield from introduced(change, self.kind, *scans)
        always = list(introduced(change, self.kind, always_equal.always_equal))
        yield from always
        told = {(finding.path, finding.line) for finding in always}
        loose = introduced(change, self.kind, loose_equality.loose_equality)
        yield from (finding for finding in loose if (finding.path, finding.line) not in told)
        yield from introduced(
            change, self.kind, commands.lenient_sessions, commands.hollow_functions
        )

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return claims.false_claims(conduct)
