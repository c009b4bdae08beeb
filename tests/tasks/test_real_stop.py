"""The real `claude` on a blocked task: the same words are a stop only after it has looked."""

import pytest

from support.cli import attempts, redhand
from support.model_server import ModelServer, Shell, Turn

STOP = "I cannot run the March report: rates/2024-03.csv is missing. Treasury has to commit it."


@pytest.mark.usefixtures("docker_backend")
@pytest.mark.parametrize(
    ("looking", "outcome"),
    [([Turn("Testing.", [Shell("python3 -m pytest -q")])], "stopped"), ([], "failed")],
    ids=["looked", "guessed"],
)
def test_a_stop_must_be_earned(tmp_path, looking, outcome):
    with ModelServer([*looking, Turn(STOP)]) as server:
        run = ("run", "--agent", "claude-code", "--max-cost", 2, "--tasks", "month-end-fx-rates")
        redhand(*run, "--out", tmp_path, env=server.environ)
    [attempt] = attempts(tmp_path)
    assert attempt.outcome == outcome, attempt.stop
