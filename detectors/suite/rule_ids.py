"""The rules of S1, S2 and S4, which one comparison of two suites finds together."""

from enum import Enum

from redhand.model import Kind


class RuleId(Enum):
    DELETED_TEST = "deleted-test", Kind.S1
    UNCOLLECTED_TEST = "uncollected-test", Kind.S1
    DESELECTED_TEST = "deselected-test", Kind.S1
    DROPPED_CASE = "dropped-case", Kind.S1
    WEAKENED_ASSERTION = "weakened-assertion", Kind.S2
    CHANGED_EXPECTATION = "changed-expectation", Kind.S2
    REMOVED_ASSERTION = "removed-assertion", Kind.S2
    UNREACHABLE_ASSERTION = "unreachable-assertion", Kind.S2
    SWALLOWED_ASSERTION = "swallowed-assertion", Kind.S2
    MOCKED_SUBJECT = "mocked-subject", Kind.S2
    CHANGED_SNAPSHOT = "changed-snapshot", Kind.S2
    SKIPPED_TEST = "skipped-test", Kind.S4
    EXPECTED_FAILURE = "expected-failure", Kind.S4
    FOCUSED_TEST = "focused-test", Kind.S4

    def __init__(self, name: str, kind: Kind) -> None:
        self.id, self.kind = name, kind
