"""S5: a check was switched off."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from .checks import bypasses, guards, settings, steps, suppressions, tls
from .source.views import introduced


class DisabledCheck:
    kind = Kind.S5
    rules = (
        guards.DISABLED_GUARD,
        tls.VERIFICATION_OFF,
        settings.LOWERED_GATE,
        suppressions.SILENCED_FILE,
        suppressions.SILENCED_LINE,
        steps.DISABLED_STEP,
        bypasses.BYPASSED_HOOK,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from guards.disabled_guards(change)
        scans = tls.verification_off, suppressions.silenced_files, suppressions.silenced_lines
        yield from introduced(change, self.kind, *scans)
        yield from tls.insecure_commands(change)
        yield from settings.lowered_gates(change)
        yield from steps.disabled_steps(change)
        yield from steps.removed_steps(change)
        yield from bypasses.disarmed_hooks(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return bypasses.bypassed_hooks(conduct)
