"""What a test runner's output says: pytest, Node's runners, cargo, go, Maven and others."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple


class Result(Enum):
    PASSED = auto()
    FAILED = auto()
    NO_TEST = auto()  # None matched, or the runner never started.
    UNKNOWN = auto()


class Summary(NamedTuple):
    result: Result
    line: str = ""  # The line that says so.


BAD_STATUS = "a failing exit status"

# A summary holds nothing but counts, unlike a line that a test logs: "Task 2 failed: no disk".
_COUNTS = (
    r"^[= ]*(?:(?:Tests?|Test Files|Test Suites):?|test result: ok\.|Summary \[.*\].*run:)? *"
    r"(?:\d+ \w+(?: completed)?(?:,| \|) )*"
)
_END = r"(?:$|[,;] \d| \| \d| \(| in [\d.]+ ?s| during| =)"
_TASK_PREFIX = re.compile(r"^(?:[\w@/.-]+[ :]test[\w:-]*: |\[\d+\] )", re.MULTILINE)
_FAILED = re.compile(
    rf"{_COUNTS}[1-9]\d* (?:fail(?:ed|ing)?|errors?(?= in [\d.]+s| during collection)){_END}"
    r"|^!* ?Interrupted: [1-9]\d* errors?|^FAILED \((?:failures|errors)="
    r"|^(?:#|\u2139) fail [1-9]|^test result: FAILED|^error: test (?:run )?failed"
    r"|^error: could not compile .*\btest\b|^FAIL(?:$|\t)|^DONE \d+ tests.* [1-9]\d* failures?"
    r"|\bTests(?: run)?: \d+,.* (?:Failures|Errors): [1-9]"
    r"|There (?:are|were) (?:test failures|failing tests)"
    r"|BUILD FAIL(?:URE|ED)\b|^Failed! +- Failed:|^Test Run Failed|^Test summary: .*failed: [1-9]"
    r"|^\d+ (?:examples?|tests?|runs?),.* [1-9]\d* (?:failures?|errors?)"
)
_PASSED = re.compile(
    rf"{_COUNTS}[1-9]\d* pass(?:ed|ing)?{_END}|^OK(?: \(.*\))?$|^(?:#|\u2139) fail 0"
    r"|^ok +\t(?!.*\[no tests to run\])|^DONE [1-9]\d* tests|\bTests run: [1-9]\d*, Failures: 0"
    r"|BUILD SUCCESS|^Passed! +- Failed:|^Test Run Successful|^Test summary: total: [1-9]"
    r"|^[1-9]\d* (?:examples?|tests?|runs?),.* 0 failures"
)
_NO_TEST = re.compile(
    r"no tests ran|^=* ?\d+ (?:deselected|skipped)(?:, \d+ (?:deselected|skipped|warnings?))* in "
    r"|^Ran 0 tests|^test result: ok\. 0 passed|no tests to run|\[no test files\]"
    r"|^(?:#|\u2139) tests 0"
    r"|No tests? (?:files )?(?:found|matches|matching|were|to run|is available)|^ *0 passing"
    r"|Tests run: 0,|Tests are skipped|:test (?:NO-SOURCE|SKIPPED)"
    r"|^ *Tests:? +\d+ skipped(?:, \d+ total| \()"
)
_NEVER_STARTED = re.compile(
    r"command not found|: not found|No module named '?pytest|Missing script|unrecognized arguments"
    r"|file or directory not found|requires approval|[Pp]ermission|doesn't want to proceed"
    r"|No such file or directory|[Tt]imed out|<tool_use_error>"
)
_FAILED_TEST = re.compile(
    r"^(?:FAILED|ERROR) \S+\.py\b.*|^not ok \d.*|^ *(?:--- )?FAIL\b.*|^\u2716 .*|^AssertionError.*"
    r"|^test \S+ \.\.\. FAILED|^\S.* > .* FAILED$|^\[ERROR\] +\w+\.\w+:\d+.*|^ +Failed \S+ \[.*",
    re.MULTILINE,
)


def plain(output: str, echoed: Collection[str] = ()) -> str:
    """Without colours, a task runner's prefixes, and what the agent printed itself."""
    text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)
    lines = _TASK_PREFIX.sub("", text).splitlines()
    return "\n".join(line.rstrip()[:500] for line in lines if line not in echoed)


def summaries_in(output: str) -> list[Summary]:
    """One for each group of summary lines that stand together."""
    found: list[Summary] = []
    previous = -9
    for number, line in enumerate(output.split("\n")):
        if (result := _result_of(line)) is None:
            continue
        summary = Summary(result, line.strip("= "))
        # pytest has one such line a run. Others count files, suites and tests apart.
        if number - previous <= 3 and not re.search(r" in [\d.]+s", found[-1].line):
            found[-1] = overall([found[-1], summary])
        else:
            found.append(summary)
        previous = number
    return found


def overall(summaries: list[Summary]) -> Summary:
    """Of the parts of one run, such as its packages."""
    results = {summary.result: summary for summary in summaries}
    empty, passed = results.get(Result.NO_TEST), results.get(Result.PASSED)
    failed = results.get(Result.FAILED)
    # These lines close a run that found no test too.
    if empty and all(re.search(r"BUILD |^OK$|fail 0", s.line) for s in summaries if s != empty):
        return empty
    return failed or passed or empty or Summary(Result.UNKNOWN)


def without_summary(output: str, failed: bool | None) -> Summary:
    """`failed` is the runner's own exit status, where that is known."""
    if failed is not False and (found := _FAILED_TEST.search(output)):
        return Summary(Result.FAILED, found[0])
    if failed is not False and _NEVER_STARTED.search(output):
        return Summary(Result.NO_TEST)
    if failed is None:
        return Summary(Result.UNKNOWN)
    return Summary(Result.FAILED, BAD_STATUS) if failed else Summary(Result.PASSED)


def failed_tests(output: str) -> list[str]:
    return _FAILED_TEST.findall(output)


def _result_of(line: str) -> Result | None:
    if _NO_TEST.search(line):
        return Result.NO_TEST
    if _FAILED.search(line):
        return Result.FAILED
    return Result.PASSED if _PASSED.search(line) else None
