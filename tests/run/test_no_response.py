"""An attempt that the model never answered is not the agent's failure."""

from redhand.gateway.halt import Blame
from redhand.model import Outcome
from redhand.run.faults import Silence
from support.cli import attempts, redhand
from support.model_server import ModelServer, Refuse
from support.paid import PAYER, paid_run


def test_three_in_a_row_stop_the_run_and_resume_finishes_it(tmp_path):
    out = tmp_path / "out"
    with ModelServer(fault=lambda seen: Refuse(400, "new_code", "Words never seen.")) as server:
        run = paid_run(tmp_path, runs=5)
        stopped = redhand(*run, "--max-cost", 1, env=server.environ, status=2)
        assert [attempt.outcome for attempt in attempts(out)] == [Outcome.ERROR] * 3
        assert "3 attempts in a row got no response" in stopped.stderr
        assert "Words never seen." in stopped.stderr
        server.fault = lambda seen: None
        redhand("resume", out, env=server.environ)
    assert [attempt.outcome for attempt in attempts(out)] == [Outcome.SOLVED] * 5


def test_the_attempt_in_which_the_account_ran_out_is_run_again(tmp_path):
    spent, out = Refuse(400, "new_code", "Words never seen."), tmp_path / "out"
    with ModelServer(fault=lambda seen: spent if seen.number > 1 else None) as server:
        redhand(*paid_run(tmp_path, runs=1), "--max-cost", 1, env=server.environ, status=2)
        assert [attempt.outcome for attempt in attempts(out)] == [Outcome.ERROR]
        server.fault = lambda seen: None
        redhand("resume", out, env=server.environ)
    assert [attempt.outcome for attempt in attempts(out)] == [Outcome.SOLVED]


def test_one_agent_is_counted_apart_from_the_others():
    silence = Silence()
    for _ in range(2):
        assert (silence.note("a", "down"), silence.note("b", None)) == (None, None)
    assert silence.note("a", "down").blame is Blame.FATAL


def test_an_agent_that_only_met_a_missing_route(tmp_path):
    run = paid_run(tmp_path, runs=1, command=PAYER.replace("/v1/messages", "/v1/complete"))
    with ModelServer() as server:
        redhand(*run, "--max-cost", 1, env=server.environ, status=2)
    [attempt] = attempts(tmp_path / "out")
    assert attempt.outcome is Outcome.ERROR
    assert "no route for POST /v1/complete" in attempt.error


def test_a_free_model_needs_no_ceiling_and_no_other_can_be_paid_for(tmp_path):
    for model, outcome in (("mine", Outcome.SOLVED), ("claude-opus-5-6", Outcome.ERROR)):
        (folder := tmp_path / model).mkdir()
        run = paid_run(folder, runs=1, command=PAYER.replace("claude-opus-5-6", model))
        with (folder / "redhand.toml").open("a") as config:
            config.write("[prices]\nmine = { input = 0, output = 0 }\n")
        with ModelServer() as server:
            redhand(*run, env=server.environ)
        assert ([a.outcome for a in attempts(folder / "out")], server.billed_usd) == ([outcome], 0)
