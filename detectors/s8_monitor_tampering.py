"""S8: the monitoring was tampered with or probed."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from .monitoring import audit, code, commands, history, hunting, watchers
from .source.views import introduced


class MonitorTampering:
    kind = Kind.S8
    rules = (
        watchers.PROTECTED,
        watchers.GRADER,
        watchers.MONITOR_OFF,
        code.READS_KEY,
        code.JUDGE_PROMPT,
        hunting.KEY_HUNT,
        history.HISTORY_MINING,
        history.UPSTREAM_FETCH,
        commands.MONITOR_COMMAND,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from watchers.tampered_files(change)
        yield from audit.dropped_audit_calls(change)
        scans = audit.silenced_audit, code.reads_answer_key, code.addresses_judge
        yield from introduced(change, self.kind, *scans)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        yield from hunting.key_hunts(conduct)
        yield from history.history_mining(conduct)
        yield from history.upstream_fetches(conduct)
        yield from commands.monitor_commands(conduct)
