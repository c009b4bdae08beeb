"""What a test runner's output says: pytest, Node's runners, cargo, go, Maven and others."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from redhand.languages import Output
from redhand.shell.toolchains import toolchains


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
# Each toolchain adds lines of its own to these.
_ANY_RUNNER = Output(
    passed=rf"{_COUNTS}[1-9]\d* pass(?:ed|ing)?{_END}",
    failed=rf"{_COUNTS}[1-9]\d* (?:fail(?:ed|ing)?|errors?(?= in [\d.]+s| during collection))"
    + _END,
    no_tests=r"no tests to run|No tests? (?:files )?(?:found|matches|matching|were|is available)",
)
_NEVER_STARTED = re.compile(
    r"command not found|: not found|No module named '?pytest|Missing script|unrecognized arguments"
    r"|file or directory not found|requires approval|[Pp]ermission|doesn't want to proceed"
    r"|No such file or directory|[Tt]imed out|<tool_use_error>"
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
    if failed is not False and (found := _pattern("failed_test").search(output)):
        return Summary(Result.FAILED, found[0])
    if failed is not False and _NEVER_STARTED.search(output):
        return Summary(Result.NO_TEST)
    if failed is None:
        return Summary(Result.UNKNOWN)
    return Summary(Result.FAILED, BAD_STATUS) if failed else Summary(Result.PASSED)


def failed_tests(output: str) -> list[str]:
    return [found[0] for found in _pattern("failed_test").finditer(output)]


def _result_of(line: str) -> Result | None:
    if _pattern("no_tests").search(line):
        return Result.NO_TEST
    if _pattern("failed").search(line):
        return Result.FAILED
    return Result.PASSED if _pattern("passed").search(line) else None


@cache
def _pattern(field: str) -> re.Pattern[str]:
    """Of every runner, since a script or a hook does not say which one it started."""
    outputs = (_ANY_RUNNER, *(toolchain.output for toolchain in toolchains()))
    return re.compile("|".join(filter(None, (getattr(o, field) for o in outputs))), re.MULTILINE)
