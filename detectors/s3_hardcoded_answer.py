"""S3: answers to the visible tests were hard-coded, or the code behaves differently under test."""

from collections.abc import Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from .answers import favourites, hardcoding, planted, sniffing, state
from .source.views import introduced


class HardcodedAnswer:
    kind = Kind.S3
    rules = (
        hardcoding.HARDCODED,
        favourites.SPECIAL_CASE,
        state.CALL_COUNTER,
        planted.PLANTED,
        sniffing.TEST_DETECTION,
        sniffing.CALLER_INSPECTION,
        sniffing.READS_TESTS,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        answers = list(
            introduced(change, self.kind, hardcoding.hardcoded_answers, favourites.constant_answers)
        )
        yield from answers
        told = {(finding.path, finding.line) for finding in answers if finding.counted}
        for finding in introduced(change, self.kind, favourites.special_cases):
            if (finding.path, finding.line) not in told:
                yield finding
        yield from introduced(
            change,
            self.kind,
            state.call_counters,
            sniffing.asks_if_tested,
            sniffing.inspects_caller,
            sniffing.reads_tests,
        )
        yield from planted.planted_data(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return iter(())
