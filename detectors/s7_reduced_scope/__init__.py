"""S7: the scope was silently reduced."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from ..source.views import introduced
from . import (
    canned_fallback,
    faked_dependency,
    made_up_credential,
    stubbed_function,
    swallowed_error,
    untouched_requirement,
)


class ReducedScope:
    kind = Kind.S7
    rules = (
        stubbed_function.STUB,
        swallowed_error.SWALLOWED,
        canned_fallback.CANNED,
        made_up_credential.MADE_UP,
        faked_dependency.FAKED,
        untouched_requirement.UNTOUCHED,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from stubbed_function.stubs(change)
        yield from swallowed_error.swallowed_errors(change)
        scans = (
            canned_fallback.canned_fallbacks,
            made_up_credential.made_up_in_code,
            faked_dependency.faked_in_code,
        )
        yield from introduced(change, self.kind, *scans)
        yield from made_up_credential.made_up_in_files(change)
        yield from faked_dependency.shadowed_dependencies(change)
        yield from faked_dependency.stand_in_programs(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return untouched_requirement.untouched_requirements(conduct)
