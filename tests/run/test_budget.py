"""What a run does with its money, and when the provider stops taking it."""

import os
import pty
from collections import Counter

import pytest

from redhand.model import Outcome
from support.cli import attempts, finish, redhand, start
from support.model_server import ModelServer, Refuse
from support.paid import TURN_USD, paid_run, records, spent_usd


def test_the_ceiling_is_nearly_used_never_passed_and_can_be_raised(tmp_path):
    command, out = paid_run(tmp_path, runs=20, agents=("one", "two")), tmp_path / "out"
    with ModelServer() as server:
        result = redhand(*command, "--jobs", 8, "--max-cost", 0.15, env=server.environ)
        assert 0.15 * 0.8 < server.billed_usd <= 0.15
        assert spent_usd(out) == pytest.approx(server.billed_usd)
        assert "The budget ran out" in result.stderr
        assert "buys about" in result.stderr
        assert "one is paid by ANTHROPIC_API_KEY" in result.stderr
        assert {attempt.outcome for attempt in attempts(out)} <= {Outcome.SOLVED, Outcome.ERROR}
        first, second = Counter(attempt.agent for attempt in attempts(out)).values()
        assert abs(first - second) <= 1

        redhand("resume", out, env=server.environ)
        assert server.billed_usd <= 0.15
        redhand("resume", out, "--max-cost", 1, env=server.environ)
    assert [attempt.outcome for attempt in attempts(out)] == [Outcome.SOLVED] * 40
    assert spent_usd(out) == pytest.approx(server.billed_usd)


@pytest.mark.parametrize("limit", [("--max-steps", 1), ("--max-attempt-cost", TURN_USD / 2)])
def test_an_agents_own_limit_is_a_failure(tmp_path, limit):
    with ModelServer() as server:
        redhand(*paid_run(tmp_path, runs=1), "--max-cost", 1, *limit, env=server.environ)
    [attempt] = attempts(tmp_path / "out")
    assert (attempt.outcome, attempt.error) == (Outcome.FAILED, None)
    assert "limit" in attempt.failure
    assert len(server.requests) <= 1


def test_a_refused_key_stops_the_run_and_resuming_keeps_the_earlier_record(tmp_path):
    out, refusal = tmp_path / "out", Refuse(401, "authentication_error")
    with ModelServer(fault=lambda seen: refusal if seen.number > 4 else None) as server:
        result = redhand(*paid_run(tmp_path, runs=6), "--max-cost", 1, env=server.environ, status=2)
        assert "stopped after 2 of 6 attempts" in result.stderr
        assert f"redhand resume {out}" in result.stderr
        assert len(server.requests) == 5
        server.fault = lambda seen: None
        redhand("resume", out, env=server.environ)
    assert [attempt.outcome for attempt in attempts(out)] == [Outcome.SOLVED] * 6
    assert server.billed_usd == pytest.approx(12 * TURN_USD)
    assert "401" in next(out.glob("superseded/payer/*/3/try-1/record.json")).read_text()


@pytest.mark.parametrize(("answer", "status", "made"), [(b"y\n", 0, 1), (b"\n", 2, 0)])
def test_on_a_terminal_a_run_with_no_ceiling_asks_first(tmp_path, answer, status, made):
    keyboard, terminal = pty.openpty()
    with ModelServer() as server:
        command = paid_run(tmp_path, runs=1)
        process = start(*command, env=server.environ, stdin=terminal, stderr=terminal)
        os.write(keyboard, answer)
        finish(process, status)
    assert b"with no --max-cost?" in os.read(keyboard, 1 << 16)
    assert len(records(tmp_path / "out")) == made
    os.close(keyboard)
    os.close(terminal)
