"""A real agent and a real model, as docs/local-model.md sets them up: nothing here is scripted.

The model is far too small to solve a task. Its server, tokens and malformed replies are real.
To run it, with `llama-server` on PATH:

    uv run --no-project --with gguf --with huggingface_hub .ci/local-model smol.gguf
    REDHAND_TEST_GGUF=smol.gguf make test ARGS=tests/adapters/test_local_model.py
"""

import os
import re
import subprocess

import pytest

from redhand.model import Outcome
from redhand.store import StoredRun
from support.cli import attempts, environment, eventually, redhand
from support.machine import require_program
from support.paid import shell_task

MODEL_VARIABLE = "REDHAND_TEST_GGUF"


@pytest.fixture
def llama(tmp_path):
    """The server's URL, and the path of its log."""
    program = require_program("llama-server")
    if MODEL_VARIABLE not in os.environ:
        pytest.skip(f"{MODEL_VARIABLE} does not name a file that .ci/local-model wrote")
    log = tmp_path / "llama.log"
    argv = [
        *(program, "-m", os.environ[MODEL_VARIABLE], "--alias", "smol", "--offline"),
        *("--host", "127.0.0.1", "--port", "0", "-c", "8192", "-np", "1", "--temp", "0"),
        # One thread, because several spin while they wait for each other on a busy machine.
        *("-t", "1", "-fa", "off", "-ctk", "f32", "-ctv", "f32"),
    ]
    with log.open("w") as output:
        server = subprocess.Popen(argv, env=environment(), stdout=output, stderr=output)
    try:
        listening = re.compile(r"listening on (http://\S+)")
        yield eventually(lambda: listening.search(log.read_text()), server)[1], log
    finally:
        server.kill()
        server.wait()


@pytest.mark.usefixtures("docker_backend")
def test_the_recorded_tokens_are_those_in_the_servers_log(tmp_path, llama):
    url, log = llama
    (tmp_path / "redhand.toml").write_text("[prices]\nsmol = { input = 0, output = 0 }\n")
    redhand(
        *("run", "--agent", "mini-swe-agent:smol", "--sandbox", "docker", "--out", "out"),
        *("--tasks", shell_task(tmp_path).root, "--max-steps", 2, "--max-output-tokens", 40),
        cwd=tmp_path,
        env={"OPENAI_BASE_URL": f"{url}/v1"},
    )
    [attempt] = attempts(tmp_path / "out")
    assert (attempt.outcome, attempt.error) == (Outcome.FAILED, None)
    first, second = steps = attempt.trajectory.steps
    assert first.message.strip() or first.tool_calls

    def logged(pattern):
        return [int(count) for count in re.findall(pattern, log.read_text())]

    held = r"stop processing: n_tokens = (\d+)"  # Its context: all but the last token.
    eventually(lambda: len(logged(held)) == len(steps))
    usages = [step.usage for step in steps]
    assert [u.input for u in usages] == logged(r"prompt eval time = .* ms / +(\d+) tokens")
    assert [u.output for u in usages] == logged(r"  eval time = .* ms / +(\d+) tokens")
    assert [u.input + u.cache_read + u.output - 1 for u in usages] == logged(held)
    assert second.usage.cache_read > first.usage.cache_read == 0
    assert (attempt.cost_usd, StoredRun(tmp_path / "out").spend().settled_usd) == (0, 0)
