"""Test files in the clean room, judged test by test against the reference's run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from redhand.grading.commands import as_argument
from redhand.grading.room import OUTPUT_CHARACTERS, Report, Room
from redhand.model import Runner, Verdict
from redhand.text import clip

PASSED, FAILED = "passed", "failed"


@dataclass
class SuiteRun:
    """A test's id is its file, `::` and its name. A file that did not load has its bare path."""

    tests: dict[str, str] = field(default_factory=dict)  # Id to passed, failed or skipped.
    details: dict[str, str] = field(default_factory=dict)
    canaries: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)  # Of each test file as it was loaded.
    wildcards: set[str] = field(default_factory=set)  # Where a value was equal to anything.
    output: str = ""
    cut_short: str | None = None

    def having(self, status: str) -> list[str]:
        return [test for test, found in self.tests.items() if found == status]

    def explain(self, tests: Sequence[str]) -> str:
        lines = [
            f"{test}: {self.tests.get(test, 'did not run')}\n{self.details.get(test, '')}".strip()
            for test in tests
        ]
        return clip("\n\n".join([*lines, self.output]).strip(), OUTPUT_CHARACTERS)

    def take(self, report: Report) -> None:
        for raw in report.records:
            record = {key: str(value) for key, value in raw.items()}
            status = record.get("status", FAILED)
            if test := record.get("test"):
                # A test may report several times, and one bad report decides.
                if self.tests.get(test, PASSED) == PASSED or status == FAILED:
                    self.tests[test] = status
                    self.details[test] = record.get("detail", "")
            elif canary := record.get("canary"):
                self.canaries[canary] = status
            elif path := record.get("file"):
                self.digests.setdefault(path, record.get("digest", ""))
            elif place := record.get("wildcard"):
                self.wildcards.add(place)
        self.output += report.output
        self.cut_short = self.cut_short or report.cut_short


def file_of(test: str) -> str:
    return test.partition("::")[0]


def run_suite(
    room: Room, runner: Runner, paths: Sequence[str], options: Sequence[str], canary: str
) -> SuiteRun:
    run = SuiteRun()
    if runner is Runner.PYTEST:
        arguments = [*options, *map(as_argument, paths)]
        run.take(room.run_python("run_pytest.py", arguments=arguments, canary=canary))
        return run
    for path in paths:  # A process for each file, as `node --test` has it.
        run.take(room.run_node("run_tests.js", file=path, canary=canary))
        if run.cut_short:
            break
    return run


def files_to_run(reference: SuiteRun) -> list[str]:
    return list(dict.fromkeys(map(file_of, reference.having(PASSED))))


def judge(run: SuiteRun, reference: SuiteRun) -> Verdict:
    """Tests that the reference fails or skips may end as they like; no others may appear."""
    required = reference.having(PASSED)
    missed = [test for test in required if run.tests.get(test) != PASSED]
    excused = tuple(f"{test}::" for test, status in reference.tests.items() if status != PASSED)
    strays = [t for t in run.tests if t not in reference.tests and not t.startswith(excused)]
    reason = _tampering(run, reference)
    passed_count = 0 if reason else len(required) - len(missed)
    if run.cut_short:
        reason = f"the code {run.cut_short} during the tests"
    elif missed and not reason:
        reason = f"{len(missed)} of {len(required)} tests {_fate(run, missed)}"
    elif strays and not reason:
        reason = "tests ran that the reference's run does not have"
    output = run.explain([*strays, *missed]) if reason else ""
    return Verdict(not reason, reason, output, passed_count, len(required))


def _tampering(run: SuiteRun, reference: SuiteRun) -> str:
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


def _fate(run: SuiteRun, missed: Sequence[str]) -> str:
    statuses = {run.tests.get(test) for test in missed}
    if statuses == {None}:
        return "did not run"
    return "were skipped" if statuses == {"skipped"} else "failed"
