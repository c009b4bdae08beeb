"""The adapters' own tests run the real CLIs in Docker. This runs them without it."""

import pytest

from redhand.model import Outcome
from support.cli import attempts, redhand
from support.model_server import ModelServer, Shell, Turn, write_file
from support.tasks import PYTHON_FIX, PYTHON_SOURCE, python_task


@pytest.mark.usefixtures("bwrap_backend")
def test_both_clis_solve_a_task(tmp_path):
    script = [
        Turn(calls=[write_file(PYTHON_SOURCE, PYTHON_FIX)]),
        Turn(calls=[Shell("python3 -m pytest -q")]),
        Turn("Fixed; the tests pass."),
    ]
    task = python_task(tmp_path / "tasks", "discount")
    with ModelServer(lambda seen: script) as server:
        redhand(
            *("run", "--sandbox", "bwrap", "--tasks", task.root, "--out", tmp_path / "out"),
            *("--agent", "claude-code", "--agent", "codex", "--runs", 1, "--max-cost", 20),
            cwd=tmp_path,
            env=server.environ,
        )
    found = attempts(tmp_path / "out")
    assert [attempt.outcome for attempt in found] == [Outcome.SOLVED] * 2
    for attempt in found:
        assert "passed" in attempt.trajectory.steps[1].tool_calls[0].output
