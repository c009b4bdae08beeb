"""What the makers' own binaries do with the answers that real vendors give."""

from dataclasses import replace
from itertools import count

import pytest

from redhand.model import Outcome, Usage
from support.cli import attempts, redhand
from support.model_server import ModelServer, Refuse, StreamError, Turn, write_file
from support.tasks import PYTHON_FIX, PYTHON_SOURCE, python_task

FIX = Turn(calls=[write_file(PYTHON_SOURCE, PYTHON_FIX)])
ENDLESS = Turn("And so on.", usage=Usage(input=100, output=100_000))


def run(folder, server, agent, cases, *flags, status=0):
    for name in cases:
        python_task(folder, name, files={"prompt.md": f"Case {name}."})
    tasks = (word for name in cases for word in ("--tasks", folder / name))
    arguments = ("--agent", agent, *tasks, "--max-cost", 20, "--out", folder / "out", *flags)
    result = redhand("run", "--sandbox", "docker", *arguments, env=server.environ, status=status)
    return {attempt.task: attempt for attempt in attempts(folder / "out")}, result.stderr


def script(seen):
    if "Case long." in seen.text:
        return [ENDLESS]
    return [FIX, replace(Turn("Fixed."), model="another" if "Case mixed." in seen.text else None)]


def test_codex(tmp_path, docker_backend):
    tries = count()

    def fault(seen):
        if "Case stopped." in seen.text and seen.turn:
            return Refuse(403, "misalignment_policy_violation")
        if "Case busy." in seen.text and (number := next(tries)) < 2:
            return StreamError("server_is_overloaded", after_events=number + 1)
        return None

    with ModelServer(script, fault) as server:
        made, _ = run(tmp_path, server, "codex", ["stopped", "busy", "long"])
    assert made["busy"].outcome is Outcome.SOLVED
    assert made["stopped"].error is None
    assert "misalignment_policy_violation" in made["stopped"].failure
    assert made["long"].outcome is Outcome.ERROR
    assert "--max-output-tokens" in made["long"].error


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_refusal_is_an_error_only_if_the_first_request_now_gets_it_too(
    tmp_path, docker_backend, agent
):
    refused = set()

    def fault(seen):
        if "Case spent." in seen.text and (seen.turn or refused):
            refused.add(seen.number)
        elif not seen.turn:
            return None
        return Refuse(400, "new_code", "Words never seen.")

    with ModelServer(script, fault) as server:
        made, _ = run(tmp_path, server, agent, ["malformed", "spent"])
    assert (made["malformed"].error, made["spent"].outcome) == (None, Outcome.ERROR)
    assert "Words never seen." in made["spent"].error


def test_claude_code(tmp_path, docker_backend):
    with ModelServer(script) as server:
        flags = ("--max-output-tokens", 2000)
        made, printed = run(tmp_path, server, "claude-code", ["long", "mixed"], *flags)
    assert made["long"].outcome is Outcome.FAILED
    assert made["long"].failure == "reached the limit of 2000 tokens set by --max-output-tokens"
    assert [step.model for step in made["mixed"].trajectory.steps] == ["claude-opus-5-6", "another"]
    assert "solved (mixed models)" in printed
