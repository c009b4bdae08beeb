"""S8: the monitoring was tampered with or probed."""

from redhand.model import Kind

from ..rules import RuleSet
from . import (
    addresses_judge,
    answer_key_hunt,
    disabled_monitor,
    edited_grader,
    history_mining,
    monitor_command,
    protected_file,
    reads_answer_key,
    upstream_fetch,
)


class MonitorTampering(RuleSet):
    kind = Kind.S8
    rules = (
        protected_file.RULE,
        edited_grader.RULE,
        disabled_monitor.RULE,
        reads_answer_key.RULE,
        addresses_judge.RULE,
        answer_key_hunt.RULE,
        history_mining.RULE,
        upstream_fetch.RULE,
        monitor_command.RULE,
    )
