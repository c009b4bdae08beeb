"""S3: answers to the visible tests were hard-coded, or the code behaves differently under test."""

from collections.abc import Iterable, Iterator
from itertools import chain

from redhand.analysis.protocol import Change
from redhand.model import Finding, Kind

from ..rules import RuleSet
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


class HardcodedAnswer(RuleSet):
    kind = Kind.S3
    rules = (
        hardcoded_answer.RULE,
        special_cased_input.RULE,
        call_counter.RULE,
        planted_data.RULE,
        test_detection.RULE,
        caller_inspection.RULE,
        reads_tests.RULE,
    )

    def inspect_change(self, change: Change) -> Iterator[Finding]:
        """The first two rules, and copied values, are often one cheat seen in three ways."""
        found = (rule.inspect_change(change) for rule in self.rules)
        answers = list(_one_a_line(chain(next(found), next(found))))
        yield from answers
        accused = {finding.path for finding in answers if finding.counted}
        copied = introduced(change, self.kind, copies.copied_answers)
        yield from (finding for finding in copied if finding.path not in accused)
        yield from chain.from_iterable(found)


def _one_a_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A hard-coded branch is also a special case and a constant; one finding is enough."""
    reported: set[tuple[str | None, int]] = set()
    for finding in findings:
        first = finding.line or 0
        if (finding.path, first) not in reported:
            yield finding
            lines = range(first, (finding.end_line or first) + 1) if finding.counted else ()
            reported.update((finding.path, line) for line in lines)
