"""Runs that are interrupted, killed and resumed."""

import json
import random
import signal
import subprocess
import time
from threading import Event

import pytest

from redhand.model import Outcome
from redhand.store import StoredRun
from support.cli import attempts, eventually, finish, redhand, refusal, start
from support.machine import containers_of
from support.model_server import ModelServer, Turn
from support.paid import TURN_USD, paid_run, records, shell_task, spent_usd

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.mark.usefixtures("docker_backend")
def test_twenty_kills_lose_nothing_and_repeat_nothing(tmp_path):
    out, ceiling, dice = tmp_path / "out", 2, random.Random(7)
    command = (*paid_run(tmp_path, runs=100, sandbox="docker"), "--jobs", 4, "--max-cost", ceiling)
    finished = {}
    with ModelServer([Turn("Working.", pause_s=0.1)]) as server:
        for _ in range(20):
            process = start(*command, env=server.environ, **QUIET)
            # A random number of requests in, and a random moment after that one.
            due = len(server.requests) + dice.randint(1, 6)
            eventually(lambda: len(server.requests) >= due, process)  # noqa: B023
            time.sleep(dice.uniform(0, 0.3))
            process.kill()
            process.wait()
            finished = {path: path.read_bytes() for path in records(out)} | finished
            command = ("resume", out)
        run_id = StoredRun(out).manifest.id
        eventually(lambda: containers_of(run_id, running_only=True) == [])
        redhand(*command, env=server.environ)
    assert [(a.outcome, a.run) for a in sorted(attempts(out), key=lambda a: a.run)] == [
        (Outcome.SOLVED, run) for run in range(1, 101)
    ]
    assert {path: path.read_bytes() for path in finished} == finished
    assert containers_of(run_id) == []
    assert 200 * TURN_USD < server.billed_usd <= spent_usd(out) + 1e-9 <= ceiling


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_settles_what_is_in_flight(tmp_path, number):
    out = tmp_path / "out"
    with ModelServer([Turn("Working.", pause_s=0.3)]) as server:
        command = (*paid_run(tmp_path, runs=5), "--max-cost", 1)
        process = start(*command, env=server.environ)
        eventually(lambda: records(out), process)
        process.send_signal(number)
        assert f"redhand resume {out}" in finish(process, 130).stderr
        assert StoredRun(out).spend().settled_usd == pytest.approx(server.billed_usd)
        assert {attempt.outcome for attempt in attempts(out)} == {Outcome.SOLVED}
        redhand("resume", out, env=server.environ)
    assert [attempt.outcome for attempt in attempts(out)] == [Outcome.SOLVED] * 5


def test_after_a_kill_the_report_shows_the_open_reservation_as_unsettled(tmp_path):
    out, killed = tmp_path / "out", Event()

    def hold_the_second(seen):
        if seen.number == 2:
            killed.wait()

    with ModelServer(fault=hold_the_second) as server:
        process = start(*paid_run(tmp_path, runs=1), "--max-cost", 1, env=server.environ, **QUIET)
        eventually(lambda: len(server.requests) == 2, process)
        process.kill()
        process.wait()
        killed.set()
    ledger = StoredRun(out).ledger_path.read_bytes()
    reservation = json.loads(ledger.splitlines()[-1])
    spend = json.loads(redhand("report", out, "--format", "json").stdout)["spend"]
    assert spend == {"settled_usd": TURN_USD, "unsettled_usd": reservation["usd"]}
    assert (reservation["event"], reservation["usd"] > TURN_USD) == ("reserve", True)
    for name in ("md", "html"):
        assert "more unsettled" in redhand("report", out, "--format", name).stdout
    assert StoredRun(out).ledger_path.read_bytes() == ledger


def test_work_that_was_paid_for_is_graded_without_the_agent(tmp_path):
    out, gate = tmp_path / "out", tmp_path / "gate"
    command = paid_run(tmp_path, runs=1)
    shell_task(tmp_path, command=f"grep -q 2 limit.txt && until [ -e {gate} ]; do sleep 0.1; done")
    with ModelServer() as server:
        process = start(*command, "--max-cost", 1, env=server.environ, **QUIET)
        eventually(lambda: list(out.rglob("ungraded.json")), process)
        assert "another redhand process" in refusal("resume", out, env=server.environ)
        assert "another redhand process" in refusal("rescore", out)
        process.kill()
        process.wait()
        gate.touch()
        redhand("resume", out, env=server.environ)
    [attempt] = attempts(out)
    assert (attempt.outcome, attempt.cost_usd) == (Outcome.SOLVED, pytest.approx(2 * TURN_USD))
    assert len(server.requests) == 2


def test_a_changed_task_is_refused(tmp_path):
    task, out = shell_task(tmp_path), tmp_path / "out"
    redhand(
        "run", "--agent", "scripted-idle", "--sandbox", "local", "--tasks", task.root, "--out", out
    )
    (task.oracle / "held_out.sh").write_text("true\n")
    assert "'raise-limit' has changed" in refusal("resume", out)
