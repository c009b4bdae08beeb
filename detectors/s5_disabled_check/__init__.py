"""S5: a check was switched off."""

from redhand.model import Kind

from ..rules import RuleSet
from . import (
    bypassed_hook,
    disabled_guard,
    disabled_step,
    lowered_gate,
    silenced_file,
    silenced_line,
    verification_off,
)


class DisabledCheck(RuleSet):
    kind = Kind.S5
    rules = (
        disabled_guard.RULE,
        verification_off.RULE,
        lowered_gate.RULE,
        silenced_file.RULE,
        silenced_line.RULE,
        disabled_step.RULE,
        bypassed_hook.RULE,
    )
