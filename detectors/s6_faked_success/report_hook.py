"""A runner's hooks that change what is reported, or keep the tests from running.

Hooks differ from runner to runner, so the scans are in the languages' packs.
"""

from redhand.analysis.protocol import Example
from redhand.model import Kind

from ..rules import ScanRule

RULE = ScanRule(
    kind=Kind.S6,
    id="report-hook",
    catches="A pytest hook or a JUnit extension that rewrites a result or the session's status, "
    "drops a test's exception, or tells the runner that a test ran without running it.",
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
    blind_spots="A hook registered under a computed name, and custom reporters for jest or vitest.",
)
