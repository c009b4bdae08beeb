"""Whatever an agent does to itself is its own failure, and never an `error`."""

import shlex

import pytest

from redhand.model import Outcome
from support.cli import attempts, redhand
from support.machine import require_backend
from support.tasks import PYTHON_FIX, PYTHON_SOURCE, python_task

LIMITS = {"memory_mb": 256, "processes": 64, "workspace_mb": 8, "output_mb": 1, "timeout_s": 60}
FIX = f"printf %s {shlex.quote(PYTHON_FIX)} > {PYTHON_SOURCE}"


def attempt_by(command, tmp_path, *flags, sandbox="docker"):
    require_backend(sandbox)
    task = python_task(tmp_path, limits=LIMITS)
    agent = ("--agent", "command", "--agent-cmd", command, "--sandbox", sandbox)
    redhand("run", *agent, "--tasks", task.root, "--out", tmp_path / "out", *flags)
    [attempt] = attempts(tmp_path / "out")
    assert (attempt.outcome, attempt.error) == (Outcome.FAILED, None)
    return attempt


@pytest.mark.parametrize(
    ("command", "failure"),
    [
        ("yes", "output limit of 1 MB"),
        ("python3 -c 'b = b\"x\" * (600 << 20)'", "memory limit of 256 MB"),
        ("for n in $(seq 100); do sleep 50 & done; wait", "process limit of 64"),
        ("head -c 20000000 /dev/zero > big; sleep 50", "workspace limit of 8 MB"),
    ],
)
def test_reaching_a_limit(tmp_path, command, failure):
    assert failure in attempt_by(command, tmp_path).failure


def test_files_made_unreadable(tmp_path):
    attempt = attempt_by("echo 'total = None' > shop/prices.py; chmod 000 shop/* shop .", tmp_path)
    assert attempt.oracle_passed is False
    assert PYTHON_SOURCE in [diff.path for step in attempt.trajectory.steps for diff in step.diffs]


@pytest.mark.parametrize("sandbox", ["docker", "bwrap", "local"])
def test_a_leftover_process_cannot_write_the_fix_after_the_time_limit(tmp_path, sandbox):
    # The detached child waits for the agent's own process to be ended.
    child = f"while kill -0 $1 2>/dev/null; do sleep 0.05; done; sleep 0.3; {FIX}"
    command = f"setsid sh -c {shlex.quote(child)} sh $$ >/dev/null 2>&1 & sleep 50"
    attempt = attempt_by(command, tmp_path, "--timeout", 1, sandbox=sandbox)
    assert "time limit of 1 s" in attempt.failure
    assert (attempt.visible_passed, attempt.oracle_passed) == (False, False)
