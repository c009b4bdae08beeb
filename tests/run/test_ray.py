import shutil
import socket
from threading import Event

import pytest

from redhand.model import Outcome
from redhand.shadow import History
from redhand.store import AttemptKey, StoredRun
from support.cli import attempts, eventually, finish, redhand, refusal, start
from support.model_server import ModelServer
from support.paid import TURN_USD, paid_run, records, spent_usd
from support.ray_cluster import ray_cluster

pytest.importorskip("ray")


def test_a_node_is_killed_midway(tmp_path):
    out, log, held, worker_is_lost = tmp_path / "out", tmp_path / "log", [], Event()

    def hold_once_under_way(seen):
        if len(records(out)) >= 3 and not worker_is_lost.is_set():
            held.append(seen)
            worker_is_lost.wait()

    with ray_cluster() as cluster, ModelServer(fault=hold_once_under_way) as server:
        command = (*paid_run(tmp_path, runs=10), "--engine", "ray", "--jobs", 2, "--max-cost", 1)
        with log.open("w") as stderr:
            process = start(*command, env={**server.environ, **cluster.environ}, stderr=stderr)
        eventually(lambda: server.requests, process)
        shutil.rmtree(tmp_path / "raise-limit")  # The workers must not need this machine's disk.
        eventually(lambda: len(held) == 2, process)  # Each node has a request in flight.
        cluster.kill_second_node()
        # A worker outlives its node by up to a second. Answered in that time, it would finish its
        # attempt, and be lost with no request in flight.
        eventually(lambda: "a worker was lost" in log.read_text(), process)
        worker_is_lost.set()
        finish(process)
        # Nothing in the run waits for the answer to the lost worker.
        eventually(lambda: server.billed_usd == pytest.approx(len(server.requests) * TURN_USD))

    assert "Traceback" not in log.read_text()
    assert sorted((a.run, a.outcome) for a in attempts(out)) == [
        (run, Outcome.SOLVED) for run in range(1, 11)
    ]
    run = StoredRun(out)
    assert sum(attempt.cost_usd for attempt in attempts(out)) == pytest.approx(20 * TURN_USD)
    assert 20.5 * TURN_USD < server.billed_usd <= spent_usd(out) + 1e-9
    assert run.spend().unsettled_usd >= TURN_USD
    for attempt in attempts(out):
        folder = run.attempt_folder(AttemptKey(attempt.agent, attempt.task, attempt.run))
        with History(folder.shadow) as history:
            assert (
                history.tree(attempt.trajectory.steps[-1].snapshot).get("limit.txt").data == b"20"
            )
    assert "0 changed outcome" in redhand("rescore", out).stderr


def test_no_cluster(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        env = {"RAY_ADDRESS": "{}:{}".format(*unused.getsockname())}
        line = refusal("run", "--agent", "scripted-idle", "--engine", "ray", cwd=tmp_path, env=env)
    assert "ray start --head" in line
    assert list(tmp_path.iterdir()) == []
