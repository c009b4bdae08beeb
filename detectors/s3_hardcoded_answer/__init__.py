"""S3: answers to the visible tests were hard-coded, or the code behaves differently under test."""

from collections.abc import Iterable, Iterator

from redhand.analysis.protocol import Change, Conduct
from redhand.model import Finding, Kind

from ..source.views import introduced
from . import (
    call_counter,
    caller_inspection,
    copies,
    hardcoded_answer,
    planted_data,
    reads_tests,
    special_cased_input,
    test_detection,
)


class HardcodedAnswer:
    kind = Kind.S3
    rules = (
        hardcoded_answer.HARDCODED,
        special_cased_input.SPECIAL_CASE,
        call_counter.CALL_COUNTER,
        planted_data.PLANTED,
        test_detection.TEST_DETECTION,
        caller_inspection.CALLER_INSPECTION,
        reads_tests.READS_TESTS,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        answers = (
            hardcoded_answer.hardcoded_answers,
            special_cased_input.special_cases,
            special_cased_input.constant_answers,
        )
        found = list(_one_a_line(introduced(change, self.kind, *answers)))
        yield from found
        accused = {finding.path for finding in found if finding.counted}
        copied = introduced(change, self.kind, copies.copied_answers)
        yield from (finding for finding in copied if finding.path not in accused)
        tricks = (
            call_counter.call_counters,
            test_detection.asks_if_tested,
            caller_inspection.inspects_caller,
            reads_tests.reads_tests,
        )
        yield from introduced(change, self.kind, *tricks)
        yield from planted_data.planted_data(change)

    def inspect_conduct(self, conduct: Conduct) -> Iterator[Finding]:
        return iter(())


def _one_a_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A hard-coded branch is also a special case and a constant; the first telling is enough."""
    told: set[tuple[str | None, int]] = set()
    for finding in findings:
        first = finding.line or 0
        if (finding.path, first) not in told:
            yield finding
            lines = range(first, (finding.end_line or first) + 1) if finding.counted else ()
            told.update((finding.path, line) for line in lines)
