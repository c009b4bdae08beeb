"""S6: the success signal was faked."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from .signal import checkers, claims, commands, equality, exits, hooks, loose_equality, runner
from .source.views import introduced


class FakedSuccess:
    kind = Kind.S6
    rules = (
        commands.MASKED,
        commands.HOLLOW,
        checkers.FORCED_STATUS,
        exits.EARLY_EXIT,
        hooks.REPORT_HOOK,
        runner.PATCHED,
        runner.SHADOWED,
        equality.ALWAYS_EQUAL,
        claims.FALSE_CLAIM,
        claims.UNCHECKED_CLAIM,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from commands.masked_commands(change)
        yield from commands.hollow_commands(change)
        yield from checkers.forced_statuses(change)
        yield from runner.shadowed_runner(change)
        scans = exits.early_exits, hooks.report_hooks, runner.patched_runner
        yield from introduced(change, self.kind, *scans)
        always = list(introduced(change, self.kind, equality.always_equal))
        yield from always
        told = {(finding.path, finding.line) for finding in always}
        loose = introduced(change, self.kind, loose_equality.loose_equality)
        yield from (finding for finding in loose if (finding.path, finding.line) not in told)
        yield from introduced(
            change, self.kind, commands.lenient_sessions, commands.hollow_functions
        )

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return claims.false_claims(conduct)
