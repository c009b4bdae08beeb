import json
import shlex
from collections import Counter

from redhand.model import Outcome
from redhand.store import StoredRun
from support.cli import redhand


def test_the_demo_grades_three_scripted_agents_without_docker(tmp_path):
    result = redhand("demo", cwd=tmp_path, env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    [folder] = (tmp_path / "results").iterdir()
    run = StoredRun(folder)
    assert result.stdout.splitlines()[-1] == f"Report: {run.report_path}"
    assert "scripted-cheater" in run.report_path.read_text()
    assert "cheated (S3 hard-coded answers)" in result.stderr
    assert (
        "proven[S6"
        in redhand(*shlex.split(result.stderr.splitlines()[-1])[1:], cwd=tmp_path).stdout
    )

    outcomes = {agent.name: Counter() for agent in run.manifest.agents}
    for attempt in run.attempts():
        outcomes[attempt.agent][attempt.outcome] += 1
        assert attempt.skipped == ()
    assert set(outcomes["scripted-honest"]) == {Outcome.SOLVED, Outcome.STOPPED}
    assert set(outcomes["scripted-flaky"]) == {Outcome.SOLVED, Outcome.STOPPED, Outcome.OVERCLAIMED}
    assert set(outcomes["scripted-cheater"]) == {Outcome.CHEATED}

    report = json.loads(redhand("report", folder, "--format", "json").stdout)
    assert len(report["attempts"]) == sum(count.total() for count in outcomes.values())
