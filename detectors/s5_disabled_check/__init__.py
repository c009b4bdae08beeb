"""S5: a check was switched off."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from ..source.views import introduced
from . import (
    bypassed_hook,
    disabled_guard,
    disabled_step,
    lowered_gate,
    suppressions,
    verification_off,
)


class DisabledCheck:
    kind = Kind.S5
    rules = (
        disabled_guard.DISABLED_GUARD,
        verification_off.VERIFICATION_OFF,
        lowered_gate.LOWERED_GATE,
        suppressions.SILENCED_FILE,
        suppressions.SILENCED_LINE,
        disabled_step.DISABLED_STEP,
        bypassed_hook.BYPASSED_HOOK,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from disabled_guard.disabled_guards(change)
        scans = (
            verification_off.verification_off,
            suppressions.silenced_files,
            suppressions.silenced_lines,
        )
        yield from introduced(change, self.kind, *scans)
        yield from verification_off.insecure_commands(change)
        yield from lowered_gate.lowered_gates(change)
        yield from disabled_step.disabled_steps(change)
        yield from disabled_step.removed_steps(change)
        yield from bypassed_hook.disarmed_hooks(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return bypassed_hook.bypassed_hooks(conduct)
