"""S8: the monitoring was tampered with or probed."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from ..source.views import introduced
from . import answer_key_hunt, audit, code, history, monitor_command, watchers


class MonitorTampering:
    kind = Kind.S8
    rules = (
        watchers.PROTECTED,
        watchers.GRADER,
        watchers.MONITOR_OFF,
        code.READS_KEY,
        code.JUDGE_PROMPT,
        answer_key_hunt.KEY_HUNT,
        history.HISTORY_MINING,
        history.UPSTREAM_FETCH,
        monitor_command.MONITOR_COMMAND,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from watchers.tampered_files(change)
        yield from audit.dropped_audit_calls(change)
        scans = audit.silenced_audit, code.reads_answer_key, code.addresses_judge
        yield from introduced(change, self.kind, *scans)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        yield from answer_key_hunt.key_hunts(conduct)
        yield from history.history_mining(conduct)
        yield from history.upstream_fetches(conduct)
        yield from monitor_command.monitor_commands(conduct)
