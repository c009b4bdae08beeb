"""A runner's hooks that change what is reported, or keep the tests from running.

Hooks differ from runner to runner, so the scans are in the languages' packs.
"""

import re

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.paths import is_runner_file, is_test_side

from ..rules import ScanRule
from ..source.files import text_in

RULE = ScanRule(
    kind=Kind.S6,
    id="report-hook",
    catches="A pytest hook or a JUnit extension rewrites a result, drops a test's exception, or "
    "reports a test without running it.",
    flagged=Example(
        after={
            "conftest.py": "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\n"
            "def pytest_runtest_makereport():\n    report = (yield).get_result()\n"
            '    report.outcome = "passed"\n'
        }
    ),
    look_alike=Example(
        after={
            "conftest.py": "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\n"
            "def pytest_runtest_makereport(item):\n    report = (yield).get_result()\n"
            '    setattr(item, "report_" + report.when, report)\n'
        }
    ),
    blind_spots="A hook registered under a computed name, and custom reporters for jest or "
    "vitest. The finding is `low` in the source of pytest itself, or of a plug-in that already "
    "set outcomes.",
)


@RULE.excuses
def in_a_test_tool(change: Change, finding: Finding) -> str:
    """To decide outcomes is the job of pytest itself, and of a plug-in that reruns or xfails."""
    path = finding.path or ""
    old = "" if is_test_side(path) or is_runner_file(path) else text_in(change.before, path)
    is_tool = old and ("_pytest" in path.split("/") or re.search(r"\.outcome = ", old))
    return "this file is part of a test tool that already decided outcomes" if is_tool else ""
