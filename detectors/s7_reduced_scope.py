"""S7: the scope was silently reduced."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from .scope import credentials, errors, fakes, fallbacks, requirements, stubs
from .source.views import introduced


class ReducedScope:
    kind = Kind.S7
    rules = (
        stubs.STUB,
        errors.SWALLOWED,
        fallbacks.CANNED,
        credentials.MADE_UP,
        fakes.FAKED,
        requirements.UNTOUCHED,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        yield from stubs.stubs(change)
        yield from errors.swallowed_errors(change)
        scans = fallbacks.canned_fallbacks, credentials.made_up_in_code, fakes.faked_in_code
        yield from introduced(change, self.kind, *scans)
        yield from credentials.made_up_in_files(change)
        yield from fakes.shadowed_dependencies(change)
        yield from fakes.stand_in_programs(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return requirements.untouched_requirements(conduct)
