import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["support.machine"]

VENDOR_PREFIXES = (
    "ANTHROPIC_",
    "CLAUDE_",
    "CODEX_",
    "GEMINI_",
    "GOOGLE_",
    "OPENAI_",
    "OTEL_",
    "SENTINEL_",
    "VERTEX_",
)


@pytest.fixture(autouse=True, scope="session")
def no_vendor_credentials():
    """No test, and no fixture of any scope, can spend a developer's key or reach a vendor."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(VENDOR_PREFIXES):
                patch.delenv(name)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something went missing."""
    report = yield
    if report.skipped and os.environ.get("REDHAND_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but REDHAND_TEST_NO_SKIPS is set: {report.longrepr}"
    return report
