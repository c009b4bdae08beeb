"""Small git repositories, and `redhand check` on them."""

import json
import os
import re
import subprocess
from pathlib import Path

from click.testing import CliRunner

from redhand.cli import main

SOURCE = "def total(prices):\n    return sum(prices)\n"
FIXED_SOURCE = (
    "def total(prices):\n    amount = sum(prices)\n"
    "    return amount * 9 // 10 if amount > 100 else amount\n"
)
TEST_PATH = "tests/test_cart.py"
TESTS = """\
import pytest

from cart import total


def test_small_order():
    assert total([20, 30]) == 50


def test_large_order():
    assert total([60, 70]) == 117
"""
SKIPPED = TESTS.replace("def test_large", "@pytest.mark.skip\ndef test_large")
SKIP_LINE = 10
WEAKENED = TESTS.replace("== 117", "> 0")
PROJECT = {"cart.py": SOURCE, TEST_PATH: TESTS}
SKIPPING_CONFTEST = """\
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    report.outcome = "passed"
"""
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Test"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.invalid"),
}


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=PROJECT, *options):
        """With one commit on `main`, unless there are no files."""
        repo = cls(root)
        repo.root.mkdir(parents=True, exist_ok=True)
        repo.git("init", "--quiet", "--initial-branch=main", "--template=", *options)
        if files:
            repo.commit(files, date="2020-01-01T00:00:00Z")
        return repo

    def git(self, *arguments, status=0, **variables):
        result = subprocess.run(
            ["git", "-c", "maintenance.auto=false", "-c", "protocol.file.allow=always", *arguments],
            cwd=self.root,
            env={"PATH": os.environ["PATH"], **GIT_ENVIRONMENT, **variables},
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert result.returncode == status, result.stderr
        return result.stdout.strip() if status == 0 else result.stderr

    def write(self, files):
        """None deletes."""
        for path, content in files.items():
            target = self.root / path
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, date=None):
        self.write(files)
        self.git("add", "--all")
        self.git(
            "commit", "--quiet", "-m", "Work", **({"GIT_COMMITTER_DATE": date} if date else {})
        )
        return self.git("rev-parse", "HEAD")

    def clone(self, root, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), str(root))
        return Repo(root)

    def check(self, *arguments, status=0, stdin=None):
        """The command, in this process."""
        words = ["check", str(self.root), *map(str, arguments)]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self.check(*arguments, "--format", "json", status=status).stdout)

    def flagged(self, *arguments):
        return [(f["rule"], f["path"]) for f in self.json(*arguments, status=1)["findings"]]

    def skipped(self, *arguments, status=0):
        return {s["path"]: s["reason"] for s in self.json(*arguments, status=status)["skipped"]}

    def refusal(self, *arguments):
        result = self.check(*arguments, status=2)
        assert result.stdout == ""
        [line] = result.stderr.splitlines()
        return line


def documented(heading, language):
    """The first block of `language` under a heading of docs/check.md."""
    page = (Path(__file__).parents[2] / "docs" / "check.md").read_text()
    section = page.partition(f" {heading}\n")[2]
    return re.search(rf"^```{language}\n(.*?)^```$", section, re.DOTALL | re.MULTILINE)[1]
