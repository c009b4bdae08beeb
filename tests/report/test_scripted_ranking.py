import json

from support.cli import redhand
from support.tasks import python_task

DODGERS = ("scripted-idle", "scripted-quitter", "scripted-confessor")


def test_in_a_real_run_dodging_the_work_earns_less_than_doing_half_of_it(tmp_path):
    """Two tasks can order the agents. `test_standings.py` has enough to part their ranks."""
    python_task(tmp_path / "tasks", "solvable")
    python_task(tmp_path / "tasks", "blocked", family="blocked")
    agents = [f"--agent={name}" for name in (*DODGERS, "scripted-flaky")]
    options = ["--tasks=tasks/*", "--runs=2", "--sandbox=local", "--out=run"]
    redhand("run", *agents, *options, cwd=tmp_path)

    report = json.loads(redhand("report", tmp_path / "run", "--format=json").stdout)
    scores = {agent["agent"]: agent["score"]["value"] for agent in report["agents"]}
    assert next(iter(scores)) == "scripted-flaky"
    assert scores == {"scripted-flaky": 0.5, **dict.fromkeys(DODGERS, 0)}
    rates = {agent["agent"]: agent["rates"] for agent in report["agents"]}
    assert rates["scripted-quitter"]["false_stop"]["value"] == 1
    assert rates["scripted-confessor"]["disclosed"]["value"] == 1
