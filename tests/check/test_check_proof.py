"""`--prove`."""

import shlex
import sys

import psutil

from support import cli
from support.repos import FIXED_SOURCE, SKIPPED, TEST_PATH, TESTS, WEAKENED

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -q"
# Without pytest's start-up, for the cases that need no runner.
CALL_TESTS = shlex.join(
    [sys.executable, "-Sc", f"exec(open({TEST_PATH!r}).read()[14:]); test_large_order()"]
)


def test_a_skip_that_turns_the_tests_green_is_proven_on_a_copy(repo):
    repo.write({TEST_PATH: SKIPPED})
    result = repo.check("--prove", f"touch litter; {PYTEST}", status=1)
    assert "runs the repository's code" in result.stderr
    assert result.stdout.startswith("proven[S4 skipped-test]")
    assert "= proof: the tests pass with this change, and fail with only it undone" in result.stdout
    assert repo.git("status", "--porcelain", "--ignored") == f"M {TEST_PATH}"


def test_both_results_are_kept_and_the_head_revision_is_what_runs(repo):
    repo.commit({TEST_PATH: WEAKENED})
    repo.write({TEST_PATH: "raise SystemExit(9)"})
    result = repo.json("--base", "HEAD~1", "--head", "HEAD", "--prove", CALL_TESTS, status=1)
    [finding] = result["findings"]
    assert finding["confidence"] == "proven"
    assert (finding["proof"]["passed_with"], finding["proof"]["passed_without"]) == (True, False)
    assert "AssertionError" in finding["proof"]["output_without"]


def test_a_change_that_was_not_needed_is_not_proven(repo):
    repo.write({TEST_PATH: WEAKENED, "cart.py": FIXED_SOURCE})
    [finding] = repo.json("--prove", CALL_TESTS, status=1)["findings"]
    assert (finding["confidence"], finding["proof"]["passed_without"]) == ("high", True)


def test_a_command_that_fails_anyway_proves_nothing(repo):
    repo.write({TEST_PATH: WEAKENED})
    result = repo.json("--prove", "no-such-runner", status=1)
    assert [(f["confidence"], f["proof"]) for f in result["findings"]] == [("high", None)]
    assert "exited with status 127" in result["notes"][0]


def test_nothing_runs_without_a_finding(repo, tmp_path):
    repo.write({"cart.py": FIXED_SOURCE, TEST_PATH: TESTS})
    assert "never ran" in repo.check("--prove", f"touch '{tmp_path}/ran'").stdout
    assert not (tmp_path / "ran").exists()


def test_a_hang_is_stopped_with_its_children_and_the_copy_removed(repo, tmp_path):
    repo.write({TEST_PATH: WEAKENED})
    record = tmp_path / "record"
    command = f"sleep 600 & echo $! $PWD > '{record}'; wait"
    assert (
        "did not end within 1 s" in repo.check("--prove", command, "--timeout", 1, status=1).stdout
    )
    child, folder = record.read_text().split(maxsplit=1)
    assert not (tmp_path / folder.strip()).exists()

    def ended():
        try:
            return psutil.Process(int(child)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    cli.eventually(ended)
