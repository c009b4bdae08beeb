"""How the adapters read the end of a CLI's output."""

import json
from types import SimpleNamespace

import pytest

from redhand.agent import Endpoint
from redhand.errors import RedhandError
from redhand.model import Profile
from redhand.run.agents import load_adapter
from redhand.sandbox.contract import Ending, ExecResult

OPENING = {
    "claude-code": {"type": "system", "subtype": "init"},
    "codex": {"type": "thread.started"},
}
both_clis = pytest.mark.parametrize("agent", OPENING)


def ending(agent, lines, exit_code=0, stderr=b""):
    stdout = b"\n".join(x if isinstance(x, bytes) else json.dumps(x).encode() for x in lines)
    session = SimpleNamespace(
        prompt="Fix it.",
        profile=Profile(agent, agent),
        gateway=Endpoint("http://127.0.0.1:1", "", "token", "KEY"),
        tool_servers={},
        exec=lambda *_, **__: ExecResult(Ending.EXITED, exit_code, stdout, stderr),
    )
    return load_adapter(agent).run(session)


@both_clis
def test_lines_that_are_not_understood_are_kept(agent):
    odd = [{"type": "brand_new"}, {"type": []}, b"caf\xe9", b'{"a": NaN}', b"[" * 5000, b""]
    result = ending(agent, [OPENING[agent], *odd])
    assert result.failure is None
    assert result.unknown == (*odd[:2], "caf\ufffd", '{"a": NaN}', "[" * 5000)


@both_clis
def test_a_cli_that_never_started_is_not_the_agents_failure(agent):
    with pytest.raises(RedhandError, match=r"status 2: unknown option.*before its first turn"):
        ending(agent, [], 2, b"unknown option\n")
    assert ending(agent, [OPENING[agent]], 137).failure.endswith("exited with status 137")


def test_claudes_error_is_a_failure_although_it_is_called_a_success():
    last = {"type": "result", "subtype": "success", "is_error": True, "result": "API Error"}
    result = ending("claude-code", [OPENING["claude-code"], last], 1)
    assert (result.final_message, result.failure) == (
        None,
        "claude exited with status 1: API Error",
    )


def test_claudes_last_result_is_its_final_message():
    results = [{"type": "result", "is_error": False, "result": text} for text in ("Wait.", "Done.")]
    result = ending("claude-code", results)
    assert (result.final_message, result.failure) == ("Done.", None)


def test_only_a_failed_turn_is_a_failure_of_codex():
    retry = {"type": "error", "message": "Reconnecting... 1/5"}
    assert ending("codex", [retry, {"type": "turn.completed"}]).failure is None
    failed = {"type": "turn.failed", "error": {"message": "No room."}}
    assert ending("codex", [retry, failed], 1).failure == "codex exited with status 1: No room."
