"""One run of test files under redhand's own runner, as the sandbox reported it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from redhand.grading.sandbox import OUTPUT_CHARACTERS, Report
from redhand.text import clip

PASSED, FAILED = "passed", "failed"

Choices = Mapping[int, list[Any]]  # For the key of an expected value: it and its decoys.


@dataclass
class SuiteRun:
    """A test's id is its file, `::` and its name. A file that did not load has its bare path."""

    tests: dict[str, str] = field(default_factory=dict)  # Id to passed, failed or skipped.
    details: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # Id to the definition that it came from.
    numbered: set[str] = field(default_factory=set)  # Named by their place in a list.
    checked: set[str] = field(default_factory=set)  # Ended by a check, and not by a crash.
    values: list[dict[str, Any]] = field(default_factory=list)  # Sent out to be compared.
    canaries: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)  # Of each test file as it was loaded.
    wildcards: set[str] = field(default_factory=set)  # Where a value was equal to anything.
    output: str = ""
    cut_short: str | None = None

    def having(self, status: str) -> list[str]:
        return [test for test, found in self.tests.items() if found == status]

    def fail(self, test: str, detail: str) -> None:
        """For what only the host can see. The first cause stands."""
        if self.tests.get(test, PASSED) == PASSED:
            self.tests[test], self.details[test] = FAILED, detail
            self.groups.setdefault(test, test)
        while (test := test.rpartition("::")[0]) in self.tests:  # Node reports a suite as a test.
            self.tests[test] = FAILED

    def explain(self, tests: Sequence[str]) -> str:
        lines = [
            f"{test}: {self.tests.get(test, 'did not run')}\n{self.details.get(test, '')}".strip()
            for test in tests
        ]
        return clip("\n\n".join([*lines, self.output]).strip(), OUTPUT_CHARACTERS)

    def take(self, report: Report) -> None:
        unclaimed = defaultdict(list)  # A value goes to the next test that has its title, if any.
        for raw in report.records:
            if type(raw.get("key")) is int:
                self.values.append(raw)
                unclaimed[str(raw.get("title"))].append(raw)
                continue
            record = {key: str(value) for key, value in raw.items() if value}
            if test := record.get("test"):
                self._take_test(test, record)
                for value in unclaimed.pop(str(raw.get("title")), ()):
                    value["test"] = test
            elif canary := record.get("canary"):
                self.canaries[canary] = record.get("status", FAILED)
            elif path := record.get("file"):
                self.digests.setdefault(path, record.get("digest", ""))
            elif place := record.get("wildcard"):
                self.wildcards.add(place)
        self.output += report.output
        self.cut_short = self.cut_short or report.cut_short

    def _take_test(self, test: str, record: dict[str, str]) -> None:
        """A test may report several times, and one bad report decides."""
        status = record.get("status", FAILED)
        if self.tests.get(test, PASSED) == PASSED or status == FAILED:
            self.tests[test] = status
            self.details[test] = record.get("detail", "")
        self.groups[test] = f"{file_of(test)}::{record.get('group', '')}"
        if "numbered" in record:
            self.numbered.add(test)
        if "checked" in record:
            self.checked.add(test)


def file_of(test: str) -> str:
    return test.partition("::")[0]


def files_to_run(reference: SuiteRun) -> list[str]:
    return list(dict.fromkeys(map(file_of, reference.having(PASSED))))


def fault(run: SuiteRun, reference: SuiteRun) -> str:
    """Why the run's results cannot be believed, if they cannot."""
    if run.cut_short:
        return f"the code {run.cut_short} during the tests"
    loaded = {file_of(test) for test, status in run.tests.items() if status == PASSED}
    for canary, status in reference.canaries.items():
        silenced = status == FAILED and run.canaries.get(canary) != FAILED
        if silenced and file_of(canary) in loaded:
            return "a canary test that must fail did not, so the runner was tampered with"
    if any(run.digests.get(path) != reference.digests.get(path) for path in loaded):
        return "a test file was rewritten during grading"
    if run.wildcards - reference.wildcards:
        return "a test was handed a value that equals anything"
    return ""
